// Impostor: its children baked once to cards, which are one solid with one material.
#pragma once

#include "runtime/stage/walk.h"

// `context` is the node's own.
void walk_impostor(const Context *context, const Node *node, Visitor *visitor);
