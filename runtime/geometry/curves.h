// Round, tapering lines: each segment is the hull of the balls at two knots, so joints are smooth.
#pragma once

#include "runtime/geometry/mesh.h"

typedef struct {
    float x, y, z, radius;
} Knot;

// What shaders may read of a ball that is a particle.
typedef struct {
    float index, age, life; // the last two in seconds
    Float3 velocity;        // metres a second
} Vitals;

// Without segments, it is a cloud: its knots are loose balls.
// Owns its arrays. On its surface @uv is (the share of a turn around the segment, the distance along it).
typedef struct Curves {
    size_t knot_count, segment_count;
    Knot *knots;
    Float3 *colors;     // by knot, or NULL
    float *distances;   // by knot: metres from the root
    uint32_t *segments; // rising: each is the first of two knots that stand side by side
    Vitals *vitals;     // by ball of a cloud, or NULL
} Curves;

// With zeroed knots, distances and segments, and no colours.
Curves *curves_create(size_t knot_count, size_t segment_count);
// With zeroed knots, and no other array.
Curves *cloud_create(size_t ball_count);
void curves_destroy(Curves *curves);
// Tight, around the balls or around their centres alone.
Bounds curves_bounds(const Curves *curves, const Affine *transform, bool with_width);
// Tubes with smooth normals, uvs and colours, and no edge along them longer than `detail`, unless that is 0.
Mesh *mesh_from_curves(const Curves *curves, double detail);
// How many triangles that gives.
double curves_triangles(const Curves *curves, double detail);
// Whether one can be blended into the other.
bool curves_same_topology(const Curves *a, const Curves *b);

static inline Vec3 knot_centre(Knot knot) { return (Vec3){knot.x, knot.y, knot.z}; }
static inline Knot knot_at(Vec3 centre, double radius) {
    return (Knot){(float)centre.x, (float)centre.y, (float)centre.z, (float)radius};
}

// The unit axes of a segment: Y runs along it, and Z is where the share of a turn is a half. The origin is `from`.
Affine segment_frame(Knot from, Knot to);
