// A mass on a spring that follows formulas of time, as a formula of time itself.
//
// It takes exact steps at a fixed rate, between which its target moves in a straight line, so its value at a time has
// the same bits whatever was asked before, on any thread. It is at rest on its target up to time 0. A late time costs
// no more than an early one, because it forgets what has died away, and with little or no damping what is hours old.
#pragma once

#include "runtime/math/spring.h"
#include "runtime/signal/scalar.h"

enum { FOLLOWER_ROTATION_WIDTH = 4 };

// `target` has 1 to 3 components, or is a quaternion; it reads nothing but time. Returns the length of the longest
// chain of springs that ends in this one, which is how deep its evaluation recurses.
size_t s_follow(Graph *graph, Spring spring, const Scalar *target, int width, Scalar *out);
