// What the tests of the renderer share: seeded random numbers, and a comparison that says what failed.
#pragma once

#include "lang/base/hash.h"
#include "lang/base/memory.h"
#include "runtime/render/warp.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static inline float draw_unit(uint64_t *seed) { return (float)((*seed = hash_mix(*seed, 0)) >> 40) * 0x1p-24f; }

static inline Float2 draw_square(uint64_t *seed) {
    float x = draw_unit(seed);
    return (Float2){x, draw_unit(seed)};
}

static inline Float3 draw_direction(uint64_t *seed) { return warp_cone(draw_square(seed), 2); }

// Point `index` of a Fibonacci lattice, for integrals of smooth functions.
static inline Float2 lattice_point(int index, int count) {
    return (Float2){(float)fmod(0.5 + index * 0.6180339887498949, 1), (float)((index + 0.5) / count)};
}

static inline void expect_near(const char *what, double found, double exact, double tolerance) {
    if (!(fabs(found - exact) <= tolerance))
        fail_msg("%s is %.6g, not %.6g within %.2g", what, found, exact, tolerance);
}
