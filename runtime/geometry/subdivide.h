// Catmull-Clark subdivision. Pure: safe on any thread.
//
// Facets are joined where they share indexes of points. An edge that does not have exactly two facets is a border, and
// becomes a cubic B-spline. A point stays where it is if it is the corner of a single facet, or if borders branch
// there.
#pragma once

#include "runtime/geometry/mesh.h"

// How many triangles mesh_subdivide would give, for checking against a limit first.
double mesh_subdivided_triangles(const Mesh *cage, int levels);
// A new smooth-shaded mesh, from the cage's facets, with its uvs, colours and rest positions carried along.
// `levels` is at least 1. The cage's points keep their indexes, and the topology depends only on the cage's facets, not
// on how they are cut into triangles.
Mesh *mesh_subdivide(const Mesh *cage, int levels);
