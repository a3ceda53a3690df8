// What volumes do to one ray, worked out in fixed steps with no random numbers, for the Whitted renderer.
#pragma once

#include "runtime/render/tracking.h"

enum { MOST_STOPS = 48 };

// The light that one volume sends back along a ray, less what every volume absorbs on the way.
typedef struct {
    Float3 emission;
    // Points that stand for equal shares of its scattering. Each one's albedo is multiplied by that share.
    Collision stops[MOST_STOPS];
    size_t stop_count;
} March;

// Exact.
float march_transmittance(const Medium *medium, const Segment *segment);
// `volume` is one of the medium's. False if the segment misses it.
bool march_volume(const Medium *medium, const Volume *volume, const Segment *segment, March *march);
