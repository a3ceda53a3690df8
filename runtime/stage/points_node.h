// The Points node: one cloud of balls.
#pragma once

#include "runtime/stage/solid.h"

// NULL on an error.
Solid *points_node_solid(const Context *context, const Node *node);
