// Finds the points of a mesh that are repeated along its uv seams and hard edges.
#pragma once

#include "runtime/geometry/mesh.h"

// For each point, the first that lies at its position, give or take rounding. Only points on open edges are matched, so
// closed surfaces that touch stay apart. The caller frees the array.
uint32_t *mesh_weld(const Mesh *mesh);
