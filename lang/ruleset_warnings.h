// What an L-system may legally say, but seldom means.
#pragma once

#include "lang/base/diag.h"
#include "lang/ruleset.h"

// Warns of stray brackets, of names that were not declared, and of parameter counts that keep a rule from matching.
void ruleset_warn(const Ruleset *ruleset, Diags *diags);
