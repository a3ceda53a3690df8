// Where a formula's keyframes are.
#pragma once

#include "lang/base/array.h"
#include "runtime/signal/scalar.h"

typedef ARRAY(double) KeyTimes;

// The times, rising and each once, of the keys of the curves in the scalars that run on the film's own clock.
// For array_free.
KeyTimes key_times(Graph *graph, const Scalar *scalars, size_t count);
