// A script's params and signals as the preview's JSON (see preview.h), and the page's values as code.
#pragma once

#include "runtime/vm/vm.h"

#include <jansson.h>

// Of a script that has run, and of its imports: the "name", "kind", "value" and "code" of each.
json_t *preview_params(Vm *vm);
// An object with their names as keys, even if the script failed. NULL if it did not compile.
json_t *preview_param_names(const Vm *vm);
// "times" and "curves", from 0 to `duration` seconds. A signal that fails is left out, and may leave an error.
json_t *preview_curves(Vm *vm, double duration);
// Adds a literal, and never any other code. False if the value is not of that kind.
bool preview_literal(const char *kind, const json_t *value, Text *out);
