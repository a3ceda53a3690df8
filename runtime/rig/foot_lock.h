// Stops feet from sliding while they are on the ground.
#pragma once

#include "runtime/rig/movement.h"

// How many poses lock_feet stores.
double lock_feet_pose_count(const Movement *movement);
// A clip in which each of the joints stays at one point for as long as it is low and slow. `movement` has a skeleton
// and an end, and each joint has two ancestors or more.
Movement *lock_feet(const Movement *movement, const int *joints, size_t count);
