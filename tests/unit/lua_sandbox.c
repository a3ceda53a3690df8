#include "runtime/lua/sandbox.h"

#include <setjmp.h>

#include <cmocka.h>
#include <ftw.h>
#include <lualib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char folder[64];
    Sources sources;
    Limits limits;
    Host host;
    Sandbox *sandbox;
    SandboxError error;
    Text printed;
    volatile sig_atomic_t interrupted;
} Bench;

static void keep_line(void *context, const char *line, size_t length) {
    Bench *bench = context;
    text_add_bytes(&bench->printed, line, length);
    bench->interrupted = strcmp(line, "Ctrl-C") == 0;
}

static int set_up(void **state) {
    Bench *bench = *state = mem_zeroed(1, sizeof *bench);
    strcpy(bench->folder, "/tmp/anim-lua-XXXXXX");
    if (!mkdtemp(bench->folder) || chdir(bench->folder) || mkdir("in", 0700) || mkdir("in/lib", 0700)) return -1;
    bench->limits = limits_default();
    bench->limits.most[LIMIT_LUA_INSTRUCTIONS] = 1e6;
    bench->limits.most[LIMIT_LUA_MEMORY] = 8e6;
    bench->host = (Host){.sources = &bench->sources,
                         .limits = &bench->limits,
                         .interrupted = &bench->interrupted,
                         .context = bench,
                         .print = keep_line};
    bench->sandbox = sandbox_create(&bench->host, false, NULL);
    return 0;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place) {
    (void)file, (void)type, (void)place;
    return remove(path);
}

static int tear_down(void **state) {
    Bench *bench = *state;
    int status = chdir("/") || nftw(bench->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    sandbox_destroy(bench->sandbox);
    sources_free(&bench->sources);
    text_free(&bench->printed);
    free(bench);
    return status;
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int run_source(lua_State *lua) {
    sandbox_load(lua, lua_touserdata(lua, 1));
    lua_call(lua, 0, 0);
    return 0;
}

static bool run(Bench *bench, const char *code) {
    const Source *source = sources_add(&bench->sources, "in/x.lua", code, strlen(code), false);
    return sandbox_protect(bench->sandbox, run_source, (void *)source, &bench->error);
}

static void passes(Bench *bench, const char *code) {
    if (!run(bench, code)) fail_msg("%s\nline %d: %s", code, bench->error.line, bench->error.message);
}

static void fails(Bench *bench, const char *code, const char *words) {
    if (run(bench, code)) fail_msg("%s\nwas allowed", code);
    if (!strstr(bench->error.message, words)) fail_msg("%s\ngave: %s", code, bench->error.message);
    assert_int_equal(lua_gettop(sandbox_state(bench->sandbox)), 0);
}

static void endless_work_is_stopped(void **state) {
    static const char *const CASES[] = {
        "spin()",
        "while true do pcall(spin) end",
        "return pcall(spin)",
        "xpcall(spin, spin)",
        "xpcall(error, spin)",
        "while true do coroutine.resume(coroutine.create(spin)) end",
        "coroutine.wrap(function() local x <close> = setmetatable({}, {__close = spin}) spin() end)()",
        "local function f() local x <close> = setmetatable({}, {__close = f}) spin() end f()",
        "error(setmetatable({}, {__tostring = spin}))",
        "load(spin)",
        "table.sort({1, 2}, spin)",
        "table.move({}, 1, 1 << 60, 2)",
        "table.insert(setmetatable({}, {__len = function() return 1 << 60 end}), 1, 0)",
        "table.remove(setmetatable({}, {__len = function() return 1 << 60 end}), 1)",
        "string.find(('a'):rep(99), ('a*'):rep(30) .. 'b')",
        "string.gsub(('a'):rep(99), ('.-'):rep(30) .. 'b', '')",
        "for _ in string.gmatch(('('):rep(1e5), '%b()') do end",
        "local s = ('a'):rep(1e6) while true do local t = s .. 'b' end",
    };
    passes(*state, "function spin() while true do end end");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) fails(*state, CASES[i], "`lua_instructions` limit");
    for (int i = 0; i < 3; i++) passes(*state, "for i = 1, 6e5 do end assert(string.rep('', 1 << 60) == '')");
}

static void slow_instructions_are_stopped(void **state) {
    fails(*state, "local a, b = (' '):rep(99):rep(2e4), (' '):rep(99):rep(2e4) while a <= b do end", "ran for over");
}

static void runaway_memory_is_stopped(void **state) {
    Bench *bench = *state;
    bench->limits.most[LIMIT_LUA_INSTRUCTIONS] = 1e8;
    fails(bench, "local t = {}\nwhile true do t = {t} end", "`lua_memory` limit");
    assert_int_equal(bench->error.line, 2);
    fails(bench, "pcall(function() local s = 'x' while true do s = s .. s end end)", "`lua_memory` limit");
    fails(bench, "pcall(string.rep, 'x', 1 << 50)", "`lua_memory` limit");
    passes(bench, "for i = 1, 30 do local garbage = ('x'):rep(2e6) .. i end");
}

static void deep_recursion_is_an_error(void **state) {
    Bench *bench = *state;
    bench->limits = limits_default();
    fails(bench, "local function f() return 1 + f() end f()", "stack overflow");
    fails(bench, "local function f() string.gsub('a', 'a', f) end f()", "stack overflow");
    fails(bench, "local function f() coroutine.wrap(f)() end f()", "stack overflow");
}

static void an_interrupt_is_heard(void **state) {
    fails(*state, "print('Ctrl-C') while true do pcall(function() while true do end end) end", "interrupted");
}

static void errors_have_a_place(void **state) {
    Bench *bench = *state;
    static const char *const CASES[] = {"\nerror('tea')", "\xef\xbb\xbf\r\nerror('tea', 0)\r\n",
                                        "#!lua\nerror({message = 'tea'})",
                                        "local f = coroutine.wrap(function()\nerror('tea') end)\nf()"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_false(run(bench, CASES[i]));
        assert_string_equal(bench->error.message, "tea");
        assert_string_equal(bench->error.file, "in/x.lua");
        assert_int_equal(bench->error.line, 2);
    }
    fails(bench, "\n\nlocal = 1", "expected");
    assert_int_equal(bench->error.line, 3);
}

static void the_outside_needs_trust(void **state) {
    Bench *bench = *state;
    static const char *const CASES[] = {"io.type(1)",
                                        "os.clock()",
                                        "debug.traceback()",
                                        "local path = package.cpath",
                                        "require('io')",
                                        "dofile('out.lua')",
                                        "loadfile('out.lua')",
                                        "string.dump(function() end)",
                                        "load('\\27Lua')",
                                        "require('out')",
                                        "setmetatable({}, {__gc = type})"};
    write_file("out.lua", "return 1");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) fails(bench, CASES[i], "--trust");
    passes(bench, "assert(load('return x', 'x', 'bt', {x = 2})() == 2 and load('return math')() == math)");
    sandbox_destroy(bench->sandbox);
    bench->host.trust = true;
    bench->sandbox = sandbox_create(&bench->host, false, NULL);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) passes(bench, CASES[i]);
}

static void require_stays_below_the_folder(void **state) {
    Bench *bench = *state;
    write_file("out.lua", "return 1");
    write_file("in/lib/a.lua", "\xef\xbb\xbf return {b = require 'b'}\r\n");
    write_file("in/lib/b.lua", "return 7");
    write_file("in/loop.lua", "require 'loop'");
    assert_int_equal(symlink("../out.lua", "in/link.lua") | symlink("..", "in/up"), 0);
    passes(bench, "function later() return require('lib.a') end");
    assert_int_equal(bench->sources.files.count, 3); // read ahead, so in every digest
    passes(bench, "assert(later().b == 7 and later() == require 'lib/a')");
    fails(bench, "require '../out'", "--trust");
    fails(bench, "require 'link'", "--trust");
    fails(bench, "require 'up.out'", "--trust");
    fails(bench, "require 'loop'", "requires itself");
    fails(bench, "require 'lib.c'", "cannot find `lib/c.lua`");
}

static void results_are_the_same_in_every_run(void **state) {
    Bench *bench = *state;
    passes(bench,
           "local first, second = {}, {}\n"
           "local t = {[second] = 9, [true] = 7, b = 6, ab = 5, a = 4, [10] = 3, [2.5] = 2, [-1] = 1, [first] = 8}\n"
           "local s = '' for _, v in pairs(t) do s = s .. v end\n"
           "for k, v in next, t do s = s .. v t[k] = nil end\n"
           "assert(s == '123456789123456789' and next(t) == nil, s)\n"
           "for i = 1, 300 do t[i] = {key = i * 7 % 5, i = i} end\n"
           "table.sort(t, function(a, b) return a.key < b.key end)\n"
           "for i = 2, 300 do assert(t[i - 1].key * 1000 + t[i - 1].i < t[i].key * 1000 + t[i].i) end\n"
           "print(tostring({}), type, ('%d%% %s'):format(1, {}), nil)");
    assert_string_equal(text_chars(&bench->printed), "table\tfunction\t1% table\tnil");
    fails(bench, "math.random()", "anim.random");
    fails(bench, "string.format('%p', {})", "address");
}

// Prints what the replaced functions give for seeded random arguments.
static const char SURVEY[] =
    "local seed, out = 1, {}\n"
    "local function pick(n) seed = (seed * 1103515245 + 12345) % (1 << 31) return (seed >> 8) % n + 1 end\n"
    "local function note(ok, ...) for _, v in ipairs(ok and {...} or {'error'}) do out[#out + 1] = tostring(v) end\n"
    "  out[#out + 1] = ';' end\n"
    "local function some(parts, most) local s = '' for _ = 2, pick(most) do s = s .. parts[pick(#parts)] end return s "
    "end\n"
    "local items = {'a', 'b', '.', '%a', '%D', '[ab]', '[^a-c]', '[]%d-]', '*', '+', '-', '?', '(', ')', '()', '(.)',\n"
    "  '(a*)', '^', '$', '%b()', '%f[%w]', '%1', '%', '[', '\\0'}\n"
    "for _ = 1, 3000 do\n"
    "  local s, p = some({'a', 'a', 'b', '1', '(', ')', ' ', '-', '\\0'}, 9), some(items, 5)\n"
    "  note(pcall(string.find, s, p, pick(9) - 4, pick(5) == 1)) note(pcall(string.match, s, p))\n"
    "  note(pcall(string.gsub, s, p, ({'<%0>', '%1%%', '%2', {a = 1}, string.upper})[pick(5)], pick(5) - 1))\n"
    "  note(pcall(function() for a, b in s:gmatch(p, pick(3)) do note(true, a, b) end end))\n"
    "  local t = {3, 1, 2} note(pcall(table.insert, t, pick(7) - 2, 0)) note(pcall(table.remove, t, pick(8) - 2))\n"
    "  note(pcall(table.concat, t, ',', pick(3))) table.sort(t) note(true, table.unpack(t))\n"
    "end\n"
    "survey = table.concat(out, ' '):gsub('\\0', '0')";

static void replaced_functions_agree_with_luas_own(void **state) {
    Bench *bench = *state;
    bench->limits = limits_default();
    passes(bench, SURVEY);
    lua_State *ours = sandbox_state(bench->sandbox), *plain = luaL_newstate();
    luaL_openlibs(plain);
    assert_int_equal(luaL_dostring(plain, SURVEY), LUA_OK);
    lua_getglobal(ours, "survey");
    lua_getglobal(plain, "survey");
    const char *found = lua_tostring(ours, -1), *wanted = lua_tostring(plain, -1);
    for (size_t i = 0; found[i] || wanted[i]; i++)
        if (found[i] != wanted[i]) fail_msg("at %zu: `%.60s`, not `%.60s`", i, found + i, wanted + i);
    lua_close(plain);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(endless_work_is_stopped),
        TEST(slow_instructions_are_stopped),
        TEST(runaway_memory_is_stopped),
        TEST(deep_recursion_is_an_error),
        TEST(an_interrupt_is_heard),
        TEST(errors_have_a_place),
        TEST(the_outside_needs_trust),
        TEST(require_stays_below_the_folder),
        TEST(results_are_the_same_in_every_run),
        TEST(replaced_functions_agree_with_luas_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
