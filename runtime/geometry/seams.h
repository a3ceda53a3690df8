// How a mesh hangs together: which points lie at one position, and which triangles shade each point. Worked out once,
// it keeps any moved copy of the mesh closed, and gives it normals.
#pragma once

#include "runtime/geometry/mesh.h"
#include "runtime/system/pool.h"

typedef struct Seams Seams;

// Borrows the mesh. Below, `points` are its points, moved.
Seams *seams_create(Pool *pool, const Mesh *mesh);
void seams_destroy(Seams *seams);

// Puts points that lay at one position at the mean of where they are now.
void seams_close(const Seams *seams, Float3 *points);
// The normals of a mesh that has normals: they turn with the surface, so smooth stays smooth and creases stay.
// `is_mirrored` says that the move has reversed the triangles' winding as seen from outside.
void seams_normals(const Seams *seams, Pool *pool, const Float3 *points, bool is_mirrored, Float3 *normals);
// The step that takes the surface one metre outwards at each point. It is the same for points at one position, and
// longer than 1 at a crease, so that the faces on both sides move the whole metre. `normals` is NULL for flat facets.
void seams_outwards(const Seams *seams, Pool *pool, const Float3 *points, const Float3 *normals, bool is_mirrored,
                    Float3 *steps);
// Roughly which way the unmoved mesh faces at a point; of any length.
Vec3 seams_facing(const Seams *seams, size_t point);
