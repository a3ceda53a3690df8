// Meshes that joints carry, as solids.
#pragma once

#include "runtime/rig/skin.h"
#include "runtime/stage/walk.h"

// All that a skinned copy of a mesh depends on. Borrowed; the rest is as for skin_mesh.
typedef struct {
    const Weights *weights;
    uint64_t weights_digest; // the same only for the same weights
    Affine to_rig;
    const Affine *carries;
    size_t joint_count;
    Skinning skinning;
} Binding;

// The posed copy of a solid that is a mesh, in the rig's space. It keeps `rest` alive, and `source` as solid_add does.
Solid *skinned_solid(const Context *context, Solid *rest, const Binding *binding, const Node *source);
// The contents of a Rig, whose context is given: what rides on its joints, then its skin.
void walk_rig(const Context *context, const Node *node, Visitor *visitor);
