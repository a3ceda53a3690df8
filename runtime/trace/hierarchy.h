// Pieces in one space, and Embree's hierarchy over them: all of a prototype, or what a layer does not sweep.
#pragma once

#include "lang/base/array.h"
#include "runtime/trace/mover.h"

// Embree's numbers for the geometries of a hierarchy. Each mesh has one, and so has each piece with knots, which is
// listed among them.
enum { GEOMETRY_BALLS, GEOMETRY_ELLIPSOIDS, GEOMETRY_COPIES, GEOMETRY_FIRST_MESH };

typedef ARRAY(uint32_t) PieceList;

// A zeroed Hierarchy is empty.
struct Hierarchy {
    ARRAY(Piece) pieces;
    ARRAY(Copy) copies;                  // only in a layer
    ARRAY(Mover) movers;                 // likewise, in place of copies and pieces
    PieceList balls, ellipsoids, meshes; // the pieces that are in `scene`
    RTCScene scene;                      // NULL if there is nothing in it
    Bounds bounds;                       // of `scene`
    double girth; // in a prototype: the radius of a cylinder along Y, through the middle of `bounds`, that holds it all
    const Mesh **forms;         // NULL, or what its one mesh becomes over the shutter, as in Motion
    const Curves **curve_forms; // likewise
    uint32_t segments;
    bool is_layer;                // and no prototype, which may outlive the picture that it is built for
    bool is_hasty;                // built quickly, for few rays
    ARRAY(RTCScene) inner_scenes; // of the pieces that have an `inner`
    Arena arena;
};

// Builds `scene` from the copies or movers and from the pieces that are not swept. False if Embree fails.
bool hierarchy_build(Hierarchy *hierarchy, Tracer *tracer);
// Sets `girth`, once it is built.
void hierarchy_measure_girth(Hierarchy *hierarchy);
// What both its box and its upright cylinder allow, once it has a girth.
Bounds hierarchy_placed_bounds(const Hierarchy *hierarchy, const Placement *placement);
// Leaves it empty.
void hierarchy_release(Hierarchy *hierarchy);

static inline const Piece *hierarchy_piece_of(const Hierarchy *hierarchy, const struct RTCHit *hit) {
    if (hit->geomID >= GEOMETRY_FIRST_MESH)
        return &hierarchy->pieces.items[hierarchy->meshes.items[hit->geomID - GEOMETRY_FIRST_MESH]];
    const PieceList *list = hit->geomID == GEOMETRY_BALLS ? &hierarchy->balls : &hierarchy->ellipsoids;
    return &hierarchy->pieces.items[list->items[hit->primID]];
}
