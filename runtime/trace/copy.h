// Instancing: a prototype's hierarchy, placed in a layer. Copies are primitives of one geometry of our own, for single
// rays only. Beside Embree's instances they take about half the memory, build faster, have tighter boxes when they are
// turned, and can refuse a ray that their inverse would throw out of Embree's range.
#pragma once

#include "runtime/trace/embree.h"
#include "runtime/trace/placement.h"

#include <stdint.h>

typedef struct Hierarchy Hierarchy;

typedef struct Copy {
    RTCScene scene;   // the hierarchy's, beside the rest of what a passing ray reads
    Placement inward; // the inverse of `placement`, with the same origin: it applies to offsets from there
    Placement placement;
    const Hierarchy *hierarchy;
    uint32_t instance, first_look;
} Copy;

// Sets all but whose copy it is. False if there is nothing to see: it is empty, scaled away or out of reach.
bool copy_place(Copy *copy, const Hierarchy *hierarchy, const Affine *transform);
// Sets only `placement` and `inward`. False if it is scaled away.
bool copy_turn(Copy *copy, const Affine *transform);
// Each shortens the ray as Embree would, if it hits. `index` goes in instID[0].
bool copy_intersect(const Copy *copy, uint32_t index, struct RTCRayHit *query);
void copy_occlude(const Copy *copy, struct RTCRay *ray);
// Borrows the copies. A hit has the index of its copy in instID[0], and is otherwise as in the copy's hierarchy.
RTCGeometry copies_geometry(RTCDevice device, const Copy *copies, size_t count);
