// Lowers a Mesh node's lists to a mesh.
#pragma once

#include "runtime/stage/solid.h"

// Nodes that were given the same lists share one solid. NULL on an error.
Solid *mesh_node_solid(const Context *context, const Node *node);
