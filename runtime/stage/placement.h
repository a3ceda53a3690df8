// A node's transform into its parent's space: transform * T * pivot * R * S * pivot^-1.
#pragma once

#include "runtime/signal/algebra.h"
#include "runtime/stage/context.h"

static inline bool node_is_transformed(const Node *node) {
    return node->present & (1u << Group_translate | 1u << Group_rotate | 1u << Group_scale | 1u << Group_transform |
                            1u << Group_look_at);
}

// At the time of the parent's context.
Affine placement_now(const Context *context, const Node *node);
// As formulas of the scene's time.
SAffine placement_signal(const Context *context, const Node *node);
