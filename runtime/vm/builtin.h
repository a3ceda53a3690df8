// Functions written in C. One row declares each, and the VM checks every call against it.
//
// A signature is written as "(p: number|vec3, octaves: plain number = 6, seed: number = 0) -> number".
// - Types are those of type_name, `any`, or an opaque class's name. A numeric type admits its signals unless `plain`
//   stands before the types.
// - A default is a number, a string in quotes, true, false, nil, a vector of numbers or an input such as @uv.
// - A last parameter "...name: types" gathers the remaining positional arguments in a list, and "**name: types" the
//   remaining named ones in a record.
// A row whose signature has no parentheses, such as "number", is a constant: its function is called once with no
// arguments.
#pragma once

#include "runtime/vm/value.h"

// `args` has a checked value for every parameter, in order. Writes `result` and gives true, or records an error.
// The VM sweeps the graph's temporaries afterwards, and checks the limits on signals and memory.
typedef bool BuiltinFunction(Vm *vm, const Value *args, Value *result);

typedef struct {
    const char *name, *signature, *help;
    BuiltinFunction *function;
} Builtin;

typedef struct {
    const char *name;
    const Builtin *rows;
    size_t count;
} BuiltinGroup;
