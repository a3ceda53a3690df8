// Exact ellipsoids, as a geometry of our own inside Embree. It is for single rays only. A hit's Ng is its point on the
// unit sphere.
#pragma once

#include "runtime/trace/embree.h"
#include "runtime/trace/piece.h"

// Primitive i is pieces[members[i]]. What it needs goes in the arena.
void ellipsoids_attach(RTCDevice device, RTCScene scene, unsigned id, const Piece *pieces, const uint32_t *members,
                       size_t count, Arena *arena);
