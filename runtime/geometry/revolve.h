// Surfaces swept out by turning a profile about Y. u runs anticlockwise from above, starting at the back, so that the
// seam of a texture faces away from +Z.
#pragma once

#include "runtime/geometry/mesh.h"

// Where an arc starts or ends: x is the distance from the axis, y the height, and z is 0.
typedef struct {
    Vec3 point, normal;
    double v;
} ArcEnd;

// A piece of a profile. Walking along it with x to the right and y up, the outside is on the right.
typedef struct {
    ArcEnd from, to;
    double turn, radius; // of a circular arc, which turns left by this many radians; 0 for a straight one
    bool is_cap;         // its uvs are a view along the axis, with the rim touching the unit square
    bool continues;      // it shares its first ring of points with the arc before
} Arc;

// How a profile is cut up. The topology depends on nothing else, so meshes of one plan blend into each other.
typedef struct {
    const Arc *arcs; // a profile with as many arcs as the real one, and ends on the axis in the same places
    size_t count;
    // Cuts the surface into cells no larger than 1 by 1 in the units of these arcs. Otherwise it is only as fine as it
    // must be to look round.
    bool is_even;
    bool is_regular; // though it is even, each ring of an arc has as many points as the widest
} RevolvePlan;

// The fewest that so many arcs have, unless some lie along the axis.
double revolve_least_triangles(size_t arcs, bool is_even);
// Within a few percent, and quick however large.
double revolve_triangles(RevolvePlan plan);
Mesh *mesh_revolve(const Arc *arcs, RevolvePlan plan);
