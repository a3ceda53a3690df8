// Exact ellipsoids, as a geometry of our own inside Embree. It is for single rays only. A hit's Ng is its point on the
// unit sphere.
#pragma once

#include "runtime/trace/embree.h"
#include "runtime/trace/piece.h"

// Primitive i is pieces[members[i]]. What it needs goes in the arena.
RTCGeometry ellipsoids_geometry(RTCDevice device, const Piece *pieces, const uint32_t *members, size_t count,
                                Arena *arena);
