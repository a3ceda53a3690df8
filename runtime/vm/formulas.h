// Reads the bytecode of an L-system's formulas, to spare rewriting as many calls as it can.
#pragma once

#include "runtime/lsystem/arithmetic.h"
#include "runtime/vm/interpreter.h"

// Translates every formula that is made of numbers, bools, operators, `if`, `rand`, the simple maths functions and
// script functions of the same sort. `closures` has one for each formula. The result is for arithmetic_free.
Arithmetic formulas_translate(const Vm *vm, const Ruleset *ruleset, const List *closures);

// The parameters that a formula may read, by parameter_bit.
uint64_t formula_parameters(Value closure);
