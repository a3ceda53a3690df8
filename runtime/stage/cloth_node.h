// Lowers a Cloth: simulates its one shape, and draws it as it is at a time.
#pragma once

#include "runtime/stage/walk.h"

// In place of the node's contents, its own `deform` included. `context` is the node's.
void walk_cloth(const Context *context, const Node *node, Visitor *visitor);
