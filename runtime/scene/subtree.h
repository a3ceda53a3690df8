// One node for whatever may stand in a node's body.
#pragma once

#include "runtime/scene/kinds.h"

// The node itself, or a Group of the nodes in a list at any depth; nil is an empty Group. Anything else is an error at
// `span`. The caller owns `out`.
bool subtree_of(Vm *vm, Value value, Span span, Value *out);
// A node that stands for whatever a function gives at each frame. The caller owns `out`.
bool node_per_frame(Vm *vm, Value function, Value *out);
