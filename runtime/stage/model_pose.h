// PosedModel: the subtree of a model file, placed, morphed and skinned for a moment.
#pragma once

#include "runtime/stage/model_rig.h"
#include "runtime/stage/walk.h"

// Whether a Model has any of the properties that pose it.
bool model_is_posed(const Node *model);
// Makes the node that shows `subtree` as the properties of `model` have it. False with an error.
bool posed_model_make(Vm *vm, ModelRig *rig, const Node *model, Node *subtree, Value *out);
// `context` is the node's own.
void walk_posed_model(const Context *context, const Node *node, Visitor *visitor);
