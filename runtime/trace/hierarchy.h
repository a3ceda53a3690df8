// Pieces in one space, and Embree's hierarchy over them: all of a prototype, or what a layer does not sweep.
#pragma once

#include "lang/base/array.h"
#include "runtime/trace/embree.h"
#include "runtime/trace/piece.h"

// Embree's numbers for the geometries of a hierarchy. Each mesh has one, and the copies follow the meshes.
enum { GEOMETRY_BALLS, GEOMETRY_ELLIPSOIDS, GEOMETRY_FIRST_MESH };

typedef ARRAY(uint32_t) PieceList;

// A zeroed Hierarchy is empty.
typedef struct {
    ARRAY(Piece) pieces;
    PieceList balls, ellipsoids, meshes; // the pieces that are in `scene`
    RTCScene scene;                      // NULL if there is nothing in it
    Bounds bounds;                       // of `scene`
    Arena arena;
} Hierarchy;

// A prototype's hierarchy, placed in a layer as one Embree instance.
typedef struct {
    Placement placement;
    const Hierarchy *hierarchy;
    uint32_t instance, first_look;
} Copy;

// Builds `scene` from the pieces that are not swept, and from the copies, whose hierarchies have scenes and no copies.
// False if Embree fails.
bool hierarchy_build(Hierarchy *hierarchy, Tracer *tracer, const Copy *copies, size_t copy_count);
// Leaves it empty.
void hierarchy_release(Hierarchy *hierarchy);

static inline uint32_t hierarchy_piece_of(const Hierarchy *hierarchy, const struct RTCHit *hit) {
    if (hit->geomID >= GEOMETRY_FIRST_MESH) return hierarchy->meshes.items[hit->geomID - GEOMETRY_FIRST_MESH];
    return (hit->geomID == GEOMETRY_BALLS ? &hierarchy->balls : &hierarchy->ellipsoids)->items[hit->primID];
}

static inline uint32_t hierarchy_first_copy_id(const Hierarchy *hierarchy) {
    return GEOMETRY_FIRST_MESH + (uint32_t)hierarchy->meshes.count;
}
