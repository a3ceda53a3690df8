// How finely a shape that will be bent is cut up. It goes by the frame's own time, so it holds throughout a shutter.
#pragma once

#include "runtime/stage/context.h"

// Cells along the longest side without a `detail`, and the fewest along a radius, which keep a thin shape round.
enum { SOLID_CELLS = 64, SHEET_CELLS = 128, LEAST_RADIUS_CELLS = 4 };

typedef struct {
    Vec3 density;   // cells to a metre along each of the shape's own axes
    bool is_steady; // the shape keeps its size from frame to frame
} Fineness;

// `size` is the shape's extent at the frame's time. Without a `detail`, its longest side gets `cells`.
Fineness fineness_of(const Context *context, const Node *node, Vec3 size, double cells);
// A whole number of at least `cells`. While a size is animated it goes up by doubling, so that it seldom changes.
double fineness_round(const Fineness *fineness, double cells);
// One density for all axes, and at least `least`, rounded up in the same way.
double fineness_uniform(const Fineness *fineness, double least);
