// `keys(options) { ... }`: a curve through values.
#pragma once

#include "runtime/vm/value.h"

typedef struct {
    Value time, value;
    Value easing; // nil without `via`
    Span time_span, value_span, easing_span;
} Key;

// Checks the options and the keys, and gives a signal, or a plain value when nothing varies.
bool keys_make(Vm *vm, const Field *options, size_t option_count, const Key *keys, size_t key_count, Value *out);
