// Lets another thread run a script's function while the VM's own thread waits on a pool.
#pragma once

#include "runtime/vm/vm.h"

// vm_call, for a thread that has locked the graph.
bool vm_call_from_any_thread(Vm *vm, Value function, const Value *args, size_t count, Value *result);
