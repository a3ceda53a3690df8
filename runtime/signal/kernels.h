// The vectorised loops that tapes run, built once for each instruction set from kernels.inc.
#pragma once

#include "runtime/math/noise.h"
#include "runtime/signal/tape.h"

// Computes `blocks` times TAPE_PADDING floats. An operand is a row of as many, or where the kernel was chosen for it,
// a single float that is the same for all samples.
typedef void Kernel(size_t blocks, float *restrict out, const float *const *operands, uint32_t detail);

typedef struct {
    Kernel *scalar[SCALAR_OP_COUNT][7];     // by a bit for each single operand; all three never are
    Kernel *random[MAX_RANDOM_KEYS][2];     // by keys less one, and whether the seed is single; detail is the stream
    Kernel *noise[MAX_NOISE_DIMENSIONS][2]; // likewise
    Kernel *perlin, *copy;
    Kernel *fill;            // with a single operand
    Kernel *lookup, *search; // the second operand is the cells, and detail their count
} Kernels;

extern const Kernels kernels_portable, kernels_avx2, kernels_avx512;
