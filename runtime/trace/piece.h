// A shape at its place in a layer or in a prototype, in the form that rays meet it.
#pragma once

#include "lang/base/arena.h"
#include "runtime/trace/placement.h"
#include "runtime/trace/world.h"

// Added to every clearance, for surfaces such as y = 0 that floats hold exactly.
#define LEAST_CLEARANCE 1e-10

typedef enum {
    PIECE_NOTHING, // scaled away, or out of reach
    PIECE_MESH,
    PIECE_BALL,      // a round sphere, traced in floats
    PIECE_ELLIPSOID, // any other sphere, traced in doubles
    PIECE_PLANE,
    PIECE_CURVES, // only in a prototype, like the next
    PIECE_CLOUD,
} PieceType;

// One triangle of a piece, measured.
typedef struct {
    Float3 corner, edge_u, edge_v;
    Float3 normal;   // unit and outward
    float clearance; // as in Surfaces
    Float2 margin;   // how much rounding can change u and v
    float size;
} Facet;

typedef struct Piece {
    Placement placement;
    const Mesh *mesh;
    union {
        const Float3 *points; // the mesh's, placed
        const Curves *curves; // not placed
    };
    const Facet *facets; // by triangle, where they are kept; or NULL
    union {
        float radius;        // of a ball
        Float3 plane_normal; // unit and outward
        struct Copy *inner;  // takes rays into the space of `curves`; NULL if they are there already
    };
    uint32_t instance, part, look; // in a prototype, only the part
    PieceType type;
    bool is_mirrored;
    bool is_swept; // traced by its layer's Sweep, not by Embree
} Piece;

static inline bool piece_has_knots(const Piece *piece) {
    return piece->type == PIECE_CURVES || piece->type == PIECE_CLOUD;
}

// Whose placed points, if they are not the mesh's own, go in the arena. The caller says whose piece it is.
Piece piece_place(Shape shape, const Affine *transform, Arena *arena);
// Empty for a plane.
Bounds piece_bounds(const Piece *piece);
Facet piece_facet(const Piece *piece, uint32_t triangle);
// Whether floats and Embree can hold what is inside a box.
bool bounds_within_reach(const Bounds *box);
