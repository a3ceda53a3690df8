// Lowers the standard shapes, each to a solid that is shared by all nodes of the same proportions.
#pragma once

#include "runtime/stage/solid.h"

// For a Sphere, Disc, Cylinder, Cone, Capsule, Torus, Rect, Box or Plane, or the box of a Volume. Sets `size` to the
// scale from the solid to the node's space. NULL on an error.
Solid *primitive_node_solid(const Context *context, const Node *node, Vec3 *size);
