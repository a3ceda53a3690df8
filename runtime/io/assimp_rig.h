// The skins, morph targets and animations of a scene that Assimp has read.
#pragma once

#include "runtime/io/model.h"

#include <assimp/scene.h>

static inline Affine assimp_affine(const struct aiMatrix4x4 *m) {
    return (Affine){{m->a1, m->b1, m->c1}, {m->a2, m->b2, m->c2}, {m->a3, m->b3, m->c3}, {m->a4, m->b4, m->c4}};
}

// Adds them to the model, which has the scene's nodes and parts. `parts` has the part of each mesh, or MODEL_NONE.
bool assimp_read_rig(ModelReading *reading, const struct aiScene *scene, const int *parts);
