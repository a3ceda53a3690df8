// Runs the stages: lexer.re, layout.c, then parser.y, with explain.c to word what the grammar refuses.
#include "lang/parse.h"

#include "lang/explain.h"
#include "lang/grammar.h"
#include "lang/layout.h"
#include "lang/lexer.h"

enum { MOST_ERRORS = 20 };

// The first token, from this one on, that ends the current item.
static const Token *end_of_item(const Token *token) {
    for (size_t depth = 0; token->kind != TOKEN_END; token++) {
        if (depth == 0 && (token->kind == TOKEN_SEPARATOR || token->kind == TOKEN_RBRACE)) break;
        if (token->kind == TOKEN_LBRACE) depth++;
        if (token->kind == TOKEN_RBRACE) depth--;
    }
    return token;
}

static const Ast *parse_tokens(AstBuilder *builder, const Tokens *tokens) {
    Diags *diags = builder->diags;
    size_t earlier_errors = diags->error_count;
    Grammar *grammar = grammar_create(builder);
    for (const Token *token = tokens->items, *next; token <= &array_last(tokens) && !builder->is_too_deep;
         token = next) {
        next = token + 1;
        if (!grammar_accept(grammar, token)) {
            explain_refusal(builder->source, tokens, token, diags);
            const Token *end = end_of_item(token);
            if (end > next) next = end;
        }
        if (diags->error_count - earlier_errors >= MOST_ERRORS) {
            diag_note(diags, (Span){0}, "stopped reading after %d errors", MOST_ERRORS);
            break;
        }
    }
    grammar_destroy(grammar);
    return diags->error_count == earlier_errors ? builder->file : NULL;
}

const Ast *parse(Arena *arena, const Source *source, const Limits *limits, Diags *diags) {
    if (explain_foreign_file(source, diags)) return NULL;
    if (!limit_check(limits, LIMIT_SOURCE, source->length, diags, (Span){source->base, source->base})) return NULL;
    Tokens lexed = lex(source), tokens = {0};
    bool fits = layout(&lexed, limits, diags, &tokens);
    array_free(&lexed);
    AstBuilder builder = {.arena = arena, .source = source, .limits = limits, .diags = diags};
    const Ast *file = fits ? parse_tokens(&builder, &tokens) : NULL;
    array_free(&tokens);
    return file;
}
