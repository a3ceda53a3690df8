// Lowers a Morph: each shape of its first child, blended with the matching shape of every other child.
#pragma once

#include "runtime/stage/walk.h"

// Visits the blended shapes, in the base's paint. They are all still or all moving. `context` is the node's.
void walk_morph(const Context *context, const Node *node, Visitor *visitor);
