// A Lua state that cannot reach outside itself, run for ever or fill the memory, and gives the same answers in every
// run. A Sandbox is used by one thread at a time.
#pragma once

#include "runtime/vm/vm.h"

#include <lauxlib.h>
#include <lua.h>

typedef struct Sandbox Sandbox;

// Why a call failed. Plain data, so a worker can keep it for the VM's thread to report.
typedef struct {
    char file[1024]; // the path of a Source; empty if no Lua file was running
    int line;        // from 1
    char message[1024], hint[160];
    bool recorded; // by sandbox_abort: the diagnostics already say what went wrong
} SandboxError;

// Borrows the host, and uses its limits, trust, interrupted, print and sources. A worker's sandbox may run on any
// thread: it changes nothing in the host, and its `print` is silent. `owner` is for sandbox_owner.
Sandbox *sandbox_create(const Host *host, bool is_worker, void *owner);
void sandbox_destroy(Sandbox *sandbox);
// Outside sandbox_call and sandbox_protect, do nothing with it that can raise an error, such as allocating.
lua_State *sandbox_state(const Sandbox *sandbox);
// From the state or any of its coroutines.
void *sandbox_owner(lua_State *lua);

// lua_pcall on sandbox_state. On failure the function and its arguments are gone and nothing is pushed. The outermost
// call has a fresh allowance of instructions, which the calls nested in it share.
bool sandbox_call(Sandbox *sandbox, int arguments, int results, SandboxError *error);
// The same for a C function, which finds `data` as a light userdata at index 1. Its results stay on the stack.
bool sandbox_protect(Sandbox *sandbox, lua_CFunction function, void *data, SandboxError *error);

// These are for C functions that Lua is running, and may raise errors.

// Pushes a source as a function. The source is an extension, and `require` may look below its folder.
void sandbox_load(lua_State *lua, const Source *source);
// Counts work done in C as so many instructions, and listens for Ctrl-C.
void sandbox_charge(lua_State *lua, double instructions);
// Ends the innermost sandbox_call, past any `pcall`, for an error that is in the diagnostics already.
int sandbox_abort(lua_State *lua);
// Pushes a sequence of a table's keys in the order of `pairs`, and gives their number.
lua_Integer sandbox_sorted_keys(lua_State *lua, int table);

// These are for the VM's thread.

// Records the error at its Lua line, followed by the calls that led there. Always returns false.
bool sandbox_report(Vm *vm, const SandboxError *error);
