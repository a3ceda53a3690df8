// Takes out of Lua's standard library what reaches outside, differs between runs, or escapes the limits.
#include "runtime/lua/sandbox_state.h"
#include "runtime/system/ledger.h"

#include <string.h>

// A coroutine's last few instructions are never counted by the hook.
enum { COROUTINE_COST = 500 };

// Replaces a field of a global table with a closure whose upvalue is what it held.
static void wrap(lua_State *lua, const char *library, const char *name, lua_CFunction wrapper) {
    lua_getglobal(lua, library);
    lua_getfield(lua, -1, name);
    lua_pushcclosure(lua, wrapper, 1);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}

// Runs the original in the wrapper's own frame, so that its errors have the right name and line.
static int forward(lua_State *lua) { return lua_tocfunction(lua, lua_upvalueindex(1))(lua); }

// What needs trust

static int note_file(lua_State *lua) {
    if (lua_type(lua, 1) == LUA_TSTRING) ledger_note_path(sandbox_of(lua)->host->ledger, lua_tostring(lua, 1));
    return forward(lua);
}

static int note_file_if_read(lua_State *lua) {
    return *luaL_optstring(lua, 2, "r") == 'r' ? note_file(lua) : forward(lua);
}

static void note_files(lua_State *lua) {
    wrap(lua, "io", "open", note_file_if_read);
    wrap(lua, "io", "lines", note_file);
    wrap(lua, "io", "input", note_file);
    wrap(lua, "_G", "dofile", note_file);
    wrap(lua, "_G", "loadfile", note_file);
}

int sandbox_refuse(lua_State *lua, const char *what) {
    return luaL_error(lua, "%s is outside the sandbox: run with `--trust` to allow it", what);
}

static int refuse_named(lua_State *lua) {
    return sandbox_refuse(lua, lua_pushfstring(lua, "`%s`", lua_tostring(lua, lua_upvalueindex(1))));
}

static void forbid_function(lua_State *lua, const char *library, const char *name) {
    lua_getglobal(lua, library);
    lua_pushstring(lua, name);
    lua_pushcclosure(lua, refuse_named, 1);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}

static void forbid_library(lua_State *lua, const char *name) {
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushstring(lua, name);
    lua_pushcclosure(lua, refuse_named, 1);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -3, "__index");
    lua_setfield(lua, -2, "__newindex");
    lua_setmetatable(lua, -2);
    lua_setglobal(lua, name);
}

static int load_text(lua_State *lua) {
    if (lua_type(lua, 1) == LUA_TSTRING && *lua_tostring(lua, 1) == *LUA_SIGNATURE)
        return sandbox_refuse(lua, "a binary chunk");
    if (lua_gettop(lua) < 3) lua_settop(lua, 3);
    lua_pushliteral(lua, "t");
    lua_replace(lua, 3);
    int results = forward(lua);
    sandbox_check_halt(lua);
    if (results == 2 && lua_type(lua, -1) == LUA_TSTRING && strstr(lua_tostring(lua, -1), "load a binary chunk"))
        return sandbox_refuse(lua, "a binary chunk");
    return results;
}

// Lua runs finalizers with its hooks off, at moments that depend on what ran before.
static int set_metatable(lua_State *lua) {
    if (lua_istable(lua, 2)) {
        lua_pushliteral(lua, "__gc");
        if (lua_rawget(lua, 2) != LUA_TNIL) return sandbox_refuse(lua, "`__gc`, which no instruction limit can stop,");
        lua_pop(lua, 1);
    }
    return forward(lua);
}

// A userdata's metatable holds its finalizer, which must be neither called nor replaced.
static int get_metatable(lua_State *lua) {
    if (lua_type(lua, 1) != LUA_TUSERDATA) return forward(lua);
    if (luaL_getmetafield(lua, 1, "__name") != LUA_TSTRING) lua_pushnil(lua);
    return 1;
}

// What differs between runs

static int refuse_random(lua_State *lua) {
    return luaL_error(lua, "`math.random` would make frames depend on their order: use `anim.random` with a seed");
}

static bool shows_address(lua_State *lua, int index) {
    if (lua_type(lua, index) == LUA_TSTRING || !lua_topointer(lua, index)) return false;
    if (luaL_getmetafield(lua, index, "__tostring") == LUA_TNIL) return true;
    lua_pop(lua, 1);
    return false;
}

static void push_text(lua_State *lua, int index) {
    if (!shows_address(lua, index))
        luaL_tolstring(lua, index, NULL);
    else
        lua_pushstring(lua, luaL_typename(lua, index));
}

static int to_string(lua_State *lua) {
    luaL_checkany(lua, 1);
    push_text(lua, 1);
    return 1;
}

static int format(lua_State *lua) {
    size_t length;
    const char *text = luaL_checklstring(lua, 1, &length), *end = text + length;
    for (int argument = 2; text < end && (text = memchr(text, '%', (size_t)(end - text))); text++) {
        text += 1 + strspn(text + 1, "-+ #0123456789.");
        if (*text == '%') continue;
        if (*text == 'p') return luaL_error(lua, "`%%p` gives an address, which differs from run to run");
        if (*text == 's' && argument <= lua_gettop(lua) && shows_address(lua, argument)) {
            push_text(lua, argument);
            lua_replace(lua, argument);
        }
        argument++;
    }
    return forward(lua);
}

static int print_to_host(lua_State *lua) {
    int count = lua_gettop(lua);
    luaL_Buffer line;
    luaL_buffinit(lua, &line);
    for (int i = 1; i <= count; i++) {
        if (i > 1) luaL_addchar(&line, '\t');
        push_text(lua, i);
        luaL_addvalue(&line);
    }
    luaL_pushresult(&line);
    size_t length;
    const char *text = lua_tolstring(lua, -1, &length);
    const Sandbox *sandbox = sandbox_of(lua);
    if (!sandbox->is_worker && sandbox->host->print) sandbox->host->print(sandbox->host->context, text, length);
    return 0;
}

// What catches errors

static int catch_unless_halted(lua_State *lua) {
    int results = forward(lua);
    sandbox_check_halt(lua);
    return results;
}

// The handler of an error that the hook raised would run with the hook off.
static int handle_unless_halted(lua_State *lua) {
    if (sandbox_is_halted(lua)) return 1;
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, 1);
    return 1;
}

static void enclose_argument(lua_State *lua, int index, lua_CFunction guard) {
    luaL_checktype(lua, index, LUA_TFUNCTION);
    lua_pushvalue(lua, index);
    lua_pushcclosure(lua, guard, 1);
    lua_replace(lua, index);
}

static int call_with_handler(lua_State *lua) {
    enclose_argument(lua, 2, handle_unless_halted);
    return catch_unless_halted(lua);
}

static int finish_body(lua_State *lua, int status, lua_KContext context) {
    (void)context;
    return status == LUA_OK || status == LUA_YIELD ? lua_gettop(lua) : lua_error(lua);
}

// A coroutine that dies in the hook keeps it off, even for its `__close`s, unless a protected call turns it on again.
static int run_body(lua_State *lua) {
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    return finish_body(lua, lua_pcallk(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0, 0, finish_body), 0);
}

static int make_coroutine(lua_State *lua) {
    sandbox_charge(lua, COROUTINE_COST);
    enclose_argument(lua, 1, run_body);
    return forward(lua);
}

// What loops in C, where the hook cannot see it

static int repeat_string(lua_State *lua) {
    size_t length, gap;
    luaL_checklstring(lua, 1, &length);
    double count = (double)luaL_checkinteger(lua, 2);
    luaL_optlstring(lua, 3, "", &gap);
    if (length + gap == 0) {
        lua_pushliteral(lua, "");
        return 1;
    }
    sandbox_check_room(lua, count * (double)(length + gap));
    sandbox_charge(lua, count / 4);
    return forward(lua);
}

static int move_items(lua_State *lua) {
    sandbox_charge(lua, (double)luaL_checkinteger(lua, 3) - (double)luaL_checkinteger(lua, 2));
    return forward(lua);
}

// These three ask for a length once, because `__len` may not give the same one twice.
static lua_Integer list_length(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    return luaL_len(lua, 1);
}

static int join_items(lua_State *lua) {
    lua_settop(lua, 4);
    if (lua_isnil(lua, 4)) {
        lua_pushinteger(lua, list_length(lua));
        lua_replace(lua, 4);
    }
    sandbox_charge(lua, (double)luaL_checkinteger(lua, 4) - (double)luaL_optinteger(lua, 3, 1));
    return forward(lua);
}

static int insert_item(lua_State *lua) {
    lua_Integer length = list_length(lua);
    int count = lua_gettop(lua);
    if (count != 2 && count != 3) return luaL_error(lua, "wrong number of arguments to 'insert'");
    luaL_argcheck(lua, length < LUA_MAXINTEGER, 1, "array too big");
    lua_Integer place = count == 3 ? luaL_checkinteger(lua, 2) : length + 1;
    luaL_argcheck(lua, place >= 1 && place <= length + 1, 2, "position out of bounds");
    sandbox_charge(lua, (double)(length - place));
    for (lua_Integer i = length; i >= place; i--) {
        lua_geti(lua, 1, i);
        lua_seti(lua, 1, i + 1);
    }
    lua_seti(lua, 1, place);
    return 0;
}

static int remove_item(lua_State *lua) {
    lua_Integer length = list_length(lua), place = luaL_optinteger(lua, 2, length);
    luaL_argcheck(lua, place == length || (place >= 1 && place - 1 <= length), 2, "position out of bounds");
    sandbox_charge(lua, (double)(length - place));
    lua_geti(lua, 1, place);
    for (; place < length; place++) {
        lua_geti(lua, 1, place + 1);
        lua_seti(lua, 1, place);
    }
    lua_pushnil(lua);
    lua_seti(lua, 1, place);
    return 1;
}

void sandbox_open_library(lua_State *lua) {
    static const struct {
        const char *library, *name;
        lua_CFunction wrapper;
    } WRAPPERS[] = {
        {"_G", "print", print_to_host},
        {"_G", "tostring", to_string},
        {"_G", "pcall", catch_unless_halted},
        {"_G", "xpcall", call_with_handler},
        {"coroutine", "create", make_coroutine},
        {"coroutine", "wrap", make_coroutine},
        {"coroutine", "resume", catch_unless_halted},
        {"coroutine", "close", catch_unless_halted},
        {"math", "random", refuse_random},
        {"math", "randomseed", refuse_random},
        {"string", "format", format},
        {"string", "rep", repeat_string},
        {"table", "concat", join_items},
        {"table", "insert", insert_item},
        {"table", "move", move_items},
        {"table", "remove", remove_item},
    };
    for (size_t i = 0; i < COUNT_OF(WRAPPERS); i++)
        wrap(lua, WRAPPERS[i].library, WRAPPERS[i].name, WRAPPERS[i].wrapper);
    if (sandbox_of(lua)->host->trust) {
        note_files(lua);
        return;
    }

    static const char *const LIBRARIES[] = {"io", "os", "debug", "package"};
    for (size_t i = 0; i < COUNT_OF(LIBRARIES); i++) forbid_library(lua, LIBRARIES[i]);
    forbid_function(lua, "_G", "dofile");
    forbid_function(lua, "_G", "loadfile");
    forbid_function(lua, "string", "dump");
    wrap(lua, "_G", "load", load_text);
    wrap(lua, "_G", "getmetatable", get_metatable);
    wrap(lua, "_G", "setmetatable", set_metatable);
}
