// The solid of a Text node.
#pragma once

#include "runtime/stage/solid.h"

// Equal texts share one solid whatever their size and depth, and `size` gets the scale that gives it those. NULL if
// there is nothing to draw, or on an error.
Solid *text_node_solid(const Context *context, const Node *node, Vec3 *size);
