// glTF's materials, and the images that they use.
#pragma once

#include "runtime/io/gltf_json.h"

// Adds them to the model under the file's own indexes. A mesh has one set of uvs, so each material settles on one:
// `uv_sets`, which has an item for each material, is given its number.
bool gltf_read_materials(Gltf *gltf, size_t *uv_sets);
