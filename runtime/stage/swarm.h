// The simulation of one Particles node: reads its properties for each step, and keeps the engine's state and history.
#pragma once

#include "runtime/stage/lab.h"

// The member's particles after a number of steps with a fraction, as a new cloud in the Physics' space. NULL with an
// error.
Curves *swarm_cloud(Lab *lab, Member *member, double steps);
