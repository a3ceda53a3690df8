// A syntax tree for text that is still being typed. The real grammar reads it, after the tokens have been mended.
#pragma once

#include "lang/ast.h"
#include "lang/base/arena.h"

// The file as an AST_BODY in `arena`; NULL only if it nests too deeply. What was made up has an empty span, and a
// made-up name is "". Sets `is_damaged` if a name may have been left out.
const Ast *parse_repaired(Arena *arena, const Source *source, bool *is_damaged);
