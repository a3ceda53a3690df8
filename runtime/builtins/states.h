// The states of `simulate`: plain values, nested in lists and records. A leaf is a bool, number, vector, quat or
// transform. Errors are placed at `span`.
#pragma once

#include "runtime/vm/vm.h"

typedef ARRAY(double) Components;

// Refuses a state that holds a signal or NaN, or is past the limits, and counts the values in it. The functions below
// take only states that have passed.
bool state_check(Vm *vm, Value state, Span span, size_t *weight);
// Adds the components of the leaves, in the order of `model`. An error if the two differ in anything but those.
bool state_flatten(Vm *vm, Value model, Value state, Span span, Components *out);

// Moves a leaf's components the share `u` of the way to `to`. A bool stays, and a quat turns the short way.
void leaf_blend(Type type, double *leaf, const double *to, double u);
// The same for every leaf. Where the two differ in shape, that part of `from` stays.
Value state_blend(Vm *vm, Value from, Value to, double u);

// A state with what `replace` gives in place of each leaf, in the order of state_flatten.
Value state_replace_leaves(Vm *vm, Value state, Value (*replace)(void *context, Type type), void *context);
