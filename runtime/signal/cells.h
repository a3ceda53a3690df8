// Cellular noise on Scalars. It takes its operands as 32-bit floats, and is the same plain or batched.
#pragma once

#include "runtime/math/cells.h"
#include "runtime/signal/scalar.h"

// As runtime/math/cells.h describes them. A formula that does not read `edge` does not pay for it.
typedef struct {
    Scalar near, second, edge, id, centre[MAX_NOISE_DIMENSIONS];
} SCell;

SCell s_cells(Graph *graph, const Scalar *point, int dimensions, Scalar seed, Scalar jitter);
