// Joins one VM to one Lua state: runs extensions, and carries values and calls between the two. Like the VM, a bridge
// belongs to one thread and is re-entrant. A function here that gives false has recorded an error in the VM.
#pragma once

#include "runtime/vm/vm.h"

typedef struct Bridge Bridge;

// Makes the call of a Lua function that has a signal among its arguments.
typedef struct {
    bool (*call)(void *context, Bridge *bridge, Value function, const Value *args, size_t count, Value *result);
    void *context;
} SignalHook;

// Borrows the VM. The Lua state is made when it is first needed.
// `is_worker` is as for sandbox_create. Without a hook, signals reach Lua as they do in bridge_call.
Bridge *bridge_create(Vm *vm, bool is_worker, SignalHook hook);
// Comes before vm_destroy. Lua functions that are still held can then only be released.
void bridge_destroy(Bridge *bridge);

// Runs a file, unless it has run, and gives what it returned. `span` is the import's.
bool bridge_import(Bridge *bridge, const Source *source, Span span, Value *out);
// Runs an expression or statements, and gives the first result or nil. Globals stay for the next time.
bool bridge_eval(Bridge *bridge, const Source *source, Value *out);

// Whether a value is a function that was written in Lua.
bool bridge_is_function(Value value);
// Calls one without the hook: a signal reaches Lua as a handle, on which operators and built-ins make more signals.
bool bridge_call(Bridge *bridge, Value function, const Value *args, size_t count, Value *result);
