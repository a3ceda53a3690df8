// The automaton that lemon makes from parser.y, fed one token at a time.
#pragma once

#include "lang/ast_build.h"

typedef struct yyParser Grammar;

Grammar *grammar_create(AstBuilder *builder);
// False if the token cannot stand here, or carries a mistake. The item that it is in is then given up, and the next
// token must be one that ends that item, unless this one did. TOKEN_END sets the builder's `file`.
bool grammar_accept(Grammar *grammar, const Token *token);
void grammar_destroy(Grammar *grammar);
