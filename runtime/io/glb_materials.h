// A model's materials and images, in a GLB.
#pragma once

#include "runtime/io/glb_file.h"

// They keep their indexes.
void glb_add_materials(Glb *glb);
// Whether a mesh in this material, which may be MODEL_NONE, must have uvs.
bool glb_material_needs_uvs(const Glb *glb, int material);
