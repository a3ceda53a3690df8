// A model as plain meshes in its own space: morphed, skinned and placed, with each instance a copy. Clips are ignored.
#pragma once

#include "runtime/io/model.h"

// The mesh is borrowed for the call, and its triangles face outwards under a mirror too.
typedef void FlatVisit(void *state, const ModelNode *node, const ModelPart *part, const Mesh *mesh);

typedef struct {
    size_t points, triangles;
    bool has_normals, has_uvs; // any of the meshes
} FlatSize;

// Parts that are scaled to a point, which is how a model hides them, are left out of both.
FlatSize model_flat_size(const Model *model);
// False with errno set to ERANGE if a point does not fit a float.
bool model_flatten(const Model *model, FlatVisit *visit, void *state);

// Zero for a triangle with no area.
static inline Float3 facet_normal(const Mesh *mesh, size_t triangle) {
    const uint32_t *corners = mesh->triangles[triangle].corners;
    Vec3 a = to_vec3(mesh->points[corners[0]]), b = to_vec3(mesh->points[corners[1]]),
         c = to_vec3(mesh->points[corners[2]]);
    return to_float3(vec3_normalize(vec3_cross(vec3_sub(b, a), vec3_sub(c, a))));
}
