// Motions from markers. Both functions need a frame in which some marker is seen, and may change the markers' points.
#pragma once

#include "runtime/rig/markers.h"
#include "runtime/rig/movement.h"

// What a marker is fixed to.
typedef struct {
    int joint;
    bool is_offset; // it lies somewhere near the joint, to be found from the take, and not at its centre
} Tie;

// A pose for every frame, one after another, for free(). There is a tie for each marker. If the markers and the
// skeleton differ in size by a factor of more than 3, the poses are in the skeleton's units.
Trs *fit_poses(Markers *markers, const Skeleton *skeleton, const Tie *ties);

// A motion with a skeleton of its own: a joint at each marker, and bones between the pairs that best keep their
// distance. Every marker must be seen at some time.
Movement *fit_inferred(Markers *markers);
