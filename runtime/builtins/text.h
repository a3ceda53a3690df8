// Values as text, for the built-ins that make or measure it.
#pragma once

#include "runtime/vm/value.h"

// Adds the value as `print` writes it. False, with an error, once `out` is past the limit on a string's length.
bool write_value(Vm *vm, Value value, Text *out);
// Code points in UTF-8.
size_t count_characters(const char *bytes, size_t length);
