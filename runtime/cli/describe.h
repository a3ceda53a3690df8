// A value as the prompt shows it: what `print` writes, and whatever else helps someone who is exploring.
#pragma once

#include "runtime/vm/vm.h"

// Adds whole lines to `out`, for a terminal `columns` wide. Long lists, trees, strings and words are cut short. The
// graph of a signal of time runs from 0 to `seconds`, or over a stretch that suits the signal if that is 0.
// Never fails, and leaves no diagnostics.
void describe_value(Vm *vm, Value value, int columns, double seconds, Text *out);
