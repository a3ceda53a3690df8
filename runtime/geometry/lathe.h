// Turns a line of points into a profile to revolve: smooth where it bends gently, and creased at corners.
#pragma once

#include "runtime/geometry/revolve.h"

typedef struct {
    Vec3 *points; // x from the axis, y up and z = 0
    Vec3 *plan;   // as many, from which creases, poles and the outside are chosen; a separate array
    size_t count;
} Lathe;

// Drops repeated points, closes what all but closes, puts on the axis what is all but there, and reverses the line if
// its outside would face in. False if the plan has points on both sides of the axis.
bool lathe_tidy(Lathe *lathe);
// Writes the count - 1 arcs of a tidy lathe's `points` or `plan`, whichever `given` is, times `scale`. v runs from 0 to
// 1 along the line, upwards on an outer wall.
void lathe_arcs(const Lathe *lathe, const Vec3 *given, double scale, Arc *arcs);
