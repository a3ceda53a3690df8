// Formulas of time that any thread can read. Make and destroy a dial on the graph's thread.
#pragma once

#include "runtime/signal/scalar.h"

typedef struct Dial Dial;

// The formulas read nothing but time.
Dial *dial_create(const Scalar *formulas, size_t count);
// Accepts NULL.
void dial_destroy(Dial *dial);
uint64_t dial_digest(const Dial *dial);
// Writes a value for each formula.
void dial_read(Dial *dial, double time, double *values);
