#include "runtime/lua/sandbox_state.h"
#include "runtime/system/usage.h"

#include <lualib.h>
#include <string.h>
#include <time.h>

enum { HOOK_INTERVAL = 1000, LARGE_BLOCK = 1 << 16, BYTES_AN_INSTRUCTION = 64, LEVELS_SEARCHED = 20 };

// One instruction can compare two huge strings, so a call is also held to this much processor time for each
// instruction that it is allowed, some ten times what an ordinary one takes.
#define SECONDS_AN_INSTRUCTION 40e-9
#define SECONDS_OF_GRACE 1.0
#define SECONDS_BETWEEN_LOOKS 0.05

// Precedes every block.
typedef struct {
    _Alignas(16) uint64_t birth;
} Header;

static double most(const Sandbox *sandbox, Limit limit) { return sandbox->host->limits->most[limit]; }

static double most_seconds(const Sandbox *sandbox) {
    return SECONDS_OF_GRACE + SECONDS_AN_INSTRUCTION * most(sandbox, LIMIT_LUA_INSTRUCTIONS);
}

static bool is_out_of_time(Sandbox *sandbox) {
    double now = clock_seconds();
    if (sandbox->last_look == 0) sandbox->last_look = now;
    if (now - sandbox->last_look < SECONDS_BETWEEN_LOOKS) return false;
    sandbox->last_look = now;
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    double cpu = (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
    if (sandbox->first_cpu == 0) sandbox->first_cpu = cpu;
    return cpu - sandbox->first_cpu > most_seconds(sandbox);
}

static Halt find_halt(const Sandbox *sandbox) {
    if (sandbox->halt) return sandbox->halt;
    if (sandbox->host->interrupted && *sandbox->host->interrupted) return HALT_INTERRUPTED;
    if (sandbox->instructions > most(sandbox, LIMIT_LUA_INSTRUCTIONS)) return HALT_INSTRUCTIONS;
    return sandbox->refused ? HALT_MEMORY : HALT_NONE;
}

void sandbox_note_place(lua_State *lua) {
    Sandbox *sandbox = sandbox_of(lua);
    if (sandbox->halt) return;
    lua_Debug frame;
    for (int level = 0; level < LEVELS_SEARCHED && lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        if (frame.source[0] != '@' || frame.currentline < 1) continue;
        size_t length = strnlen(frame.source + 1, sizeof sandbox->file - 1);
        memcpy(sandbox->file, frame.source + 1, length);
        sandbox->file[length] = '\0';
        sandbox->line = frame.currentline;
        return;
    }
}

bool sandbox_is_halted(lua_State *lua) { return find_halt(sandbox_of(lua)) != HALT_NONE; }

static void count_instructions(lua_State *lua, lua_Debug *frame);

static int halt(lua_State *lua, Halt reason) {
    Sandbox *sandbox = sandbox_of(lua);
    if (!sandbox->refused || !sandbox->line) sandbox_note_place(lua);
    sandbox->halt = reason;
    // Not one more instruction runs, or a `__close` could set up another, without end.
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, 1);
    lua_pushnil(lua);
    return lua_error(lua);
}

void sandbox_check_halt(lua_State *lua) {
    Sandbox *sandbox = sandbox_of(lua);
    if (!sandbox->depth) return;
    Halt reason = find_halt(sandbox);
    if (reason) halt(lua, reason);
}

void sandbox_charge(lua_State *lua, double instructions) {
    if (instructions > 0) sandbox_of(lua)->instructions += instructions;
    sandbox_check_halt(lua);
}

int sandbox_abort(lua_State *lua) { return halt(lua, HALT_ABORTED); }

void sandbox_check_room(lua_State *lua, double bytes) {
    Sandbox *sandbox = sandbox_of(lua);
    if ((double)sandbox->bytes + bytes <= most(sandbox, LIMIT_LUA_MEMORY)) return;
    lua_gc(lua, LUA_GCCOLLECT);
    if ((double)sandbox->bytes + bytes > most(sandbox, LIMIT_LUA_MEMORY)) halt(lua, HALT_MEMORY);
}

static void count_instructions(lua_State *lua, lua_Debug *frame) {
    (void)frame;
    Sandbox *sandbox = sandbox_of(lua);
    int count = lua_gethookcount(lua);
    if (count != HOOK_INTERVAL) lua_sethook(lua, count_instructions, LUA_MASKCOUNT, HOOK_INTERVAL);
    sandbox_charge(lua, count);
    // Lua calls no handler when memory runs out, so the place has to be known beforehand.
    sandbox_note_place(lua);
    if (sandbox->depth && is_out_of_time(sandbox)) halt(lua, HALT_TIME);
}

// When this refuses, Lua collects its garbage and asks again.
static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    Sandbox *sandbox = context;
    Header *header = block ? (Header *)block - 1 : NULL;
    size_t held = block ? old_size + sizeof *header : 0;
    if (!size) {
        sandbox->bytes -= held;
        free(header);
        return NULL;
    }
    size_t wanted = size + sizeof *header;
    if (sandbox->depth && wanted > held) {
        bool is_large = wanted - held >= LARGE_BLOCK;
        if (is_large && (sandbox->halt || sandbox->instructions > most(sandbox, LIMIT_LUA_INSTRUCTIONS))) return NULL;
        if ((double)(sandbox->bytes - held) + (double)size > most(sandbox, LIMIT_LUA_MEMORY)) {
            sandbox->refused = size;
            return NULL;
        }
        if (is_large) {
            sandbox->instructions += (double)size / BYTES_AN_INSTRUCTION;
            lua_sethook(sandbox->lua, count_instructions, LUA_MASKCOUNT, 1);
        }
        if (size == sandbox->refused) sandbox->refused = 0;
    }
    header = mem_resize(header, 1, wanted);
    if (!block) header->birth = ++sandbox->blocks;
    sandbox->bytes += wanted - held;
    return header + 1;
}

uint64_t sandbox_birth(lua_State *lua, int index) {
    bool is_block = lua_istable(lua, index) || (lua_isfunction(lua, index) && !lua_iscfunction(lua, index));
    return is_block ? ((const Header *)lua_topointer(lua, index) - 1)->birth : 0;
}

Sandbox *sandbox_create(const Host *host, bool is_worker, void *owner) {
    Sandbox *sandbox = mem_alloc(1, sizeof *sandbox);
    *sandbox = (Sandbox){.host = host, .owner = owner, .is_worker = is_worker};
    // Outside a call no allocation is refused, so none of this can fail.
    lua_State *lua = sandbox->lua = lua_newstate(allocate, sandbox);
    *(Sandbox **)lua_getextraspace(lua) = sandbox;
    luaL_openlibs(lua);
    sandbox_open_library(lua);
    sandbox_open_order(lua);
    sandbox_open_patterns(lua);
    sandbox_open_require(lua);
    return sandbox;
}

void sandbox_destroy(Sandbox *sandbox) {
    if (!sandbox) return;
    lua_close(sandbox->lua);
    for (size_t i = 0; i < sandbox->folders.count; i++) free(sandbox->folders.items[i]);
    array_free(&sandbox->folders);
    sources_free(&sandbox->own_sources);
    free(sandbox);
}

lua_State *sandbox_state(const Sandbox *sandbox) { return sandbox->lua; }

void *sandbox_owner(lua_State *lua) { return sandbox_of(lua)->owner; }

// The message handler: turns whatever was raised into a string, while the stack still shows where.
static int describe_raised(lua_State *lua) {
    Sandbox *sandbox = sandbox_of(lua);
    if (find_halt(sandbox)) return 1;
    sandbox_note_place(lua);
    if (lua_isstring(lua, 1)) {
        lua_tostring(lua, 1);
    } else if (!luaL_callmeta(lua, 1, "__tostring") || lua_type(lua, -1) != LUA_TSTRING) {
        bool has_message = lua_istable(lua, 1) && lua_getfield(lua, 1, "message") == LUA_TSTRING;
        if (!has_message) lua_pushfstring(lua, "Lua raised a %s value as an error", luaL_typename(lua, 1));
    }
    return 1;
}

static const Source *source_shortened_to(const Sources *sources, const char *name, size_t length) {
    bool is_cut = length > 3 && strncmp(name, "...", 3) == 0;
    if (is_cut) name += 3, length -= 3;
    for (size_t i = sources->files.count; i-- > 0;) {
        const char *path = sources->files.items[i]->path;
        size_t whole = strlen(path);
        if ((is_cut ? whole >= length : whole == length) && memcmp(path + whole - length, name, length) == 0)
            return sources->files.items[i];
    }
    return NULL;
}

// Moves the "file:line: " with which Lua starts a message into the error's place, and gives the rest.
static const char *take_place(const Sandbox *sandbox, const char *message, SandboxError *error) {
    for (const char *colon = message; (colon = strchr(colon, ':')); colon++) {
        char *end;
        long line = strtol(colon + 1, &end, 10);
        if (line < 1 || line > INT32_MAX || strncmp(end, ": ", 2) != 0) continue;
        const Source *source = source_shortened_to(sandbox->host->sources, message, (size_t)(colon - message));
        if (!source) source = source_shortened_to(&sandbox->own_sources, message, (size_t)(colon - message));
        if (!source) break;
        snprintf(error->file, sizeof error->file, "%s", source->path);
        error->line = (int)line;
        return end + 2;
    }
    return message;
}

static void describe_halt(const Sandbox *sandbox, Halt reason, SandboxError *error) {
    error->recorded = reason == HALT_ABORTED;
    if (reason == HALT_ABORTED || reason == HALT_INTERRUPTED) {
        snprintf(error->message, sizeof error->message, "interrupted");
        return;
    }
    Limit limit = reason == HALT_MEMORY ? LIMIT_LUA_MEMORY : LIMIT_LUA_INSTRUCTIONS;
    if (reason == HALT_TIME)
        snprintf(error->message, sizeof error->message,
                 "a Lua call ran for over %.0f s, all that the `%s` limit allows", most_seconds(sandbox),
                 limit_name(limit));
    else
        snprintf(error->message, sizeof error->message, "too many %s: the `%s` limit is %.12g", limit_subject(limit),
                 limit_name(limit), most(sandbox, limit));
    snprintf(error->hint, sizeof error->hint, "if this is intended, raise the limit with `--limit %s=N`",
             limit_name(limit));
}

static void describe_failure(const Sandbox *sandbox, Halt reason, SandboxError *error) {
    *error = (SandboxError){.line = sandbox->line};
    if (sandbox->line) memcpy(error->file, sandbox->file, sizeof error->file);
    if (reason) {
        describe_halt(sandbox, reason, error);
        return;
    }
    const char *message = lua_type(sandbox->lua, -1) == LUA_TSTRING ? lua_tostring(sandbox->lua, -1) : "Lua failed";
    // An error that passes out of a coroutine gains a second place; the last is where it began.
    for (const char *rest; (rest = take_place(sandbox, message, error)) != message;) message = rest;
    snprintf(error->message, sizeof error->message, "%s", message);
    if (strstr(message, "stack overflow"))
        snprintf(error->hint, sizeof error->hint, "a function may be calling itself without end");
}

bool sandbox_call(Sandbox *sandbox, int arguments, int results, SandboxError *error) {
    lua_State *lua = sandbox->lua;
    int base = lua_gettop(lua) - arguments;
    if (!lua_checkstack(lua, 2)) {
        *error = (SandboxError){.message = "stack overflow"};
        lua_settop(lua, base - 1);
        return false;
    }
    if (sandbox->depth++ == 0) {
        sandbox->instructions = sandbox->first_cpu = sandbox->last_look = 0;
        sandbox->refused = 0;
        sandbox->line = 0;
        lua_sethook(lua, count_instructions, LUA_MASKCOUNT, HOOK_INTERVAL);
    }
    lua_pushcfunction(lua, describe_raised);
    lua_insert(lua, base);
    bool done = lua_pcall(lua, arguments, results, base) == LUA_OK && !sandbox->halt && !sandbox->refused;
    if (done) {
        lua_remove(lua, base);
    } else {
        describe_failure(sandbox, find_halt(sandbox), error);
        lua_settop(lua, base - 1);
    }
    if (--sandbox->depth == 0 || sandbox->halt == HALT_ABORTED) sandbox->halt = HALT_NONE;
    return done;
}

bool sandbox_protect(Sandbox *sandbox, lua_CFunction function, void *data, SandboxError *error) {
    if (!lua_checkstack(sandbox->lua, 2)) {
        *error = (SandboxError){.message = "stack overflow"};
        return false;
    }
    lua_pushcfunction(sandbox->lua, function);
    lua_pushlightuserdata(sandbox->lua, data);
    return sandbox_call(sandbox, 1, LUA_MULTRET, error);
}

// The text of the error's line, less its indent; nowhere if the file is not among the sources.
static Span span_of(const Sources *sources, const SandboxError *error) {
    const Source *source = source_shortened_to(sources, error->file, strlen(error->file));
    if (!source || error->line < 1 || (size_t)error->line > source->line_starts.count) return (Span){0};
    uint32_t start = source->line_starts.items[error->line - 1];
    start += (uint32_t)strspn(source->text + start, " \t");
    return (Span){source->base + start, source->base + start + (uint32_t)strcspn(source->text + start, "\n")};
}

bool sandbox_report(Vm *vm, const SandboxError *error) {
    if (error->recorded) return false;
    Span span = span_of(vm->host.sources, error);
    if (span.start)
        vm_error_at(vm, span, "%s", error->message);
    else if (error->file[0])
        vm_error(vm, "%s:%d: %s", error->file, error->line, error->message);
    else
        vm_error(vm, "%s", error->message);
    return error->hint[0] && diag_hint(vm->host.diags, "%s", error->hint);
}
