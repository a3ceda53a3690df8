// Calls a function over and over on its own result, for less than a vm_call each time. For built-ins alone.
#pragma once

#include "runtime/vm/value.h"

// From x = start, `count` times: x = function(x, items[i]), or x = function(x) if `items` is NULL.
bool vm_fold(Vm *vm, Value function, Value start, const List *items, size_t count, Value *result);
