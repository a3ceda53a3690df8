// glTF's animations.
#pragma once

#include "runtime/io/gltf_nodes.h"

// Adds a clip for each to the model, which has its nodes and their morphs already.
bool gltf_read_clips(Gltf *gltf, const GltfTree *tree);
