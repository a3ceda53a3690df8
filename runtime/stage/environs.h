// Makes the Surroundings of a lab's steps for one engine: gravity, wind, the colliders and perhaps the bodies.
#pragma once

#include "runtime/physics/surroundings.h"
#include "runtime/stage/lab.h"

// An obstacle's `owner` is the index of its member.
typedef ARRAY(Obstacle) ObstacleList;

typedef struct Environs Environs;

// Borrows the lab.
Environs *environs_create(Lab *lab, bool has_bodies);
void environs_destroy(Environs *environs);
// From `step` to the next; it lasts until the next call, and depends on no earlier one. NULL with an error.
const Surroundings *environs_at(Environs *environs, size_t step);
