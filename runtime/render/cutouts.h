// Carries rays on through surfaces that are not wholly opaque. A ray keeps its origin and gets a farther hit, so
// passing through is no bounce, and whatever weighs the ray against a light sample sees one straight line.
#pragma once

#include "runtime/render/points.h"

// One thread's means of casting rays.
typedef struct {
    const Snapshot *snapshot;
    Shaders *shaders;
    Points *points;  // working memory
    uint64_t *rays;  // counts those traced
    const Hit *goal; // a part of the world at which shadow rays have arrived, or NULL
} Caster;

static inline bool hits_same_part(const Hit *a, const Hit *b) {
    return a->layer == b->layer && a->instance == b->instance && a->part == b->part;
}

// For up to BATCH rays that have been traced to `hits`. A ray goes on while the share of light that the surfaces so far
// let through is above its threshold, so one that is uniform in [0, 1) stops it at each surface as often as the opacity
// says. Replaces each hit by the one that stopped the ray, if any did, and gives the share that got as far as that.
void cutouts_pass(Caster caster, const Rays *rays, const float *thresholds, size_t count, Hit *hits, float *shares);
// The share of light that gets along each of up to BATCH rays, which have a reach.
void cutouts_transmittance(Caster caster, const Rays *rays, size_t count, float *shares);
