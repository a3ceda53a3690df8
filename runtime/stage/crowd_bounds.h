// The tight bounds of a crowd, from the few points of the few copies that reach furthest.
#pragma once

#include "runtime/stage/copies.h"

// Grows boxes[i] to hold the crowd, Volumes included, as views[i] takes it from the space where the walk began.
// False, with nothing done, if the crowd is nested.
bool crowd_extend(const Context *context, const Crowd *crowd, const Affine *views, Bounds *boxes, size_t count);
