// Products of plain quats and transforms, in doubles. They round just as those of runtime/signal/algebra.h do.
#pragma once

#include "runtime/vm/value.h"

// Writes a * b to a register, for a quat times a quat or a vec3, or a transform times a vec3. False, with nothing
// written, for signals and other types.
bool multiply_plainly(Vm *vm, const Value *a, const Value *b, Value *place);
