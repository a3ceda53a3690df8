// Particles, drawn as a cloud of balls or as copies of the node's children. `context` is the node's own.
//
// Through a shutter they are the frame's own particles, each going straight on at its velocity while it lives.
#pragma once

#include "runtime/stage/copies.h"

void lower_particles(const Context *context, const Node *node, Visitor *visitor);
// As copies_visit.
void particles_visit(const Context *context, const Node *node, uint32_t traits, NodeVisit *visit, void *state);
