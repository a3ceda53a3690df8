// Has one skeleton perform the movement of another.
#pragma once

#include "runtime/rig/movement.h"

// `movement` is made for `source`. `map` is NULL, or has for each joint of `target` the joint of `source` that it
// follows, or NO_JOINT to leave the choice open. Two human figures are matched part by part, and the result is in the
// target's axes and on the ground at height 0. Other skeletons are matched by name. NULL if no joint has a match.
Movement *retarget(const Movement *movement, const Skeleton *source, const Skeleton *target, const int *map);
