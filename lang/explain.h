// The wording of syntax errors.
#pragma once

#include "lang/base/diag.h"
#include "lang/token.h"

// If the source is not a script at all, records what it is and returns true.
bool explain_foreign_file(const Source *source, Diags *diags);
// Records why the grammar refused `token`, one of the layout's `tokens`.
void explain_refusal(const Source *source, const Tokens *tokens, const Token *token, Diags *diags);
