// How a cloth hangs together at rest: its welded points, and the threads, hinges and tethers between them.
#pragma once

#include "lang/base/array.h"
#include "runtime/geometry/mesh.h"

typedef struct {
    uint32_t ends[2];
    float length;
    bool is_bias; // the diagonal of a rectangle, along which a weave gives
} Strand;

// Two triangles on an edge. The weighted sum of the points is as long as the angle between them, if that is small.
typedef struct {
    uint32_t points[4];
    double weights[4]; // their sum is 0
    float rest;        // the sum's length at rest; exactly 0 where it is flat
    float shape;       // the edge's length squared, over the triangles' area
} Hinge;

// No point can be further from a pin than the way to it through the cloth.
typedef struct {
    uint32_t point, pin;
    double length;
} Tether;

typedef ARRAY(Tether) Tethers;

// Neighbours in `strands` and `hinges` seldom share a point, so the processor can work on several at once.
typedef struct {
    size_t mesh_point_count, point_count;
    uint32_t *welded; // by the mesh's point
    Vec3 *rest;
    double *areas; // by point; 0 for one that is in no triangle
    ARRAY(Triangle) triangles;
    ARRAY(Strand) strands;
    ARRAY(Hinge) hinges;
    double spacing; // the mean length of a strand
    double extent;  // the diagonal of its box
} Fabric;

// Triangles with no area are left out.
Fabric fabric_create(const Mesh *mesh);
void fabric_destroy(Fabric *fabric);
// Replaces `tethers` with one for each free point that has a way to a pin. `is_pinned` is by welded point.
void fabric_tether(const Fabric *fabric, const bool *is_pinned, Tethers *tethers);
