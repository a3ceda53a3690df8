// The contents of `per_frame` nodes. A function is called once for a time, however many walks ask, and what it gave is
// an asset: it lasts through the frame and goes soon after.
#pragma once

#include "runtime/stage/context.h"

typedef struct {
    Node *const *nodes;
    uint32_t count;
} Children;

// None if the function fails, and then so does the pass.
Children per_frame_children(const Context *context, const Node *node);

// What a walk finds beneath a node. `context` is the node's own.
static inline Children context_children(const Context *context, const Node *node) {
    if (node->kind->id == KIND_PerFrame) return per_frame_children(context, node);
    return (Children){node->children, node->child_count};
}

// Calls the function of every visible `per_frame` in a tree, and checks the limits on the whole of it. Gives whether
// there is then a light in it. `context` is the parent's.
bool per_frame_expand(const Context *context, const Node *tree);
