// Turns a Lua function that is called with signals into a signal, which runs it for each sample.
//
// The call takes a copy of the function, its plain arguments and all that they reach. Each thread that evaluates the
// signal borrows a worker, which has rebuilt that copy in its own Lua state. A sample that fails records one error,
// fails the graph and gives zeros.
#pragma once

#include "runtime/lua/bridge.h"

typedef struct Samplers Samplers;

// Borrows the VM. Workers are made when they are first needed.
Samplers *samplers_create(Vm *vm);
// The signals that it made can then only be released.
void samplers_destroy(Samplers *samplers);
// For bridge_create.
SignalHook samplers_hook(Samplers *samplers);
