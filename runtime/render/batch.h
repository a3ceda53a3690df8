// Batches: the renderer's stages each work on up to BATCH paths at once, held as a column of floats for each quantity.
//
// A stage is a VECTORISED function with FOR_LANES loops in it. The body of such a loop is ordinary scalar C that calls
// only LANE_FUNCTIONs and chooses with `? :` between values that are both computed, so the compiler turns it into
// vector code. It also runs on a few stale lanes past the count, whose results mean nothing.
#pragma once

#include "runtime/math/lanes.h"
#include "runtime/signal/tape.h"

enum {
    BATCH = TAPE_BATCH,
    LANES = BATCH + TAPE_PADDING, // a tape that starts in the middle of a column runs past its end
};

#if defined(SANITISED)
#define INDEPENDENT_LANES
#elif defined(__clang__)
#define INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

LANE_FUNCTION size_t padded(size_t count) { return (count + TAPE_PADDING - 1) & ~(size_t)(TAPE_PADDING - 1); }

static inline size_t next_batch(size_t left) { return left < BATCH ? left : BATCH; }

#define FOR_LANES(i, count) INDEPENDENT_LANES for (size_t i = 0, i##_end = padded(count); i < i##_end; i++)

typedef struct {
    _Alignas(64) float at[LANES];
} Floats;

typedef struct {
    _Alignas(64) uint32_t at[LANES];
} Words;

typedef struct {
    Floats x, y;
} Float2s;

typedef struct {
    Floats x, y, z;
} Float3s;

// The three arrays of a Float3s, as an initialiser.
#define COLUMNS(vectors)                                                                                               \
    { (vectors).x.at, (vectors).y.at, (vectors).z.at }

LANE_FUNCTION Float2 get2(const Float2s *from, size_t i) { return (Float2){from->x.at[i], from->y.at[i]}; }
LANE_FUNCTION Float3 get3(const Float3s *from, size_t i) {
    return (Float3){from->x.at[i], from->y.at[i], from->z.at[i]};
}
LANE_FUNCTION void set2(Float2s *to, size_t i, Float2 v) { to->x.at[i] = v.x, to->y.at[i] = v.y; }
LANE_FUNCTION void set3(Float3s *to, size_t i, Float3 v) { to->x.at[i] = v.x, to->y.at[i] = v.y, to->z.at[i] = v.z; }

// Each gives its second argument if the first is NaN.
LANE_FUNCTION float lesser(float a, float b) { return a < b ? a : b; }
LANE_FUNCTION float greater(float a, float b) { return a > b ? a : b; }

// Unlike `? :`, it reads both values, so neither load hides behind a branch.
LANE_FUNCTION float choose(bool first, float a, float b) { return first ? a : b; }
LANE_FUNCTION float square(float x) { return x * x; }
LANE_FUNCTION float safe_root(float x) { return sqrtf(greater(x, 0)); }
LANE_FUNCTION float saturate(float x) { return lesser(greater(x, 0), 1); }
LANE_FUNCTION float mix(float a, float b, float t) { return a + (b - a) * t; }
// 0 unless the denominator is positive.
LANE_FUNCTION float ratio(float numerator, float denominator) {
    float quotient = numerator / denominator;
    return denominator > 0 ? quotient : 0;
}

LANE_FUNCTION Float3 grey(float value) { return (Float3){value, value, value}; }
LANE_FUNCTION Float3 choose3(bool first, Float3 a, Float3 b) {
    return (Float3){first ? a.x : b.x, first ? a.y : b.y, first ? a.z : b.z};
}
LANE_FUNCTION float largest(Float3 v) { return greater(greater(v.x, v.y), v.z); }
LANE_FUNCTION float average(Float3 v) { return (v.x + v.y + v.z) * (1.0f / 3); }
LANE_FUNCTION float length_squared(Float3 v) { return float3_dot(v, v); }
LANE_FUNCTION float taxicab_length(Float3 v) { return fabsf(v.x) + fabsf(v.y) + fabsf(v.z); }

// Transposes records into columns. Each row is a struct of four or more floats, `row_size` bytes long, and `columns` is
// a struct with a Floats for each of them, in the same order.
void gather_rows(void *columns, const void *const *rows, size_t row_size, size_t count);
// Whether all the pointers are the same. `count` is at least 1.
bool all_same(const void *const *pointers, size_t count);
// Lists the lanes whose value is positive, and returns how many there are.
size_t positive_lanes(const Floats *values, size_t count, uint32_t *lanes);
