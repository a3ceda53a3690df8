// Applies a node's `displace` and `deform` to the shapes in it.
#pragma once

#include "runtime/stage/walk.h"

static inline bool node_is_deformer(const Node *node) {
    return node_has_common(node, Group_deform) || node_has_common(node, Group_displace);
}

// Visits the node's own shape and those beneath it, deformed. `context` is the node's.
void walk_deformed(const Context *context, const Node *node, Visitor *visitor);
