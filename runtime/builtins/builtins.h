// Every built-in function, by group.
#pragma once

#include "runtime/vm/builtin.h"

// In the order of the reference.
extern const BuiltinGroup *const builtin_groups[];
extern const size_t builtin_group_count;

#define GROUP(name) extern const BuiltinGroup name##_builtins;
#include "runtime/builtins/groups.def"
#undef GROUP
