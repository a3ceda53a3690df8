// Defines the Kernels named KERNELS, for whichever instruction set rules.mk gives the including file.
#include "runtime/signal/kernels.h"

// Left alone, clang takes several vectors a turn and finishes short batches one float at a time, and gcc spends as long
// on a light loop's counter as on its work.
#ifdef __clang__
#define HEAVY_LOOP _Pragma("clang loop interleave_count(1)")
#define LIGHT_LOOP HEAVY_LOOP
#else
#define HEAVY_LOOP
#define LIGHT_LOOP _Pragma("GCC unroll 4")
#endif
#define EACH_SAMPLE(i, weight) weight for (size_t i = 0, end = blocks * TAPE_PADDING; i < end; i++)

#define KERNEL(name)                                                                                                   \
    static void name(size_t blocks, float *restrict out, const float *const *operands,                                 \
                     __attribute__((unused)) uint32_t detail)

// Operand k of sample i, where `singles` has a bit for each operand that is a single float.
#define OPERAND(k, singles) operands[k][((singles) >> (k)) & 1 ? 0 : i]

#define SCALAR_KERNEL(name, singles, arity, value)                                                                     \
    KERNEL(run_##name##_##singles) {                                                                                   \
        EACH_SAMPLE(i, LIGHT_LOOP) {                                                                                   \
            float a = OPERAND(0, singles);                                                                             \
            __attribute__((unused)) float b = (arity) > 1 ? OPERAND(1, singles) : 0;                                   \
            __attribute__((unused)) float c = (arity) > 2 ? OPERAND(2, singles) : 0;                                   \
            out[i] = (value);                                                                                          \
        }                                                                                                              \
    }

// Applies VARIANT to each mix of rows and single floats that an operation can meet.
#define UNARY(id, name, value) VARIANT(OP_##id, name, 0, 1, value)
#define BINARY(id, name, value)                                                                                        \
    VARIANT(OP_##id, name, 0, 2, value) VARIANT(OP_##id, name, 1, 2, value) VARIANT(OP_##id, name, 2, 2, value)
#define TERNARY(id, name, value)                                                                                       \
    VARIANT(OP_##id, name, 0, 3, value)                                                                                \
    VARIANT(OP_##id, name, 1, 3, value)                                                                                \
    VARIANT(OP_##id, name, 2, 3, value)                                                                                \
    VARIANT(OP_##id, name, 3, 3, value)                                                                                \
    VARIANT(OP_##id, name, 4, 3, value) VARIANT(OP_##id, name, 5, 3, value) VARIANT(OP_##id, name, 6, 3, value)

#define F(name) lane_##name
#define VARIANT(op, name, singles, arity, value) SCALAR_KERNEL(name, singles, arity, value)
#include "runtime/signal/ops.def"
#undef VARIANT

LANE_FUNCTION void gather_point(const float *const *operands, int count, size_t i, float *point) {
    UNROLLED_FOR(int k = 0; k < count; k++) { point[k] = operands[k][i]; }
}

#define SEEDED_KERNEL(name, count, is_seed_single, value)                                                              \
    KERNEL(run_##name##_##count##_##is_seed_single) {                                                                  \
        EACH_SAMPLE(i, HEAVY_LOOP) {                                                                                   \
            float point[count], seed = operands[count][(is_seed_single) ? 0 : i];                                      \
            gather_point(operands, count, i, point);                                                                   \
            out[i] = (value);                                                                                          \
        }                                                                                                              \
    }
#define SEEDED_KERNELS(count)                                                                                          \
    SEEDED_KERNEL(random, count, 0, random_unit(point, count, seed, detail))                                           \
    SEEDED_KERNEL(random, count, 1, random_unit(point, count, seed, detail))                                           \
    SEEDED_KERNEL(noise, count, 0, lane_gradient_noise(point, count, seed))                                            \
    SEEDED_KERNEL(noise, count, 1, lane_gradient_noise(point, count, seed))

SEEDED_KERNELS(1)
SEEDED_KERNELS(2)
SEEDED_KERNELS(3)
SEEDED_KERNELS(4)

KERNEL(run_perlin) {
    EACH_SAMPLE(i, HEAVY_LOOP) {
        float point[3];
        gather_point(operands, 3, i, point);
        out[i] = lane_perlin_noise(point);
    }
}

KERNEL(run_fill) {
    EACH_SAMPLE(i, LIGHT_LOOP) { out[i] = operands[0][0]; }
}

KERNEL(run_copy) {
    EACH_SAMPLE(i, LIGHT_LOOP) { out[i] = operands[0][i]; }
}

// In two loops, so that the first vectorises even where the second cannot.
KERNEL(run_lookup) {
    const float *indices = operands[0], *cells = operands[1];
    int32_t last = (int32_t)detail - 1, rows[TAPE_BATCH];
    EACH_SAMPLE(i, LIGHT_LOOP) {
        float index = indices[i] > 0 ? indices[i] : 0;
        int32_t row = (int32_t)(index < 0x1p30f ? index : 0x1p30f);
        rows[i] = row < last ? row : last;
    }
    EACH_SAMPLE(i, LIGHT_LOOP) { out[i] = cells[rows[i]]; }
}

// Counts the cells that are not above x, which for a short table beats bisecting.
KERNEL(run_search) {
    const float *x = operands[0], *rising = operands[1];
    EACH_SAMPLE(i, LIGHT_LOOP) { out[i] = 0; }
    for (uint32_t row = 1; row < detail; row++) {
        EACH_SAMPLE(i, LIGHT_LOOP) { out[i] += rising[row] <= x[i] ? 1.0f : 0.0f; }
    }
}

#define VARIANT(op, name, singles, arity, value) [op][singles] = run_##name##_##singles,
#define BY_SEED(name, count)                                                                                           \
    { run_##name##_##count##_0, run_##name##_##count##_1 }

const Kernels KERNELS = {
    .scalar =
        {
#include "runtime/signal/ops.def"
        },
    .random = {BY_SEED(random, 1), BY_SEED(random, 2), BY_SEED(random, 3), BY_SEED(random, 4)},
    .noise = {BY_SEED(noise, 1), BY_SEED(noise, 2), BY_SEED(noise, 3), BY_SEED(noise, 4)},
    .perlin = run_perlin,
    .fill = run_fill,
    .copy = run_copy,
    .lookup = run_lookup,
    .search = run_search,
};
