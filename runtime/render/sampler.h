// Random numbers for paths: Owen-scrambled Sobol points, after Burley's "Practical Hash-based Owen Scrambling" (2020).
//
// Each decision of a path draws from the first two Sobol dimensions, shuffled and scrambled by a seed of its own. So
// every aligned run of 2^k samples of a pixel is stratified in each decision, and decisions are independent.
#pragma once

#include "runtime/render/batch.h"

typedef enum {
    DECISION_PIXEL,
    DECISION_LENS,
    DECISION_LOCAL_LIGHT,
    DECISION_SUN,
    DECISION_SKY,
    DECISION_SCATTER,
    DECISION_ROULETTE,
    DECISION_MOMENT,
    DECISION_OPACITY,
    DECISION_COLLISION,
    DECISION_GLOW,
    DECISION_SHADOW,
    DECISION_COUNT,
} Decision;

// Which numbers each lane gets.
typedef struct {
    Words key;    // of the pixel, from sampler_key
    Words sample; // the path's number among the pixel's
    Words depth;  // how often the path has scattered
} Sampler;

#define BELOW_ONE 0x1.fffffep-1f

uint32_t sampler_key(uint32_t seed, double time, int x, int y);
// A point of [0, 1)^2 for each lane.
void sampler_draw(const Sampler *sampler, Decision decision, size_t count, Float2s *out);

// After `u < chance` has chosen between two things, a number in [0, 1) that is uniform again, and still stratified.
LANE_FUNCTION float sample_reuse(float u, float chance) {
    float start = u < chance ? 0 : chance, width = u < chance ? chance : 1 - chance;
    return lesser((u - start) / width, BELOW_ONE);
}

// The power heuristic: the weight of a sample drawn with `density`, which another method finds with density `other`.
// A density of 0 stands for a direction that no other method can find: a mirror's, a point light's or the camera's.
LANE_FUNCTION float sample_weight(float density, float other) { return 1 / (1 + square(ratio(other, density))); }
