// Lod: the choice of one child by the distance from the eye.
#pragma once

#include "runtime/stage/context.h"

// The index of the child to show; `child_count` for none. `context` is the node's own. With no eye it is the first.
uint32_t lod_level(const Context *context, const Node *node);
