// Lays a script out in the one style. Only the space between tokens changes: see "Formatter" in docs/editors.md.
#pragma once

#include "lang/base/diag.h"
#include "lang/base/limits.h"

// Adds the formatted source to `out`, with \n line ends. False, with the reasons in `diags` and `out` as it was, if the
// source has a syntax error. The result is read back first, and refused unless it has the source's tokens.
bool format_source(const Source *source, const Limits *limits, Diags *diags, Text *out);
