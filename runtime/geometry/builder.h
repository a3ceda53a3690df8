// Builds a mesh with normals and uvs a point and a facet at a time. A zeroed MeshBuilder is empty.
#pragma once

#include "lang/base/array.h"
#include "runtime/geometry/mesh.h"

typedef struct {
    ARRAY(Float3) points, normals;
    ARRAY(Float2) uvs;
    ARRAY(Triangle) triangles;
    ARRAY(uint8_t) inner_edges;
} MeshBuilder;

// The index that the next point will have.
static inline uint32_t builder_next(const MeshBuilder *builder) { return (uint32_t)builder->points.count; }

// Stores -0 as 0, so that equal positions have equal bits.
void builder_point(MeshBuilder *builder, Vec3 position, Vec3 normal, double u, double v);
// Corners run anticlockwise as seen from outside.
void builder_triangle(MeshBuilder *builder, uint32_t a, uint32_t b, uint32_t c);
// Joins two rows of `count` + 1 points by quads. Seen from outside the rows run to the right.
void builder_strip(MeshBuilder *builder, uint32_t lower, uint32_t upper, uint32_t count);
// Hands its arrays to a mesh, and is left empty.
Mesh *builder_finish(MeshBuilder *builder);

// Writes a convex quadrilateral's two triangles and their Mesh.inner_edges, as polygon_triangulate would.
static inline void quad_triangulate(const uint32_t corners[4], Triangle triangles[2], uint8_t inner_edges[2]) {
    enum { SECOND_EDGE = 2 };
    triangles[0] = (Triangle){{corners[1], corners[2], corners[0]}};
    triangles[1] = (Triangle){{corners[3], corners[0], corners[2]}};
    inner_edges[0] = SECOND_EDGE;
    inner_edges[1] = SECOND_EDGE | SAME_FACET;
}
