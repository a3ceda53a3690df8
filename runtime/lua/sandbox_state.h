// What the files of the sandbox share.
#pragma once

#include "runtime/lua/sandbox.h"

// What ends a call whatever `pcall` it is in.
typedef enum { HALT_NONE, HALT_ABORTED, HALT_INSTRUCTIONS, HALT_TIME, HALT_MEMORY, HALT_INTERRUPTED } Halt;

struct Sandbox {
    lua_State *lua;
    const Host *host;
    void *owner;
    bool is_worker;

    int depth; // of sandbox_calls
    Halt halt;
    double instructions;         // spent by the outermost call
    double first_cpu, last_look; // seconds; 0 until the call has run long enough to look at the clocks
    size_t bytes, refused;       // held; the size of the last allocation, if that was over the limit
    uint64_t blocks;             // allocated so far
    char file[1024];             // where Lua was last seen
    int line;

    ARRAY(char *) folders; // of the script and the extensions; each is empty or ends in a slash
    Sources own_sources;   // what a worker had to read for itself
};

static inline Sandbox *sandbox_of(lua_State *lua) { return *(Sandbox **)lua_getextraspace(lua); }

bool sandbox_is_halted(lua_State *lua);
// Raises the error again if the call has been halted.
void sandbox_check_halt(lua_State *lua);
// Halts the call unless the state has room for so many more bytes.
void sandbox_check_room(lua_State *lua, double bytes);
// Notes the innermost line of a Lua file, which is where an error without a place of its own is shown.
void sandbox_note_place(lua_State *lua);
// Rises with the time at which a table or a Lua function was made; 0 for any other value.
uint64_t sandbox_birth(lua_State *lua, int index);

// Raises an error which says that `what` needs --trust.
int sandbox_refuse(lua_State *lua, const char *what);

// Each changes its part of the standard library.
void sandbox_open_library(lua_State *lua);
void sandbox_open_order(lua_State *lua);
void sandbox_open_patterns(lua_State *lua);
void sandbox_open_require(lua_State *lua);
