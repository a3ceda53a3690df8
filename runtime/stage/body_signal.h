// The place of a simulated body as formulas, which may be evaluated at any time and on any thread.
#pragma once

#include "runtime/signal/algebra.h"
#include "runtime/stage/lab.h"

// The transform of a Body into the Physics' space, when the simulation's time is `clock`. False with an error. A
// simulation that fails later on records its error then, and tells the graph as in reentry.h.
bool body_signal(Lab *lab, const Member *member, Scalar clock, SAffine *transform);
