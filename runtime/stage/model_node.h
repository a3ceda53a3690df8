// The Model kind. When one is made, its file becomes an ordinary subtree, which is its first child and is shared by
// every Model of that file: a Group for each of the file's nodes, with its name and its place in the model, around a
// ModelPart for each mesh. So whatever works on nodes works on models. A model with a skin, morphs or a pose has
// that subtree inside a PosedModel.
#pragma once

#include "runtime/rig/movement.h"
#include "runtime/stage/solid.h"

// NodeApi.make for KIND_Model. The VM must have a studio.
bool model_node_make(Vm *vm, const NodeBody *body, Value *out);
Solid *model_part_solid(const Context *context, const Node *node);
// What a Model has beside its properties: `skeleton` and `clips`.
bool model_has_field(const String *name);
bool model_field(Vm *vm, const Node *node, const String *name, Value *out);

// Each gives a new reference, or NULL with an error. `clip` is a name, an index, or nil for the first.
Movement *model_load_motion(Vm *vm, const char *path, Span span, Value clip, Span clip_span);
Skeleton *model_load_skeleton(Vm *vm, const char *path, Span span);
