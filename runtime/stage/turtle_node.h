// Lowers a Turtle: its branches and polygons as solids, and the nodes that `~` placed.
#pragma once

#include "runtime/stage/walk.h"

// Makes the node. If its word is fixed, that is derived now, and the node takes on the traits of what it places.
bool turtle_node_make(Vm *vm, const NodeBody *body, Value *out);
void lower_turtle(const Context *context, const Node *node, Visitor *visitor);
