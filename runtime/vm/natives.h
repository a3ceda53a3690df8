// Calls of built-in functions. The usual one is inline, so that the interpreter goes straight to the built-in.
#pragma once

#include "runtime/signal/reentry.h"
#include "runtime/vm/interpreter.h"

// Any call.
bool native_call(Vm *vm, Native *native, const Arguments *arguments, Value *result);

// Whether `count` positional arguments are one for each parameter, and admitted.
static inline bool native_fits(const Native *native, const Value *values, size_t count) {
    if (count != native->signature.count) return false;
    for (size_t i = 0; i < count; i++)
        if (!admission_allows(&native->signature.admissions[i], &values[i])) return false;
    return true;
}

static inline bool native_gathers(const Native *native) {
    return native->signature.gathers_positional || native->signature.gathers_named;
}

// `args` has a checked value for every parameter. The caller counts the step.
__attribute__((always_inline)) static inline bool
native_invoke(Vm *vm, const Native *native, const Arguments *arguments, const Value *args, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    const NativeCall call = {native, arguments}, *outer = interpreter->native_call;
    size_t mark = graph_mark(vm->graph);
    interpreter->native_call = &call;
    bool succeeded = native->row->function(vm, args, result);
    interpreter->native_call = outer;
    if (succeeded && !value_is_object(*result) && graph_is_settled(vm->graph, mark)) return true;
    return guard_result(vm, succeeded, mark, result);
}
