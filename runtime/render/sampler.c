#include "runtime/render/sampler.h"

#include "lang/base/hash.h"
#include "runtime/math/random.h"

uint32_t sampler_key(uint32_t seed, double time, int x, int y) {
    // As a float, so that every way of working out a frame's time gives the same samples.
    uint32_t bits = random_key_bits((float)time);
    return (uint32_t)hash_mix(hash_mix(0, (uint64_t)seed << 32 | bits), (uint64_t)y << 32 | (uint32_t)x);
}

LANE_FUNCTION uint32_t swap_groups(uint32_t x, uint32_t mask, int shift) {
    return (x & mask) << shift | (x >> shift & mask);
}

LANE_FUNCTION uint32_t reverse_bits(uint32_t x) {
    x = swap_groups(swap_groups(swap_groups(x, 0x55555555, 1), 0x33333333, 2), 0x0f0f0f0f, 4);
    return (x << 8 | x >> 24) ^ (((x << 8 | x >> 24) ^ (x >> 8 | x << 24)) & 0xff00ff00);
}

// A random permutation in which each bit depends only on those below it: on reversed bits, an Owen scramble. The
// constants are Vegdahl's.
LANE_FUNCTION uint32_t scramble(uint32_t x, uint32_t seed) {
    x ^= x * 0x3d20adea;
    x = (x + seed) * (seed >> 16 | 1);
    x ^= x * 0x05526c56;
    return x ^ x * 0x53a22864;
}

// The second Sobol dimension with its bits reversed. Its matrix is Pascal's triangle modulo 2, which factors into
// steps.
LANE_FUNCTION uint32_t pascal(uint32_t x) {
    x ^= x >> 1 & 0x55555555;
    x ^= x >> 2 & 0x33333333;
    x ^= x >> 4 & 0x0f0f0f0f;
    x ^= x >> 8 & 0x00ff00ff;
    return x ^ x >> 16;
}

LANE_FUNCTION float to_unit(uint32_t reversed) { return (float)(int32_t)(reverse_bits(reversed) >> 8) * 0x1p-24f; }

VECTORISED static void draw_points(const Sampler *sampler, uint32_t decision, size_t count, Float2s *out) {
    FOR_LANES(i, count) {
        uint32_t seed =
            random_scramble(sampler->key.at[i] + (sampler->depth.at[i] * DECISION_COUNT + decision) * 0x9e3779b9);
        uint32_t x_seed = random_scramble(seed + 1), y_seed = random_scramble(seed + 2);
        uint32_t index = reverse_bits(scramble(reverse_bits(sampler->sample.at[i]), seed));
        set2(out, i, (Float2){to_unit(scramble(index, x_seed)), to_unit(scramble(pascal(index), y_seed))});
    }
}

void sampler_draw(const Sampler *sampler, Decision decision, size_t count, Float2s *out) {
    draw_points(sampler, decision, count, out);
}
