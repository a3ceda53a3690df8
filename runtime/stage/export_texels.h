// Which point of a mesh each texel of a square texture shows.
#pragma once

#include "runtime/geometry/mesh.h"

typedef struct {
    uint32_t triangle;
    float b, c; // the shares of its second and third corners
} Spot;

// For free(): the mesh's uvs, stretched to fill the unit square. NULL if they have no area.
Float2 *uvs_fitted(const Mesh *mesh);
// For free(): a spot for each texel, in rows from the top. One that no triangle covers has that of the nearest that is
// covered. NULL if there is none, or if `must_be_unique` and parts of the surface share texels or have no room.
Spot *texel_spots(const Mesh *mesh, const Float2 *uvs, int size, bool must_be_unique);
