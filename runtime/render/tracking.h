// Unbiased estimates of what volumes do to one ray. Each depends only on the segment and on `u`, a point of the unit
// square that decides the first steps and seeds the rest.
#pragma once

#include "runtime/render/passage.h"

// Where light is absorbed or scattered.
typedef struct {
    float distance;
    Float3 albedo;
    float anisotropy;
} Collision;

// Draws the first collision, with a density of the extinction times the transmittance. False if the ray gets through.
bool track_collision(const Medium *medium, const Segment *segment, Float2 u, Collision *collision);
// The share of light that gets through.
float track_transmittance(const Medium *medium, const Segment *segment, Float2 u);
// The light emitted along the segment, with nothing absorbed, from samples about `stride` voxels apart. Over a segment
// that ends at its collision, the mean is the emission that reaches the origin. `jitter` is uniform in [0, 1).
Float3 track_emission(const Medium *medium, const Segment *segment, float stride, float jitter);
