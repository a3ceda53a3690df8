// Balls as a geometry of our own inside Embree. Its own spheres are faster to trace, but only this kind can have its
// quick builder. Hits are as for those: Ng leads from the centre to the surface. It is for single rays only.
#pragma once

#include "lang/base/arena.h"
#include "runtime/trace/embree.h"

typedef struct {
    Float3 center;
    float radius;
} Bead;

// Embree sees a box around each `bunch` neighbours: more of them make the build quicker, and rays slower.
// Borrows the beads and the arena for as long as the geometry lives.
RTCGeometry beads_geometry(RTCDevice device, const Bead *beads, size_t count, size_t bunch, Arena *arena);
