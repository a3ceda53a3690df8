// Standard error, which may or may not be a terminal.
#pragma once

#include "lang/base/diag.h"

// True if it is a terminal that can redraw a line.
bool terminal_is_live(void);
int terminal_width(void);
// In colour on a live terminal, unless NO_COLOR is set.
void terminal_show(const Diags *diags, const Sources *sources);
