// A glTF primitive as a triangle mesh.
#pragma once

#include "runtime/io/gltf_json.h"

// How a node holds its mesh while no animation plays.
typedef struct {
    const double *weights; // of the morph targets
    size_t weight_count;
    const Affine *joints; // from the mesh's space to the model's, for each joint of its skin; NULL without one
    size_t joint_count;
} GltfPose;

// How many triangles gltf_read_primitive would give; 0 for points and lines, which get a warning.
size_t gltf_triangle_count(GltfObject primitive);
// For a primitive that has triangles. The mesh has only the vertices that they use, in the file's order, and its uvs
// from the set `uv_set`. NULL after a problem.
Mesh *gltf_read_primitive(GltfObject primitive, size_t uv_set, const GltfPose *pose);
