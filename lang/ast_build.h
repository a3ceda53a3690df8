// The constructors that the grammar's actions call. Each allocates in the arena and never returns NULL: after
// recording an error it still makes a node, so that parsing goes on. A token or a child that may be NULL says so.
#pragma once

#include "lang/ast.h"
#include "lang/base/arena.h"
#include "lang/base/limits.h"
#include "lang/token.h"

typedef struct {
    Arena *arena;
    const Source *source;
    const Limits *limits;
    Diags *diags;
    bool is_too_deep; // LIMIT_NESTING has been reported
    Ast *file;        // once the grammar has accepted it
} AstBuilder;

// A node with nothing filled in but its kind and span.
Ast *ast_new(AstBuilder *builder, AstKind kind, Span span);
// An absent name if the token is NULL.
AstName ast_name_of(AstBuilder *builder, const Token *token);
AstList ast_append(AstList list, Ast *node);

// From one token (ast_literal.c).
Ast *ast_bool(AstBuilder *builder, const Token *token);
Ast *ast_number(AstBuilder *builder, const Token *token);
Ast *ast_string(AstBuilder *builder, const Token *token);
Ast *ast_color(AstBuilder *builder, const Token *token);
Ast *ast_name(AstBuilder *builder, const Token *token);
Ast *ast_attribute(AstBuilder *builder, const Token *token);

void ast_file(AstBuilder *builder, AstList items);
// An AST_LIST or an AST_BODY.
Ast *ast_sequence(AstBuilder *builder, AstKind kind, const Token *open, AstList items, const Token *close);
// A vector, or one expression in parentheses.
Ast *ast_parentheses(AstBuilder *builder, const Token *open, AstList items, const Token *close);
// `module` may be NULL.
Ast *ast_node(AstBuilder *builder, Ast *module, const Token *kind, Ast *body);
// An AST_FUNCTION, whose name is NULL, an AST_FN_DEF or an AST_NODE_DEF.
Ast *ast_function(AstBuilder *builder, AstKind kind, const Token *keyword, const Token *name, AstList parameters,
                  Ast *body);
// `otherwise` may be NULL.
Ast *ast_if(AstBuilder *builder, const Token *keyword, Ast *condition, Ast *then, Ast *otherwise);
// `index` may be NULL.
Ast *ast_for(AstBuilder *builder, const Token *keyword, const Token *index, const Token *item, Ast *over, Ast *body);
Ast *ast_keys(AstBuilder *builder, const Token *keyword, AstList options, Ast *body);
Ast *ast_unary(AstBuilder *builder, AstKind kind, const Token *sign, Ast *operand);
Ast *ast_binary(AstBuilder *builder, Ast *left, const Token *sign, Ast *right);
Ast *ast_call(AstBuilder *builder, Ast *left, AstList arguments, const Token *close);
Ast *ast_pipe(AstBuilder *builder, Ast *left, Ast *right);
Ast *ast_index(AstBuilder *builder, Ast *left, Ast *index, const Token *close);
Ast *ast_field(AstBuilder *builder, Ast *left, const Token *name);
// An AST_LET or an AST_PARAM.
Ast *ast_definition(AstBuilder *builder, AstKind kind, const Token *keyword, const Token *name, Ast *value);
// An AST_PARAMETER, whose value may be NULL, or an AST_ARGUMENT, whose name may be.
Ast *ast_binding(AstBuilder *builder, AstKind kind, const Token *name, Ast *value);
// `alias` may be NULL.
Ast *ast_import(AstBuilder *builder, const Token *keyword, const Token *path, const Token *alias);
// `easing` may be NULL.
Ast *ast_property(AstBuilder *builder, Ast *key, Ast *value, Ast *easing);
// A node that is one level of nesting around children of the given depth. Bodies, items and arguments are not levels
// of their own: each stands in a bracket, and the layout has limited those.
Ast *ast_new_level(AstBuilder *builder, AstKind kind, Span span, uint32_t inner_depth);

// L-systems (ast_rules.c).
Ast *ast_lsystem(AstBuilder *builder, const Token *keyword, AstList rules, const Token *close);
// An AST_AXIOM, an AST_IGNORE or an AST_DECLARE.
Ast *ast_directive(AstBuilder *builder, AstKind kind, const Token *keyword, AstList items);
Ast *ast_module(AstBuilder *builder, const Token *name, AstList arguments, const Token *last);
// An AST_RULE as far as its right context.
Ast *ast_pattern(AstBuilder *builder, AstList left, AstList predecessor, AstList right);
// Completes the pattern. `condition` and `weight` may be NULL.
Ast *ast_rule(AstBuilder *builder, Ast *pattern, Ast *condition, const Token *arrow, AstList successor, Ast *weight);
