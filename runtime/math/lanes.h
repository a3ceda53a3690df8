// Maths on floats with no branch, call or table, so that a loop over it vectorises. Each function has the special cases
// of its namesake in C, is good to a few units in the last place, and gives the same bits on every instruction set.
#pragma once

#include "runtime/math/vec.h"

#include <float.h>
#include <stdint.h>
#include <string.h>

// A loop vectorises only if everything that it calls is inlined, however long.
#define LANE_FUNCTION static inline __attribute__((always_inline))

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITISED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITISED
#endif
#endif

// Compiles a static function once for each instruction set, for the loader to choose among. Clang 14 exports a symbol
// for it, so its name must be unique in the program.
#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(SANITISED)
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

// A loop of at most 16 turns, whose count is a constant after inlining. Only a loop with no other in it vectorises.
#ifdef __clang__
// clang unrolls it unasked, and would act on a pragma before inlining, when the count is unknown.
#define UNROLLED_FOR for
#else
#define UNROLLED_FOR _Pragma("GCC unroll 16") for
#endif

// Adding one of these pushes the fraction out of a small number, and leaves the nearest integer in the low bits.
#define FLOAT_ROUNDER 0x1.8p23f
#define DOUBLE_ROUNDER 0x1.8p52

LANE_FUNCTION uint32_t float_bits(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

LANE_FUNCTION float float_from_bits(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

LANE_FUNCTION float lane_fabs(float x) { return fabsf(x); }
LANE_FUNCTION float lane_sqrt(float x) { return sqrtf(x); }

LANE_FUNCTION float lane_floor(float x) {
#if defined(__x86_64__) && !defined(__SSE4_1__)
    float nearest = copysignf((fabsf(x) + 0x1p23f) - 0x1p23f, x);
    float below = nearest - (nearest > x ? 1.0f : 0.0f);
    return fabsf(x) < 0x1p23f ? below : x;
#else
    return floorf(x);
#endif
}

LANE_FUNCTION float lane_ceil(float x) { return -lane_floor(-x); }

LANE_FUNCTION float lane_round(float x) {
    float whole = lane_floor(fabsf(x));
    return copysignf(whole + (fabsf(x) - whole >= 0.5f ? 1.0f : 0.0f), x);
}

// The remainder with the divisor's sign; exact while the quotient is below 2^29.
LANE_FUNCTION float lane_floored_mod(float a, float b) {
    double quotient = ((double)a / b + DOUBLE_ROUNDER) - DOUBLE_ROUNDER;
    float rest = (float)(a - quotient * b);
    rest = fabsf(a) < fabsf(b) ? a : rest;
    rest = fabsf(rest) > fabsf(b) ? 0 : rest;
    return rest + (rest * copysignf(1, b) < 0 ? b : 0.0f);
}

// An angle as whole quarter turns and a rest within an eighth of a turn.
typedef struct {
    uint32_t quarters;
    float rest;
} ReducedAngle;

// In doubles, which keeps every bit of the rest up to angles of about 1e8.
LANE_FUNCTION ReducedAngle lane_reduce_angle(float x) {
    double quarters = x * (2 / PI), shifted = quarters + DOUBLE_ROUNDER;
    float rest = (float)((quarters - (shifted - DOUBLE_ROUNDER)) * (PI / 2));
    uint64_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    return (ReducedAngle){(uint32_t)bits, fabsf(x) < 1e15f ? rest : x * 0};
}

// The sine of an angle and `more` quarter turns, by Taylor series.
LANE_FUNCTION float lane_reduced_sin(ReducedAngle angle, uint32_t more) {
    uint32_t quarters = angle.quarters + more;
    float r = angle.rest, s = r * r;
    float sine = r * (1 + s * (-1.0f / 6 + s * (1.0f / 120 + s * (-1.0f / 5040 + s * (1.0f / 362880)))));
    float cosine = 1 + s * (-0.5f + s * (1.0f / 24 + s * (-1.0f / 720 + s * (1.0f / 40320))));
    return float_from_bits(float_bits(quarters & 1 ? cosine : sine) ^ ((quarters & 2) << 30));
}

LANE_FUNCTION float lane_sin(float x) { return lane_reduced_sin(lane_reduce_angle(x), 0); }
LANE_FUNCTION float lane_cos(float x) { return lane_reduced_sin(lane_reduce_angle(x), 1); }
LANE_FUNCTION float lane_tan(float x) { return lane_sin(x) / lane_cos(x); }

LANE_FUNCTION float lane_atan2(float y, float x) {
    bool is_steep = fabsf(y) > fabsf(x);
    float low = is_steep ? fabsf(x) : fabsf(y), high = is_steep ? fabsf(y) : fabsf(x);
    float slope = low / high;
    slope = low == high ? (low == 0 ? 0.0f : 1.0f) : slope;
    // Above tan(pi / 8) the angle is measured from the diagonal, where the series converges fast.
    bool is_near_diagonal = slope > 0.41421356f;
    float t = is_near_diagonal ? (slope - 1) / (slope + 1) : slope, s = t * t;
    float tail = 1.0f / 9 + s * (-1.0f / 11 + s * (1.0f / 13 + s * (-1.0f / 15)));
    float angle = t + t * s * (-1.0f / 3 + s * (1.0f / 5 + s * (-1.0f / 7 + s * tail)));
    angle += is_near_diagonal ? PI_F / 4 : 0.0f;
    angle = is_steep ? PI_F / 2 - angle : angle;
    return copysignf(copysignf(1, x) < 0 ? PI_F - angle : angle, y);
}

LANE_FUNCTION float lane_asin(float x) { return lane_atan2(x, sqrtf((1 - x) * (1 + x))); }
LANE_FUNCTION float lane_acos(float x) { return lane_atan2(sqrtf((1 - x) * (1 + x)), x); }

// e^(x + correction), for a correction too small to show in x.
LANE_FUNCTION float lane_corrected_exp(float x, float correction) {
    const float beyond_range = 110, ln2_head = 0x1.62ep-1f, ln2_tail = (float)(M_LN2 - 0x1.62ep-1);
    correction = fabsf(x) < beyond_range ? correction : 0;
    x = fabsf(x) > beyond_range ? copysignf(beyond_range, x) : x;
    float shifted = x * (float)M_LOG2E + FLOAT_ROUNDER, doublings = shifted - FLOAT_ROUNDER;
    float r = (x - doublings * ln2_head) - doublings * ln2_tail + correction;
    float tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    float series = 1 + (r + r * r * (0.5f + r * (1.0f / 6 + r * tail)));
    // The power of two comes in two factors, since one alone could overflow where the result does not.
    uint32_t exponents = float_bits(shifted) - float_bits(FLOAT_ROUNDER) + 2 * 127, first = exponents / 2;
    return series * float_from_bits(first << 23) * float_from_bits((exponents - first) << 23);
}

LANE_FUNCTION float lane_exp(float x) { return lane_corrected_exp(x, 0); }

// A number as fraction * 2^exponent, with the fraction within a factor of sqrt(2) of 1. Where the number has no finite
// logarithm, the exponent is that logarithm.
typedef struct {
    float fraction, exponent;
} SplitFloat;

LANE_FUNCTION SplitFloat lane_split(float x) {
    uint32_t least = float_bits((float)M_SQRT1_2);
    uint32_t bits = float_bits(x * (x < FLT_MIN ? 0x1p24f : 1.0f)) + (float_bits(1) - least);
    float exponent = (float)(int32_t)(bits >> 23) - (x < FLT_MIN ? 127.0f + 24 : 127.0f);
    exponent = x < INFINITY ? exponent : x;
    exponent = x == 0 ? -INFINITY : exponent;
    return (SplitFloat){float_from_bits((bits & 0x7fffff) + least), x < 0 ? NAN : exponent};
}

// By the series of log((1 + t) / (1 - t)).
LANE_FUNCTION float lane_log(float x) {
    SplitFloat split = lane_split(x);
    float t = (split.fraction - 1) / (split.fraction + 1), s = t * t;
    float series = 2 * t + t * s * (2.0f / 3 + s * (2.0f / 5 + s * (2.0f / 7 + s * (2.0f / 9))));
    return split.exponent * (float)M_LN2 + series;
}

LANE_FUNCTION float lane_pow(float x, float y) {
    // The logarithm is in doubles, because y magnifies its error.
    SplitFloat split = lane_split(fabsf(x));
    double t = (split.fraction - 1.0) / (split.fraction + 1.0), s = t * t;
    double series = t * (2 + s * (2.0 / 3 + s * (2.0 / 5 + s * (2.0 / 7 + s * (2.0 / 9 + s * (2.0 / 11))))));
    double exponent = y * (split.exponent * M_LN2 + series);
    float size = lane_corrected_exp((float)exponent, (float)(exponent - (float)exponent));
    size = fabsf(x) == 1 ? (y == y ? 1.0f : y) : size;

    float whole_power = lane_floor(y / 2) * 2 == y ? size : copysignf(size, x);
    float fractional_power = ((x < 0) & (x > -INFINITY)) ? NAN : size;
    float power = lane_floor(y) == y ? whole_power : fractional_power;
    return ((y == 0) | (x == 1)) ? 1 : power;
}
