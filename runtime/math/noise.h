// Gradient noise on a unit lattice, in doubles and in floats that vectorise. It is 0 at lattice points, and NaN where a
// coordinate is not finite.
//
//   double gradient_noise(const double *point, int dimensions, float seed)   in -1..1, with a deviation near 0.27
//   double perlin_noise(const double point[3])                               the values of Ken Perlin's 2002 reference
//
// lane_gradient_noise and lane_perlin_noise are the same on floats.
#pragma once

#include "runtime/math/random.h"

enum { MAX_NOISE_DIMENSIONS = 4 };

extern const int32_t perlin_permutation[256];

// One axis's share of the hash of a cell's corner, on side 0 or 1. It is mixed here, twice an axis, so that each of the
// many corners needs only one multiplication more.
LANE_FUNCTION uint32_t noise_axis_hash(uint32_t cell, uint32_t side, int axis, uint32_t seed) {
    const uint32_t strides[MAX_NOISE_DIMENSIONS] = {0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du, 0x27d4eb2fu};
    uint32_t hash = cell * strides[axis] + (side * strides[axis] + seed);
    hash = (hash ^ (hash >> 16)) * 0x7feb352du;
    return hash ^ (hash >> 15);
}

#define Real double
#define F(name) name
#include "runtime/math/noise.inc"
#undef Real
#undef F

#define Real float
#define F(name) lane_##name
#include "runtime/math/noise.inc"
#undef Real
#undef F
