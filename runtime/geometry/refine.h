// Cuts a mesh's triangles smaller without changing its shape, and without cracks.
#pragma once

#include "runtime/geometry/mesh.h"

// Measures edges: e is too long if e · (x e.x + y e.y + z e.z) is over 1.
typedef struct {
    Vec3 x, y, z;
} Gauge;

// Passes no edge that is longer than `longest` once it is placed. It is rounded, so that placements that differ by a
// rigid motion give the same bits.
Gauge gauge_of(const Affine *placement, double longest);
// How many triangles mesh_refine would give. Quickly gives up, with a figure above `most`, if that is more.
double mesh_refined_triangles(const Mesh *mesh, const Gauge *gauge, double most);
// A new mesh in which no edge is too long. If any had to be cut, each triangle is a facet of its own.
Mesh *mesh_refine(const Mesh *mesh, const Gauge *gauge);
