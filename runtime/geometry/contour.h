// Marching cubes: where a field's surface crosses the edges of a grid, and the loops that join the crossings in each
// cube. Every side of a loop is walked the other way by exactly one other loop, so the loops make a closed manifold.
#pragma once

#include "lang/base/array.h"
#include "runtime/geometry/probe.h"

enum { LOOP_MOST_CORNERS = 12 };

typedef struct {
    Float3 point, normal;
    bool is_on_wall; // the solid is cut off here by the box
} Crossing;

// A zeroed Contour is empty.
typedef struct {
    ARRAY(Crossing) crossings;
    ARRAY(uint8_t) sizes;    // by loop
    ARRAY(uint32_t) corners; // crossings, anticlockwise from outside
} Contour;

// Samples the middle of each of the box's cells, and its walls, in slabs on all cores. Gives up, with nothing in the
// contour, if the probe sees NaN or there are more than `most` crossings. Returns how many it had found.
size_t contour_trace(Contour *contour, Probe *probe, const int cells[3], double most);
void contour_free(Contour *contour);
