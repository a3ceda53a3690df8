// Text for a POSIX shell to read.
#pragma once

#include "lang/base/text.h"

// Adds what a shell reads as exactly this one argument, in quotes unless it is plainly harmless.
void shell_quote(Text *out, const char *word);
// The same, after a space.
void shell_add_word(Text *out, const char *word);
