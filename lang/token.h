// The words and signs of a script.
#pragma once

#include "lang/base/source.h"

typedef enum {
#define TOKEN(id, spelling, traits) TOKEN_##id,
#include "lang/tokens.def"
#undef TOKEN
} TokenKind;

typedef enum {
    MISTAKE_NONE,
#define MISTAKE(id, message, hint) MISTAKE_##id,
#include "lang/mistakes.def"
#undef MISTAKE
} Mistake;

typedef enum {
    KEYWORD = 1 << 0,
    OPENS = 1 << 1,           // a bracket of any shape
    CLOSES = 1 << 2,          // likewise
    STARTS_VALUE = 1 << 3,    // can be the first token of an expression
    ENDS_VALUE = 1 << 4,      // can be the last
    WANTS_VALUE = 1 << 5,     // an expression must follow
    JOINS_NEXT_LINE = 1 << 6, // a line break after it separates nothing
    JOINS_LAST_LINE = 1 << 7, // nor does one before it
} TokenTrait;

// A mistake travels on its token and is reported only when the parser reaches it. So errors come in the order of the
// text, and those in the rest of a broken item stay quiet.
typedef struct {
    Span span;
    uint8_t kind;    // a TokenKind
    uint8_t mistake; // a Mistake
} Token;

// The last is always TOKEN_END.
typedef ARRAY(Token) Tokens;

// Whether the kind has any of the traits.
static inline bool token_has(TokenKind kind, unsigned wanted) {
    static const uint8_t all_traits[] = {
#define TOKEN(id, spelling, traits) traits,
#include "lang/tokens.def"
#undef TOKEN
    };
    return all_traits[kind] & wanted;
}

// NULL for a kind that has no one spelling.
static inline const char *token_spelling(TokenKind kind) {
    static const char *const spellings[] = {
#define TOKEN(id, spelling, traits) spelling,
#include "lang/tokens.def"
#undef TOKEN
    };
    return spellings[kind];
}

static inline TokenKind token_closer(TokenKind opener) {
    return opener == TOKEN_LPAREN ? TOKEN_RPAREN : opener == TOKEN_LBRACKET ? TOKEN_RBRACKET : TOKEN_RBRACE;
}

// Where the token starts in its source; the rest of the file follows it.
static inline const char *token_text(const Source *source, const Token *token) {
    return source->text + (token->span.start - source->base);
}

static inline uint32_t token_length(const Token *token) { return token->span.end - token->span.start; }
