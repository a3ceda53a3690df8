// A Lua state with a VM of its own, in which one thread at a time runs samples. The built-ins that compute work there;
// those that need the scene or files are errors.
#pragma once

#include "runtime/lua/crossing.h"

typedef struct Worker Worker;

// On any thread, while the graph of `main` is locked. Borrows `main`. NULL with an error in `main` on failure.
Worker *worker_create(Vm *main);
void worker_destroy(Worker *worker);
// Its Lua state is open.
Bridge *worker_bridge(const Worker *worker);

// From Lua in a worker: calls a function of `main` with all that is on the stack, and gives 1. Threads take turns.
// A failure is recorded in `main`, fails its graph and aborts the Lua call.
int worker_call_main(lua_State *lua, Vm *main, Value function);
