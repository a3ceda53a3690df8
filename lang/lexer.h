// Text to tokens.
#pragma once

#include "lang/token.h"

// Every token up to the first NUL, with comments and line breaks, so that only spaces lie between them. Never fails:
// what is no token becomes a TOKEN_INVALID with its mistake. Release the result with array_free.
Tokens lex(const Source *source);
