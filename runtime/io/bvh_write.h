// Writes Biovision hierarchy files.
#pragma once

#include "runtime/rig/skeleton.h"

#include <stdio.h>

// A skeleton's joints through time, each as a transform into one common space.
typedef struct {
    Skeleton *skeleton;   // with at least one joint
    ARRAY(Affine) places; // by frame, then by joint
    double fps;
} Take;

// The format's rest pose has no rotations and it has no scales, so the file's joints have the axes of the common space
// while at rest. Every joint is where the take has it: one whose bone changes gets position channels. Several roots are
// put under one. False with errno set on failure.
bool write_bvh(const Take *take, FILE *stream);
void take_free(Take *take);
