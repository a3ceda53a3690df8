// The layer between the lexer and the grammar, which decides where items end.
#pragma once

#include "lang/base/limits.h"
#include "lang/token.h"

// Turns the lexer's tokens into the grammar's. Comments go; a line break, `,` or `;` between items becomes a
// TOKEN_SEPARATOR; other line breaks go. A bracket with no partner is marked as a mistake, and braces come out
// balanced, so that the parser can always find the next item. False, with an error, past LIMIT_NESTING.
bool layout(const Tokens *lexed, const Limits *limits, Diags *diags, Tokens *out);
