// Every built-in function, by group.
#pragma once

#include "runtime/vm/builtin.h"

extern const BuiltinGroup *const builtin_groups[];
extern const size_t builtin_group_count;
