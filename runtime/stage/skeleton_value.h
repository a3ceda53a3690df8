// How a tree of nodes stands for a skeleton. skeleton_of_value and its kin are in motion_value.h.
#pragma once

#include "runtime/stage/context.h"

// Whether the node is a Joint, or a Group or a script's own kind with one inside. Any other node rides on a joint.
bool node_is_skeletal(const Node *node);
// The transform of a skeletal node, which does not vary, into its parent's space.
Affine skeletal_placement(Vm *vm, const Node *node);
Value value_of_affine(Vm *vm, const Affine *transform);
