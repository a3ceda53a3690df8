// A subtree as a list of shapes in one space, tessellated for bending, each with its paint.
#pragma once

#include "runtime/stage/walk.h"

// The solid is a mesh with no edge longer than the `detail` in force, unless it is a sphere of Points or a Plane.
typedef struct {
    Placed placed;   // into the capture's space; its paint is not set, but is the context's
    Context context; // the shape's own, in that space
} Captive;

// A zeroed Capture is empty. It holds its solids, and its paints last as long as the pass.
typedef struct {
    ARRAY(Captive) shapes;
    Holds holds;
    double triangles; // with every copy counted, and checked against the limit
} Capture;

// These add to the capture, in the order of a walk. Errors go to the pass.
// A node as it is drawn, in the space of its parent, whose context is given.
void capture_node(Capture *capture, const Context *parent, const Node *node, WalkFilter filter);
// The same, but with only a Sphere tessellated, and whatever is deformed or has a `detail` inside the node.
void capture_uncut(Capture *capture, const Context *parent, const Node *node);
// A node's own shape and its children, in its own space, before its own `displace` and `deform`.
void capture_contents(Capture *capture, const Context *context, const Node *node, WalkFilter filter);
// Refines the captive's mesh to the `detail` of its context, unless it was built for that. False on an error.
bool captive_refine(Captive *captive);
// Hands a captive, changed or not, to a visitor. `context` is the one that it was captured in.
void captive_visit(const Captive *captive, const Context *context, Visitor *visitor);
// Leaves it empty.
void capture_free(Capture *capture);
