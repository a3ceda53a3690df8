// Random numbers as a pure hash of their keys. Scenes depend on these exact values, so they must never change.
#pragma once

#include "runtime/math/lanes.h"

enum { MAX_RANDOM_KEYS = 4 };

// A permutation in which every bit of the result depends on every bit of x. The constants are Chris Wellons's.
LANE_FUNCTION uint32_t random_scramble(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x7feb352du;
    x = (x ^ (x >> 15)) * 0x846ca68bu;
    return x ^ (x >> 16);
}

// A key's bits. All NaNs are one key; so are both zeros and the denormals, which some threads flush.
LANE_FUNCTION uint32_t random_key_bits(float key) {
    uint32_t bits = fabsf(key) < FLT_MIN ? 0 : float_bits(key);
    return key == key ? bits : 0x7fc00000u;
}

// A multiple of 2^-24 in [0, 1). Each seed, stream and count of keys gives an independent set of numbers.
LANE_FUNCTION float random_unit(const float *keys, int count, float seed, uint32_t stream) {
    // With one word of state, another seed would give the same numbers at other keys.
    uint32_t chain = random_scramble(random_key_bits(seed) + 0x9e3779b9u);
    uint32_t total = random_scramble(stream * MAX_RANDOM_KEYS + (uint32_t)count) ^ chain;
    UNROLLED_FOR(int i = 0; i < count; i++) {
        chain = random_scramble(chain ^ random_key_bits(keys[i]));
        total = random_scramble(total + chain);
    }
    return (float)(int32_t)(total >> 8) * 0x1p-24f;
}
