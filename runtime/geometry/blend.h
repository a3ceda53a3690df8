// Blend shapes: the weighted mean of meshes that have one topology.
#pragma once

#include "runtime/geometry/seams.h"

typedef struct {
    const Mesh *mesh;
    const Seams *seams; // of the mesh or its lender; NULL if it has no normals
    Affine placement;   // into the space of the blend
    double weight;      // of any sign; those of a blend add up to 1
} BlendShape;

// Whether the two have the same points and facets, smooth or not.
bool mesh_can_blend(const Mesh *a, const Mesh *b);
// The first shape is the base, and its placement does not mirror. It gives the triangles and the rest positions, and
// says whether there are normals, uvs and colours; it stands in for any shape that lacks them. The normals are those of
// the blended surface. The new mesh borrows nothing, since points that meet in the base may have parted.
Mesh *mesh_blend(Pool *pool, const BlendShape *shapes, size_t count);
