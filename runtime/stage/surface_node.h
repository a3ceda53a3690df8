// Lowers a Surface.
#pragma once

#include "runtime/stage/solid.h"

// NULL on an error.
Solid *surface_node_solid(const Context *context, const Node *node);
