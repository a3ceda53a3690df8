// The rules that a node must meet. Each function gives false with a located error.
#pragma once

#include "runtime/scene/kinds.h"

// One value against its row of the table: type, inputs, range and choices.
bool validate_property(Vm *vm, PropertyId id, Value value, Span span);
// What the table cannot say: properties that depend on each other.
bool validate_node(Vm *vm, const Node *node);
