// Triangle meshes. A triangle's outside follows the right-hand rule.
#pragma once

#include "runtime/math/affine.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t corners[3];
} Triangle;

// In Mesh.inner_edges, beside the three edge bits: the triangle is part of the same facet as the one before it.
enum { SAME_FACET = 8 };

// Owns its arrays. `points` has a spare item at its end, because Embree reads 16 bytes at a time.
typedef struct {
    size_t point_count, triangle_count;
    Float3 *points;
    Float3 *normals; // by point, or NULL for flat facets
    Float2 *uvs;     // by point, or NULL
    Float3 *colors;  // by point, or NULL
    Float3 *rest;    // by point: where it was before it was deformed, for @pos; or NULL
    Triangle *triangles;
    uint8_t *inner_edges; // by triangle: bit i if the edge from corner i to the next lies inside a facet; or NULL
} Mesh;

// Polygons as a list: face i has the next sizes[i] of `corners`, which are indexes of points.
typedef struct {
    const uint32_t *sizes, *corners;
    size_t count;
} Faces;

// With zeroed points and triangles, and no other array.
Mesh *mesh_create(size_t point_count, size_t triangle_count);
// Copies the points and triangulates the faces, concave ones too. Faces have three or more valid corners.
Mesh *mesh_from_faces(const Float3 *points, size_t point_count, Faces faces);
void mesh_destroy(Mesh *mesh);
// Sets `normals` to the angle-weighted mean of the triangles at each point.
void mesh_smooth(Mesh *mesh);
// Whether one mesh can be blended into the other: both have normals or neither has, and they have the same facets,
// however those are cut into triangles.
bool mesh_same_topology(const Mesh *a, const Mesh *b);
