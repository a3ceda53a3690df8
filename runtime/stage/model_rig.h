// What moves in a model file, ready to be posed: a value that every Model of the file shares.
#pragma once

#include "runtime/io/model.h"
#include "runtime/vm/vm.h"

typedef struct {
    Opaque opaque;
    Model model;        // without its meshes and influences
    Weights **weights;  // by part; NULL for one with no skin
    Skeleton *nodes;    // a joint for each node, under a name that no other has
    Skeleton *skeleton; // only those that are bones or are animated, with what they hang from
    Movement **clips;   // by clip; NULL until it is needed
    uint64_t digest;    // of the file's path
} ModelRig;

// With one reference. Takes what the model owns, but for its meshes, which the caller must then take from the result.
ModelRig *model_rig_create(Vm *vm, Model *source, uint64_t digest);
// Whether a part has a skin or morph targets.
bool model_rig_deforms(const ModelRig *rig);
// The clip that a name or an index stands for, and the first for nil. MODEL_NONE with an error.
int model_rig_find_clip(Vm *vm, const ModelRig *rig, Value clip, Span span);
// Borrowed: what a clip does to the nodes.
Movement *model_rig_clip(ModelRig *rig, int index);
// Checks a record of morph names to weights. False with an error.
bool model_rig_check_morphs(Vm *vm, const ModelRig *rig, Value morphs, Span span);
