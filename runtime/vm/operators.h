// What the language's operators do to values of every type, signals included. Each gives false with an error at the
// VM's current place. They leave temporaries in the graph for the caller to sweep.
#pragma once

#include "runtime/vm/value.h"

typedef enum {
    OPERATOR_ADD,
    OPERATOR_SUB,
    OPERATOR_MUL,
    OPERATOR_DIV,
    OPERATOR_MOD,
    OPERATOR_POW,
    OPERATOR_EQUAL,
    OPERATOR_NOT_EQUAL,
    OPERATOR_LESS,
    OPERATOR_LESS_EQUAL,
    OPERATOR_GREATER,
    OPERATOR_GREATER_EQUAL,
    OPERATOR_RANGE,
} Operator;

bool value_binary(Vm *vm, Operator op, Value a, Value b, Value *out);
bool value_negate(Vm *vm, Value a, Value *out);
bool value_not(Vm *vm, Value a, Value *out);
// (a, b) or (a, b, c).
bool value_vector(Vm *vm, const Value *components, int count, Value *out);
// a.name
bool value_field(Vm *vm, Value a, const String *name, Value *out);
// a[index]
bool value_index(Vm *vm, Value a, Value index, Value *out);
// `if` on a bool signal, written at `span`. Lists and records of one shape are selected by element. Otherwise nodes,
// lists of nodes and nil give a node that shows each side in turn, or nil if neither side has a node.
bool value_select(Vm *vm, Value condition, Span span, Value yes, Value no, Value *out);
