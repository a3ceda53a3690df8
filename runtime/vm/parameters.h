// What a caller that has no syntax for named arguments needs to know about a function.
#pragma once

#include "runtime/vm/value.h"

// Whether a record that stands last in a call, at `position`, is best read as named arguments and not as one argument.
bool parameters_read_as_names(Value function, size_t position, const Record *record);
