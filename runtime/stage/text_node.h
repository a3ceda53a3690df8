// The solid of a Text node.
#pragma once

#include "runtime/stage/solid.h"

// Equal texts share one solid whatever their size and depth, and `size` gets the scale that gives it those. NULL if
// there is nothing to draw, or on an error.
Solid *text_node_solid(const Context *context, const Node *node, Vec3 *size);
// Of the contents of the font's file; 0 if it cannot be read. Records no error.
uint64_t text_font_digest(Vm *vm, const Node *node);
