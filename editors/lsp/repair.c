#include "editors/lsp/repair.h"

#include "lang/grammar.h"
#include "lang/layout.h"
#include "lang/lexer.h"

#include <string.h>

// Each try reads its top-level item again. This caps the tokens that all tries in one file read.
enum { MOST_EFFORT = 1000000 };

// Tokens to insert, up to a TOKEN_END. Of those that get equally far, the first is taken.
static const uint8_t patches[][5] = {
    {TOKEN_NIL},
    {TOKEN_NAME},
    {TOKEN_SEPARATOR},
    {TOKEN_COMMA},
    {TOKEN_RPAREN},
    {TOKEN_RBRACKET},
    {TOKEN_ARROW},
    {TOKEN_LBRACE, TOKEN_RBRACE},
    {TOKEN_ASSIGN, TOKEN_NIL},
    {TOKEN_NIL, TOKEN_RPAREN},
    {TOKEN_NIL, TOKEN_ARROW},
    {TOKEN_LPAREN, TOKEN_RPAREN},
    {TOKEN_NAME, TOKEN_ASSIGN, TOKEN_NIL},
    {TOKEN_NIL, TOKEN_LBRACE, TOKEN_RBRACE},
    {TOKEN_NAME, TOKEN_LBRACE, TOKEN_RBRACE},
    {TOKEN_IN, TOKEN_NIL, TOKEN_LBRACE, TOKEN_RBRACE},
    {TOKEN_LPAREN, TOKEN_RPAREN, TOKEN_LBRACE, TOKEN_RBRACE},
};

typedef struct {
    const Source *source;
    Limits limits;
    size_t effort;
    bool is_damaged;
} Mender;

static Token made_up(TokenKind kind, uint32_t offset) { return (Token){{offset, offset}, (uint8_t)kind, MISTAKE_NONE}; }

// Where the file has too few closers of a shape, closes a bracket before the next line that is indented no further
// than its own.
static Tokens close_by_indentation(const Tokens *lexed) {
    typedef struct {
        TokenKind closer;
        uint32_t indent;
    } Open;
    ptrdiff_t missing[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < lexed->count; i++) {
        TokenKind kind = lexed->items[i].kind;
        if (token_has(kind, OPENS)) missing[token_closer(kind)]++;
        if (token_has(kind, CLOSES)) missing[kind]--;
    }
    Tokens out = {0};
    ARRAY(Open) open = {0};
    uint32_t indent = 0;
    for (size_t i = 0; i < lexed->count; i++) {
        Token token = lexed->items[i];
        bool is_end = token.kind == TOKEN_END;
        bool starts_line = i && lexed->items[i - 1].kind == TOKEN_NEWLINE && token.kind != TOKEN_NEWLINE &&
                           token.kind != TOKEN_COMMENT;
        if (starts_line) indent = token.span.start - lexed->items[i - 1].span.end;
        size_t written = out.count;
        while (open.count && (starts_line || is_end)) {
            Open last = array_last(&open);
            bool is_inside = indent > last.indent || (indent == last.indent && token.kind == last.closer);
            if (!is_end && (is_inside || missing[last.closer] <= 0)) break;
            array_push(&out, made_up(last.closer, is_end ? token.span.start : lexed->items[i - 1].span.start));
            missing[last.closer]--;
            open.count--;
        }
        if (out.count > written && !is_end) array_push(&out, lexed->items[i - 1]);
        if (token_has(token.kind, OPENS)) array_push(&open, (Open){token_closer(token.kind), indent});
        while (token.kind == TOKEN_RBRACE && open.count && array_last(&open).closer != TOKEN_RBRACE) {
            missing[array_last(&open).closer]--;
            array_push(&out, made_up(array_pop(&open).closer, token.span.start));
        }
        if (open.count && token.kind == array_last(&open).closer) open.count--;
        array_push(&out, token);
    }
    array_free(&open);
    return out;
}

// Gives how many tokens, from the first refused one on, are left; with none, `file` is the tree.
static size_t run_grammar(Mender *mender, Arena *arena, const Tokens *tokens, Ast **file) {
    Diags ignored = {0};
    AstBuilder builder = {.arena = arena, .source = mender->source, .limits = &mender->limits, .diags = &ignored};
    Grammar *grammar = grammar_create(&builder);
    size_t taken = 0;
    while (taken < tokens->count && grammar_accept(grammar, &tokens->items[taken])) taken++;
    grammar_destroy(grammar);
    diags_free(&ignored);
    *file = taken == tokens->count && !builder.is_too_deep ? builder.file : NULL;
    return tokens->count - taken;
}

static size_t count_refused(Mender *mender, const Tokens *tokens) {
    Arena scratch = {0};
    Ast *file;
    size_t left = run_grammar(mender, &scratch, tokens, &file);
    arena_release(&scratch);
    mender->effort += tokens->count;
    return left;
}

static size_t insert_patch(Tokens *tokens, size_t at, const uint8_t *patch) {
    size_t count = 0;
    while (patch[count] != TOKEN_END) count++;
    uint32_t offset = tokens->items[at].span.start;
    array_reserve(tokens, tokens->count + count);
    memmove(tokens->items + at + count, tokens->items + at, (tokens->count - at) * sizeof(Token));
    for (size_t i = 0; i < count; i++) tokens->items[at + i] = made_up(patch[i], offset);
    tokens->count += count;
    return count;
}

static void remove_tokens(Tokens *tokens, size_t at, size_t count) {
    tokens->count -= count;
    memmove(tokens->items + at, tokens->items + at + count, (tokens->count - at) * sizeof(Token));
}

// Makes the insertion that lets the grammar read furthest or, if none helps, removes a token.
static void mend(Mender *mender, Tokens *tokens, size_t left) {
    size_t at = tokens->count - left;
    const uint8_t *best = NULL;
    for (size_t i = 0; i < COUNT_OF(patches) && left; i++) {
        size_t count = insert_patch(tokens, at, patches[i]), now_left = count_refused(mender, tokens);
        remove_tokens(tokens, at, count);
        if (now_left >= left) continue;
        left = now_left;
        best = patches[i];
    }
    if (best) {
        insert_patch(tokens, at, best);
        return;
    }
    TokenKind kind = tokens->items[at].kind;
    if (at && (kind == TOKEN_END || kind == TOKEN_LBRACE || kind == TOKEN_RBRACE)) kind = tokens->items[--at].kind;
    mender->is_damaged |= kind == TOKEN_NAME || kind == TOKEN_KIND || kind == TOKEN_MODULE;
    remove_tokens(tokens, at, 1);
}

static AstList add_item(Mender *mender, Arena *arena, Tokens *tokens, AstList items) {
    Ast *file;
    size_t left = run_grammar(mender, arena, tokens, &file);
    if (left) {
        for (; left && mender->effort < MOST_EFFORT; left = count_refused(mender, tokens)) mend(mender, tokens, left);
        run_grammar(mender, arena, tokens, &file);
    }
    mender->is_damaged |= !file;
    for (Ast *item = file ? file->items.first : NULL; item; item = item->next) items = ast_append(items, item);
    return items;
}

// One top-level item at a time, so that a try is short and a hopeless item spoils no other.
static AstList parse_items(Mender *mender, Arena *arena, const Tokens *tokens) {
    AstList items = {0};
    Tokens item = {0};
    ptrdiff_t depth = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        Token token = tokens->items[i];
        if (token.kind == TOKEN_INVALID && token.mistake == MISTAKE_UNOPENED) continue;
        if (token.kind == TOKEN_INVALID || (token.mistake && !token_has(token.kind, OPENS))) token.kind = TOKEN_NIL;
        token.mistake = MISTAKE_NONE;
        depth += (token.kind == TOKEN_LBRACE) - (token.kind == TOKEN_RBRACE);
        if (token.kind == TOKEN_SEPARATOR && depth <= 0) token.kind = TOKEN_END;
        array_push(&item, token);
        if (token.kind != TOKEN_END) continue;
        items = add_item(mender, arena, &item, items);
        item.count = 0;
    }
    array_free(&item);
    return items;
}

const Ast *parse_repaired(Arena *arena, const Source *source, bool *is_damaged) {
    Mender mender = {.source = source, .limits = limits_default()};
    Diags ignored = {0};
    Tokens lexed = lex(source), closed = close_by_indentation(&lexed), tokens = {0};
    AstBuilder builder = {.arena = arena, .source = source};
    if (layout(&closed, &mender.limits, &ignored, &tokens)) ast_file(&builder, parse_items(&mender, arena, &tokens));
    *is_damaged = mender.is_damaged || !builder.file;
    array_free(&lexed);
    array_free(&closed);
    array_free(&tokens);
    diags_free(&ignored);
    return builder.file;
}
