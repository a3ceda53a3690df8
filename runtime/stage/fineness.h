// How finely a shape that will be bent is cut up. It goes by the frame's own time, so it holds throughout a shutter.
#pragma once

#include "runtime/stage/context.h"

typedef struct {
    Vec3 density;   // cells to a metre along each of the shape's own axes
    bool is_steady; // the shape keeps its size from frame to frame
} Fineness;

// `size` is the shape's extent at the frame's time. Without a `detail`, its longest side gets `cells`.
Fineness fineness_of(const Context *context, const Node *node, Vec3 size, double cells);
// A whole number of at least `cells`. While a size is animated it goes up by doubling, so that it seldom changes.
double fineness_round(const Fineness *fineness, double cells);
