#include "runtime/builtins/builtins.h"

#include "lang/base/memory.h"

const BuiltinGroup *const builtin_groups[] = {
#define GROUP(name) &name##_builtins,
#include "runtime/builtins/groups.def"
#undef GROUP
};

const size_t builtin_group_count = COUNT_OF(builtin_groups);
