// A glTF primitive as a triangle mesh.
#pragma once

#include "runtime/io/gltf_json.h"

// The joints of a skin, among the model's bones.
typedef struct {
    size_t first, count;
} GltfSkin;

// How many triangles gltf_read_primitive would give; 0 for points and lines, which get a warning.
size_t gltf_triangle_count(GltfObject primitive);
// For a primitive that has triangles. The mesh has only the vertices that they use, in the file's order, and its uvs
// from the set `uv_set`. `skin` may be NULL. The caller owns what the part has been given, after a problem too.
bool gltf_read_primitive(GltfObject primitive, size_t uv_set, const GltfSkin *skin, ModelPart *part);
