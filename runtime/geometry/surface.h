// Parametric surfaces: a regular grid over the unit square, taken through a formula on all cores.
#pragma once

#include "runtime/geometry/field.h"
#include "runtime/geometry/mesh.h"

typedef struct {
    Shader point;           // from @uv to a position; (u, height, v) faces up
    uint32_t columns, rows; // cells along u and v, at least 1
    bool is_smooth;
} Surface;

// Points are in rows of rising v. Opposite sides that meet, and sides that shrink to a pole, are joined exactly and
// shaded as one. NULL if a point is NaN or infinite, with its place in `bad_uv`.
Mesh *mesh_surface(Pool *pool, const Surface *surface, Float2 *bad_uv);
