// Text to syntax tree.
#pragma once

#include "lang/ast.h"
#include "lang/base/arena.h"
#include "lang/base/limits.h"

// The file as an AST_BODY in `arena`, or NULL with every syntax error that could be told apart in `diags`. The tree
// does not point into the source's text. Applies LIMIT_SOURCE and LIMIT_NESTING.
const Ast *parse(Arena *arena, const Source *source, const Limits *limits, Diags *diags);
// The same for a file that is being written: never NULL. An item with an error becomes an AST_NIL that is nowhere.
const Ast *parse_unfinished(Arena *arena, const Source *source, const Limits *limits, Diags *diags);
// Whether more lines should be read before the text is parsed: a brace is open, or it is sound so far and stops short.
bool parse_wants_more(const char *text, const Limits *limits);
