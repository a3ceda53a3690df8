// Catmull-Clark subdivision.
#pragma once

#include "runtime/geometry/mesh.h"

// How many triangles mesh_subdivide would give, for checking against a limit first.
double mesh_subdivided_triangles(const Mesh *cage, int levels);
// A new smooth-shaded mesh, from the cage's facets, with its uvs, colours and rest positions carried along.
// `levels` is at least 1.
Mesh *mesh_subdivide(const Mesh *cage, int levels);
