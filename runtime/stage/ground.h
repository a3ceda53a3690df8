// Where the copies of an Instances stand on its `on` shape.
#pragma once

#include "runtime/stage/context.h"

// An asset. Places are in the space of the Instances.
typedef struct {
    Asset asset;
    size_t count;
    Float3 *positions, *normals;
} Ground;

// At most `count` places, chosen at time 0 and carried along as the shape moves. `context` is the node's own.
// NULL with an error.
const Ground *ground_of(const Context *context, const Node *node, size_t count);
