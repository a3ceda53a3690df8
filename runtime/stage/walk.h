// Visits the visible shapes of a tree, in order, each as a solid with a transform and a paint.
#pragma once

#include "runtime/stage/solid.h"

// Which shapes a walk visits. Each is either still or moving, whatever the time.
typedef enum { WALK_ALL, WALK_STILL, WALK_MOVING } WalkFilter;

typedef struct {
    Solid *solid;
    Affine transform; // of the solid, with `size` in it
    Vec3 size;        // the scale from the solid to the shape's own space
    const Paint *paint;
    const Node *node;
    size_t segments; // of a Turtle's branches, whether they are curves or a mesh; otherwise 0
} Placed;

// Whether a node may stand for several shapes, which can then be merged.
static inline bool node_is_compound(const Node *node) { return node->child_count || node->kind->id == KIND_Turtle; }

typedef struct Crowd Crowd;

// Embed it first in a struct that has the visitor's state. A visitor reports errors through the pass.
typedef struct Visitor {
    WalkFilter filter;
    void (*shape)(struct Visitor *self, const Context *context, const Placed *placed);
    // Optional: offered each node with children in which nothing moves, once it has been entered. True if the visitor
    // has dealt with its contents.
    bool (*group)(struct Visitor *self, const Context *context, const Node *node);
    // Optional: offered many copies at once, as in copies.h. True if the visitor has dealt with them.
    bool (*crowd)(struct Visitor *self, const Context *context, const Crowd *crowd);
    // A Volume has no surface, so a walk passes it by, unless this asks for its box as a shape.
    bool measures_volumes;
} Visitor;

// `context` is the parent's.
void walk_node(const Context *context, const Node *node, Visitor *visitor);
// A node's own shape and its children. `context` is the node's.
void walk_contents(const Context *context, const Node *node, Visitor *visitor);
// The same, without the node's own `displace` and `deform`.
void walk_undeformed(const Context *context, const Node *node, Visitor *visitor);
// Hands the visitor one solid of a node, scaled by `size`. Does nothing if the solid is NULL or the pass has failed.
void walk_solid(const Context *context, const Node *node, Solid *solid, Vec3 size, Visitor *visitor);

typedef void NodeVisit(void *state, const Context *parent, const Node *node);
// For what has no surface, such as lights: visits each child with one of `traits`, once for each copy of it.
void visit_children(const Context *context, const Node *node, uint32_t traits, NodeVisit *visit, void *state);
