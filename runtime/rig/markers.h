// A take of motion capture: named points at equal steps of time, in metres and in the file's own axes.
#pragma once

#include "lang/base/map.h"
#include "runtime/math/vec.h"

#include <stddef.h>

// Owns its arrays. A zeroed Markers is empty.
typedef struct {
    size_t count, frame_count;
    double rate;    // frames a second
    char **names;   // all different
    Float3 *points; // by frame, then by marker; x is NaN in a gap
    Map taken;      // the hashes of the names
} Markers;

void markers_free(Markers *markers);
// Adds a marker before there are any frames. Takes the name, and numbers it if it is empty or not the first of its
// kind.
void markers_add(Markers *markers, char *name);

#define MARKER_GAP ((Float3){NAN, 0, 0})

static inline Float3 *marker_at(const Markers *markers, size_t frame, size_t marker) {
    return &markers->points[frame * markers->count + marker];
}

static inline bool marker_is_seen(const Markers *markers, size_t frame, size_t marker) {
    return !isnan(marker_at(markers, frame, marker)->x);
}

// Writes a marker's place in every frame. A gap is bridged by a curve that carries on the motion at both of its ends,
// and before its first sight and after its last a marker holds. False if it is never seen.
bool marker_bridge(const Markers *markers, size_t marker, Float3 *path);
// The first of the frames in which the most markers are seen.
size_t markers_fullest_frame(const Markers *markers);
// Takes out as much jitter as the take turns out to have, and leaves the gaps. Gives its size along one axis.
double markers_denoise(Markers *markers);
