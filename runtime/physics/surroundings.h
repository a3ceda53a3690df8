// What every engine is given for a step, besides its own settings. Metres and seconds, in the simulation's space.
#pragma once

#include "runtime/physics/obstacles.h"
#include "runtime/signal/tape.h"
#include "runtime/system/pool.h"

typedef struct {
    double time, seconds; // when the step starts, and how long it is
    Vec3 gravity;
    Vec3 wind;          // a velocity, where there is no tape
    Shader wind_shader; // three outputs, of @pos
    const Obstacles *obstacles;
    Pool *pool; // results must not depend on its size
} Surroundings;
