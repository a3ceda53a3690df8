// Finds the outside functions that a formula is made from.
#pragma once

#include "runtime/signal/wide.h"

// Visits each call of a class in `count` scalars once. What it is given lives as long as they do.
void scalars_visit_calls(const Scalar *scalars, size_t count, const ExternClass *class,
                         void (*visit)(void *context, const Extern *function, const Scalar *arguments), void *context);
