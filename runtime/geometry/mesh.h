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
typedef struct Mesh {
    size_t point_count, triangle_count;
    Float3 *points;
    Float3 *normals; // by point, or NULL for flat facets
    Float2 *uvs;     // by point, or NULL
    Float3 *colors;  // by point, or NULL
    Float3 *rest;    // by point: where it was before it was deformed, for @pos; or NULL
    Triangle *triangles;
    uint8_t *inner_edges; // by triangle: bit i if the edge from corner i to the next lies inside a facet; or NULL
    Affine *to_own; // of a deformed mesh: from the space of `points` to that of `rest`; or NULL if they are the same
    // Of a deformed mesh, or else NULL: the one whose uvs, colours, rest and perhaps triangles it borrows.
    const struct Mesh *lender;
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
// A new `to_own` for a copy of the mesh whose points have been placed. NULL if the placement flattens.
Affine *mesh_way_back(const Mesh *mesh, const Affine *placement);

static inline const Float3 *mesh_rest(const Mesh *mesh) { return mesh->rest ? mesh->rest : mesh->points; }

// @uv on a mesh that has none: the position as seen from outside along the axis nearest the normal, upright as on a
// box.
static inline Float2 projected_uv(Vec3 normal, Float3 pos) {
    Vec3 size = vec3_abs(normal);
    if (size.y >= size.x && size.y >= size.z) return (Float2){pos.x, normal.y > 0 ? -pos.z : pos.z};
    if (size.z >= size.x) return (Float2){normal.z > 0 ? pos.x : -pos.x, pos.y};
    return (Float2){normal.x > 0 ? -pos.z : pos.z, pos.y};
}
