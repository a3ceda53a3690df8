// Bodies as what cloth, particles and smoke run into.
#pragma once

#include "runtime/stage/environs.h"

// Appends the lab's bodies as they go from `step` to the next. Their meshes last as long as the lab. False with an
// error.
bool bodies_obstacles(Lab *lab, size_t step, ObstacleList *list);
