// Lowers the kinds of shape to solids.
#pragma once

#include "runtime/stage/walk.h"

// Visits the node's own geometry, if it has any. `context` is the node's.
void lower_shape(const Context *context, const Node *node, Visitor *visitor);
