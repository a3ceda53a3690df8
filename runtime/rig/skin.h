// Skinning: a mesh at rest, carried by joints. The results are the same at any thread count.
#pragma once

#include "runtime/geometry/mesh.h"
#include "runtime/rig/skeleton.h"
#include "runtime/system/pool.h"

typedef struct {
    uint32_t joint;
    float weight;
} Influence;

// Which joints carry each point. Owns its arrays.
typedef struct Weights {
    size_t point_count;
    uint32_t *starts;      // point i has the influences from starts[i] up to starts[i + 1]; with none it stays put
    Influence *influences; // a point's are above 0 and sum to 1
} Weights;

typedef enum { SKINNING_LINEAR, SKINNING_DUAL } Skinning;

// From `width` influences for each point. Drops those of no weight, and normalises the rest.
Weights *weights_create(const Influence *influences, size_t point_count, size_t width);
// Weights that follow the surface from the bones inside it. `to_rig` takes the mesh to the skeleton's space.
Weights *weights_automatic(const Mesh *mesh, const Affine *to_rig, const Skeleton *skeleton, Pool *pool);
void weights_destroy(Weights *weights);

// A posed copy, whose lender is `rest`. `to_rig` takes the mesh to the skeleton's space, where the copy is, and
// carries[joint] goes on from there: the joint's place times the inverse of its place at rest.
Mesh *skin_mesh(const Mesh *rest, const Affine *to_rig, const Weights *weights, const Affine *carries,
                size_t joint_count, Skinning skinning, Pool *pool);
