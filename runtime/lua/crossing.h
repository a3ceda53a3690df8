// What the parts of the bridge share. Nothing outside runtime/lua/ needs this.
//
// Lua reports errors with longjmp. A function here that "raises" may be called only under a protected call, by code
// that owns nothing but what it has given to crossing_hold. One that gives a bool records an error in the VM instead.
#pragma once

#include "lang/base/map.h"
#include "runtime/lua/bridge.h"
#include "runtime/lua/sandbox.h"

enum { DEEPEST_CROSSING = 200 }; // tables within tables

typedef struct {
    const Source *source;
    Value value;
} Extension;

struct Bridge {
    Vm *vm;
    size_t references; // the host's, and one for each LuaFunction
    bool is_worker;
    SignalHook hook;
    Sandbox *sandbox;
    lua_State *lua; // NULL until it is needed, and again once the host has let go
    ARRAY(Extension) extensions;
    ARRAY(Value) held;
    uint32_t origin;         // of the strings that Lua now gives
    size_t collection_bytes; // Lua collects its garbage when the VM holds more
    Diags pending;           // the VM's error that was last raised in Lua
};

// A Lua function as a value of the language.
typedef struct {
    Opaque opaque;
    Bridge *bridge;
    int reference;   // in the registry
    uint32_t origin; // of the strings that it gives
    char name[48];   // the field in which it was found, or "fn"
} LuaFunction;

// A value of the language in Lua: a userdata.
typedef struct {
    Value value;
    Bridge *owner;
} Handle;

// bridge.c

// Makes the Lua state, unless it is there.
void crossing_open(Bridge *bridge);
// Makes a LuaFunction. `name` may be NULL.
bool function_from_lua(Bridge *bridge, lua_State *lua, int index, const char *name, Value *out);
// Takes a value until crossing_release, or until the protected call ends.
static inline void crossing_hold(Bridge *bridge, Value value) { array_push(&bridge->held, value); }

static inline void crossing_release(Bridge *bridge, size_t kept) {
    while (bridge->held.count > kept) value_release(bridge->vm, array_pop(&bridge->held));
}

// values.c

// Raises.
void crossing_push(Bridge *bridge, lua_State *lua, Value value);
// Takes the value, pushes it and gives 1, as a lua_CFunction ends. Raises.
int crossing_return(Bridge *bridge, lua_State *lua, Value value);
// `subject`, such as "the result", is what an error calls the value.
bool crossing_read(Bridge *bridge, lua_State *lua, int index, const char *subject, Value *out);
// The same for what a file returns, whose fields that start with `_` stay behind.
bool crossing_read_module(Bridge *bridge, lua_State *lua, int index, Value *out);
// A table that may have both items and names, as a list and a record.
bool crossing_split(Bridge *bridge, lua_State *lua, int index, Value *items, Value *names);

// handles.c

// These two raise.
void handles_open(Bridge *bridge, lua_State *lua);
void handle_push(Bridge *bridge, lua_State *lua, Value value);
// Borrowed; NULL for anything but a handle.
const Value *handle_find(const Bridge *bridge, lua_State *lua, int index);

// anim_table.c

// Sets the global `anim`. Raises.
void anim_table_open(Bridge *bridge, lua_State *lua);
// Pushes a Lua function that calls a function or kind of the language. Raises.
void callable_push(Bridge *bridge, lua_State *lua, Value callee);
// What such a function calls, borrowed; NULL for any other.
const Value *callable_find(const Bridge *bridge, lua_State *lua, int index);

// failure.c

// Takes the VM's latest error and raises it in Lua, where `pcall` may catch it.
int failure_raise(Bridge *bridge, lua_State *lua);
// Records the error that ended a protected call, followed by the call of `callee` at `call`. Always returns false.
bool failure_report(Bridge *bridge, const SandboxError *error, const char *callee, Span call);
