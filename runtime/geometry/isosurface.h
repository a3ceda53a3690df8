// The surface of a field's solid as a mesh, closed where the solid meets its box. It is the same at any thread count.
//
// Every edge has two triangles, which walk it opposite ways. Normals follow the field's gradient, so a point on a sharp
// edge has a copy, at exactly the same place, for each side.
#pragma once

#include "runtime/geometry/mesh.h"
#include "runtime/geometry/probe.h"

// Cuts the probe's box, which must not be flat, into `cells`. `triangles` gets their number. NULL if the probe saw NaN,
// or if that number is above `most_triangles`, when it is only how far the count had got.
Mesh *isosurface_create(Probe *probe, const int cells[3], double most_triangles, double *triangles);
// A copy of `mesh`, which is the surface of `from`, with its points carried to the surface of `to`: the same field a
// moment earlier or later. For motion blur, which needs the same triangles.
Mesh *isosurface_follow(const Mesh *mesh, Probe *from, Probe *to);
