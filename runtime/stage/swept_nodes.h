// Lowers the shapes that are swept from a list of points. Each gives NULL on an error, or if there is nothing to draw.
#pragma once

#include "runtime/stage/solid.h"

Solid *tube_node_solid(const Context *context, const Node *node);
Solid *lathe_node_solid(const Context *context, const Node *node);
// Sets `size` to the scale from the solid to the node's space.
Solid *extrude_node_solid(const Context *context, const Node *node, Vec3 *size);
