// Lowers a Points node to balls.
#pragma once

#include "runtime/stage/walk.h"

// Visits `ball`, a unit sphere, at each point. `context` is the node's.
void lower_points(const Context *context, const Node *node, Solid *ball, Visitor *visitor);
