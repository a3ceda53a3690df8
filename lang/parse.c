// Runs the stages: lexer.re, layout.c, then parser.y, with explain.c to word what the grammar refuses.
#include "lang/parse.h"

#include "lang/explain.h"
#include "lang/grammar.h"
#include "lang/layout.h"
#include "lang/lexer.h"

#include <string.h>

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
    return builder->is_too_deep ? NULL : builder->file;
}

// NULL if the reading did not get to the end.
static const Ast *parse_source(Arena *arena, const Source *source, const Limits *limits, Diags *diags) {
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

const Ast *parse(Arena *arena, const Source *source, const Limits *limits, Diags *diags) {
    size_t earlier_errors = diags->error_count;
    const Ast *file = parse_source(arena, source, limits, diags);
    return diags->error_count == earlier_errors ? file : NULL;
}

const Ast *parse_unfinished(Arena *arena, const Source *source, const Limits *limits, Diags *diags) {
    const Ast *file = parse_source(arena, source, limits, diags);
    Span whole = {source->base, source->base + source->length};
    return file ? file : ast_new(&(AstBuilder){.arena = arena}, AST_BODY, whole);
}

// Closes the brackets that are open at the end. Gives how many there were, and whether one is a brace.
static size_t close_brackets(Tokens *tokens, bool *has_brace) {
    ARRAY(uint8_t) closers = {0};
    Token end = array_pop(tokens);
    for (size_t i = 0; i < tokens->count; i++) {
        TokenKind kind = tokens->items[i].kind;
        if (token_has(kind, OPENS)) array_push(&closers, (uint8_t)token_closer(kind));
        if (!token_has(kind, CLOSES)) continue;
        while (kind == TOKEN_RBRACE && closers.count && array_last(&closers) != kind) closers.count--;
        if (closers.count && (kind == TOKEN_RBRACE || array_last(&closers) != TOKEN_RBRACE)) closers.count--;
    }
    size_t count = closers.count;
    *has_brace = count && memchr(closers.items, TOKEN_RBRACE, count);
    while (closers.count) {
        Token closer = {.span = end.span, .kind = array_pop(&closers)};
        array_push(tokens, closer);
    }
    array_push(tokens, end);
    array_free(&closers);
    return count;
}

// NULL if the grammar takes them all.
static const Token *first_refused(AstBuilder *builder, const Tokens *tokens) {
    Grammar *grammar = grammar_create(builder);
    size_t taken = 0;
    while (taken < tokens->count && !builder->is_too_deep && grammar_accept(grammar, &tokens->items[taken])) taken++;
    grammar_destroy(grammar);
    return taken < tokens->count ? &tokens->items[taken] : NULL;
}

bool parse_wants_more(const char *text, const Limits *limits) {
    size_t length = strlen(text);
    if ((double)length > limits->most[LIMIT_SOURCE]) return false;
    Sources sources = {0};
    const Source *source = sources_add(&sources, "", text, length, false);
    if (!source) return false;
    Arena arena = {0};
    Diags ignored = {0};
    Tokens lexed = lex(source), tokens = {0};
    bool has_brace, is_open = close_brackets(&lexed, &has_brace) > 0;
    bool wants_more = layout(&lexed, limits, &ignored, &tokens);
    if (wants_more && !has_brace) {
        AstBuilder builder = {.arena = &arena, .source = source, .limits = limits, .diags = &ignored};
        const Token *refused = first_refused(&builder, &tokens);
        wants_more =
            refused ? refused->kind == TOKEN_END || refused->span.start == source->base + source->length : is_open;
    }
    array_free(&tokens);
    array_free(&lexed);
    diags_free(&ignored);
    arena_release(&arena);
    sources_free(&sources);
    return wants_more;
}
