// A take of motion capture: named points at equal steps of time, in metres and in the file's own axes.
#pragma once

#include "runtime/math/vec.h"

#include <stddef.h>

// Owns its arrays. A zeroed Markers is empty.
typedef struct {
    size_t count, frame_count;
    double rate;    // frames a second
    char **names;   // all different
    Float3 *points; // by frame, then by marker; x is NaN in a gap
} Markers;

void markers_free(Markers *markers);
