// The line of knots that a tube is swept along: its own, with more between them where it curves or will be bent.
#pragma once

#include "runtime/geometry/sweep.h"

typedef struct {
    Sweep sweep;    // of the knots as they were given; neighbours in its plan differ
    bool is_smooth; // follows a centripetal spline through them
    double density; // at least this many knots to a metre
} Tube;

// Drops each knot that repeats the one before in `plan`, from both arrays, and returns how many are left.
size_t tube_drop_repeats(SweepKnot *knots, SweepKnot *plan, size_t count, bool is_closed);
double tube_knot_count(const Tube *tube);
// Writes that many knots for the sweep's `knots` or for its `plan`, whichever `given` is.
void tube_knots(const Tube *tube, const SweepKnot *given, SweepKnot *out);
