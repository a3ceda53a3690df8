// Lowers a Mesh node's lists to a mesh. A node's own deformation comes between the two steps.
#pragma once

#include "runtime/stage/solid.h"

// The faces as they were written. Nodes that were given the same lists share one solid. NULL on an error.
Solid *mesh_node_cage(const Context *context, const Node *node);
// Applies the node's `subdivide` to its cage, deformed or not. At no levels, that is the cage itself. NULL for a NULL
// cage, and on an error.
Solid *mesh_node_subdivide(const Context *context, const Node *node, Solid *cage);

// Whether the node is a Mesh that is lowered as its cage, for its own `deform` to move before it is subdivided.
static inline bool mesh_node_defers_subdivision(const Node *node) {
    return node->kind->id == KIND_Mesh && node_has_common(node, Group_deform) &&
           node_value(node, Mesh_subdivide).number > 0;
}
