// The Model kind. When one is made, its file becomes an ordinary subtree, which is its first child and is shared by
// every Model of that file: a Group for each of the file's nodes, with its name and its place in the model, around a
// ModelPart for each mesh. So whatever works on nodes works on models.
#pragma once

#include "runtime/stage/solid.h"

// NodeApi.make for KIND_Model. The VM must have a studio.
bool model_node_make(Vm *vm, const NodeBody *body, Value *out);
Solid *model_part_solid(const Context *context, const Node *node);
