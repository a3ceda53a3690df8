// A scene's Film settings.
#pragma once

#include "runtime/render/snapshot.h"
#include "runtime/scene/kinds.h"

// The defaults, changed by each Film in the tree in turn. False with an error if the film has too many frames.
bool film_read(Vm *vm, const Node *scene, Film *film);
// 1 for a still.
int film_frame_count(const Film *film);
