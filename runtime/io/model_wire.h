// The outcome of a reading as bytes, to pass between two processes of the same program.
#pragma once

#include "runtime/io/model.h"

// Adds the model, the problem and the warnings to `bytes`, and changes none of them.
void model_pack(ModelReading *reading, Text *bytes);
// Fills them into a fresh reading. Trusts no count or length, but leaves indexes and numbers for model_read to check.
// False if the bytes are not a whole packed reading.
bool model_unpack(ModelReading *reading, const char *bytes, size_t length);
