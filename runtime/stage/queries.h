// Questions that a script asks about a node. Answers are in the space of the node's parent.
// Each gives false with an error.
#pragma once

#include "runtime/math/affine.h"
#include "runtime/signal/algebra.h"
#include "runtime/vm/node.h"

// Tight, at time 0, without what is hidden or endless. Empty if nothing is left.
bool query_bounds(Vm *vm, const Node *node, Bounds *bounds);
// The transform of the first node of that name, hidden or not, as formulas of time.
bool query_locate(Vm *vm, const Node *node, const String *name, SAffine *transform);
