// Lowers an Implicit node's formula to a mesh.
#pragma once

#include "runtime/stage/solid.h"

// Nodes with the same formula and box share one solid. NULL if the box is flat, and on an error.
Solid *implicit_node_solid(const Context *context, const Node *node);
