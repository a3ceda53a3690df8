// Where a Physics and its members may stand. Each function gives false with a located error.
#pragma once

#include "runtime/scene/kinds.h"

// Of a new node, against what its children hold.
bool check_membership(Vm *vm, const Node *node);
// Of a tree that nothing more will be put around.
bool check_no_loose_member(Vm *vm, const Node *tree);
