// Digests of formulas by their structure, which are the same in every run.
#pragma once

#include "lang/base/map.h"
#include "runtime/signal/scalar.h"

// `known` starts empty and remembers the parts that have been met, which must outlive it.
uint64_t scalar_digest(Map *known, Scalar s);
