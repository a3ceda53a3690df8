// Records how the skeleton of a Rig or a Model moves through the world, with its Reach and Aim applied.
#pragma once

#include "runtime/io/bvh_write.h"
#include "runtime/vm/vm.h"

// Takes the first skeleton in the scene that is visible at `start`, or failing that the first, and warns if it had a
// choice. Fills a zeroed take, which the caller frees, with `frames` frames from `start`. False with an error.
bool take_record(Vm *vm, const Node *scene, double start, double fps, int frames, Take *take);
