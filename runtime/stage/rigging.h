// Shapes as they are before skins and morphs move them, for a reader that will do the moving itself.
#pragma once

#include "runtime/io/model.h"
#include "runtime/stage/walk.h"

// The shape that a weight of 1 gives: a mesh with the same points as the base's.
typedef struct {
    Placed placed;
    double weight;
    const char *name; // or NULL
} MorphTarget;

// All is borrowed for the call.
typedef struct {
    Placed base;
    int joint; // whose space the base is placed in, or NO_JOINT for the node's own
    const MorphTarget *targets;
    size_t target_count;
    const Weights *weights; // of `bones`, or NULL if there is no skin
    const ModelBone *bones; // each one's `node` is a joint
    size_t bone_count;
    Skinning skinning;
} Rigged;

typedef void RiggedVisit(void *state, const Context *context, const Rigged *rigged);

// `context` is the node's own, and errors go to its pass.
void rig_visit_skin(const Context *context, const Node *rig, RiggedVisit *visit, void *state);
// Its joints are the file's nodes.
void posed_model_visit_parts(const Context *context, const Node *node, RiggedVisit *visit, void *state);
// False, with nothing visited, unless all of its shapes are meshes.
bool morph_visit_shapes(const Context *context, const Node *node, RiggedVisit *visit, void *state);
