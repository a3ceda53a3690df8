// Balls as a geometry of our own inside Embree. Its own spheres are faster to trace, but only this kind can have its
// quick builder. Hits are as for those: Ng leads from the centre to the surface. It is for single rays only.
#pragma once

#include "runtime/trace/embree.h"

typedef struct {
    Float3 center;
    float radius;
} Bead;

// Borrows the beads for as long as the geometry lives.
RTCGeometry beads_geometry(RTCDevice device, const Bead *beads, size_t count);
