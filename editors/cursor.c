// Follows the brackets from the start of the text up to the cursor.
#include "editors/cursor.h"

#include "lang/lexer.h"

#include <ctype.h>
#include <string.h>

typedef enum { HOLDS_OTHER, HOLDS_PROPERTIES, HOLDS_SPLICED, HOLDS_ARGUMENTS, HOLDS_PARAMETERS, HOLDS_RULES } Holds;

typedef struct {
    Holds holds;
    Enclosure enclosure;
    const Token *item; // the first token of the unfinished item, or NULL
} Bracket;

typedef ARRAY(Bracket) Brackets;

// NULL before the first token.
static const Token *cursor_before(const Cursor *cursor, const Token *token) {
    return token && token > cursor->tokens.items ? token - 1 : NULL;
}

static TokenKind kind_of(const Token *token) { return token ? token->kind : TOKEN_END; }

static TokenKind kind_before(const Cursor *cursor, const Token *token) { return kind_of(cursor_before(cursor, token)); }

const Token *cursor_qualifier(const Cursor *cursor, const Token *name) {
    return kind_before(cursor, name) == TOKEN_DOT ? cursor_before(cursor, name - 1) : NULL;
}

bool cursor_spells(const Cursor *cursor, const Token *token, const char *word) {
    return strlen(word) == token_length(token) &&
           memcmp(token_text(cursor->source, token), word, token_length(token)) == 0;
}

static bool is_word_char(char c) { return isalnum((unsigned char)c) || c == '_'; }

static Span word_around(const Source *source, uint32_t offset) {
    uint32_t start = offset - source->base, end = start;
    while (start > 0 && is_word_char(source->text[start - 1])) start--;
    if (start > 0 && source->text[start - 1] == '@') start--;
    if (start == end && source->text[end] == '@') end++;
    while (is_word_char(source->text[end])) end++;
    return (Span){source->base + start, source->base + end};
}

// Settles the word, and the site if one token decides it.
static void read_word(Cursor *cursor, uint32_t offset) {
    cursor->word = word_around(cursor->source, offset);
    cursor->site = SITE_VALUE;
    for (const Token *token = cursor->tokens.items; token->kind != TOKEN_END && token->span.start < offset; token++) {
        bool is_closed = token->kind == TOKEN_STRING;
        if (offset > token->span.end - is_closed) continue;
        if (is_closed || token->mistake == MISTAKE_OPEN_STRING) {
            cursor->site = SITE_STRING;
            cursor->word = (Span){token->span.start + 1, is_closed ? token->span.end - 1 : cursor->word.end};
        } else if (token->kind == TOKEN_COMMENT || token->kind == TOKEN_NUMBER || token->kind == TOKEN_COLOR ||
                   (token->kind == TOKEN_INVALID && token->mistake != MISTAKE_BARE_AT)) {
            cursor->site = SITE_NONE;
        }
    }
}

// The word at the cursor joins no lines: `or` may be the start of `origin`.
static void drop_layout(Cursor *cursor) {
    Token *tokens = cursor->tokens.items;
    size_t kept = 0;
    for (size_t i = 0; i < cursor->tokens.count; i++) {
        Token token = tokens[i];
        TokenKind last = kept ? tokens[kept - 1].kind : TOKEN_NEWLINE;
        if (token.kind == TOKEN_COMMENT || token.kind == TOKEN_FILLER) continue;
        if (token.kind == TOKEN_NEWLINE && (last == TOKEN_NEWLINE || token_has(last, JOINS_NEXT_LINE))) continue;
        bool joins = token_has(token.kind, JOINS_LAST_LINE) || token.kind == TOKEN_LBRACE;
        if (kept && last == TOKEN_NEWLINE && joins && token.span.start < cursor->word.start) kept--;
        tokens[kept++] = token;
    }
    cursor->tokens.count = kept;
}

static bool holds_items(const Bracket *bracket) {
    return !bracket->enclosure.open || bracket->enclosure.open->kind == TOKEN_LBRACE;
}

static Bracket opened(const Cursor *cursor, const Bracket *outer, const Token *open) {
    const Token *name = cursor_before(cursor, open);
    TokenKind last = kind_of(name), second_last = kind_before(cursor, name), item = kind_of(outer->item);
    Bracket bracket = {.enclosure = {.name = name, .open = open}};
    if (open->kind == TOKEN_LBRACE) {
        if (item == TOKEN_NODE) bracket.enclosure.name = outer->item;
        if (item == TOKEN_NODE || last == TOKEN_KIND)
            bracket.holds = HOLDS_PROPERTIES;
        else if (last == TOKEN_LSYSTEM)
            bracket.holds = HOLDS_RULES;
        else if (item == TOKEN_IF || item == TOKEN_FOR)
            bracket.holds = HOLDS_SPLICED;
    } else if (open->kind == TOKEN_LPAREN) {
        if (last == TOKEN_FN || second_last == TOKEN_FN || second_last == TOKEN_NODE) {
            bracket.holds = HOLDS_PARAMETERS;
        } else if (last == TOKEN_NAME || last == TOKEN_KEYS) {
            const Token *qualifier = cursor_qualifier(cursor, name);
            bracket.holds = HOLDS_ARGUMENTS;
            bracket.enclosure.position = kind_before(cursor, qualifier ? qualifier : name) == TOKEN_PIPE;
        }
    }
    return bracket;
}

// What cannot stand in ( ) or [ ], and so shows that they were left open.
static bool ends_values(TokenKind kind) {
    return kind == TOKEN_RBRACE || kind == TOKEN_LET || kind == TOKEN_PARAM || kind == TOKEN_NODE ||
           kind == TOKEN_IMPORT || kind == TOKEN_RULE_END || kind == TOKEN_ARROW || kind == TOKEN_DRAW_ARROW;
}

static void end_item(Bracket *bracket) {
    if (bracket->item && !bracket->enclosure.label) bracket->enclosure.position++;
    bracket->item = bracket->enclosure.label = NULL;
}

static void follow(const Cursor *cursor, Brackets *brackets, const Token *token) {
    TokenKind kind = token->kind;
    while (ends_values(kind) && !holds_items(&array_last(brackets))) {
        brackets->count--;
        end_item(&array_last(brackets));
    }
    Bracket *inner = &array_last(brackets);
    if (kind == TOKEN_NEWLINE && !holds_items(inner)) return;
    if (kind == TOKEN_COMMA && kind_of(inner->item) == TOKEN_FOR && token == inner->item + 2) return;
    if (kind == TOKEN_NEWLINE || kind == TOKEN_COMMA || kind == TOKEN_SEMICOLON || kind == TOKEN_RULE_END ||
        kind == TOKEN_ARROW || kind == TOKEN_DRAW_ARROW) {
        end_item(inner);
        return;
    }
    if (!inner->item) inner->item = token;
    if (kind == TOKEN_COLON && (token == inner->item + 1 || inner->holds == HOLDS_RULES))
        inner->enclosure.label = inner->item;
    if (token_has(kind, OPENS)) {
        Bracket bracket = opened(cursor, inner, token);
        array_push(brackets, bracket);
    } else if (token_has(kind, CLOSES) && brackets->count > 1 && holds_items(inner) == (kind == TOKEN_RBRACE)) {
        brackets->count--;
    }
}

static void find_enclosures(Cursor *cursor, const Brackets *brackets) {
    bool is_innermost = true, has_left_items = false;
    const Token *label = NULL; // of the outermost of the spliced bodies that are being left
    for (const Bracket *bracket = &array_last(brackets); bracket > brackets->items; bracket--) {
        Enclosure enclosure = bracket->enclosure;
        enclosure.is_innermost = is_innermost;
        if (bracket->holds == HOLDS_PROPERTIES) {
            if (!enclosure.label) enclosure.label = label;
            cursor->node = enclosure;
            return;
        }
        if (bracket->holds == HOLDS_ARGUMENTS) {
            if (!cursor->call.name && !has_left_items) cursor->call = enclosure;
            cursor->may_substitute |= cursor_spells(cursor, enclosure.name, "at");
        }
        has_left_items |= holds_items(bracket);
        is_innermost &= bracket->holds == HOLDS_SPLICED;
        if (bracket->holds != HOLDS_SPLICED)
            label = NULL;
        else if (enclosure.label)
            label = enclosure.label;
    }
}

static CursorSite site_in(const Cursor *cursor, const Bracket *inner) {
    TokenKind last = kind_before(cursor, cursor->here);
    if (cursor->site == SITE_STRING && last == TOKEN_IMPORT) return SITE_IMPORT;
    if (cursor->site != SITE_VALUE) return cursor->site;
    if (inner->holds == HOLDS_RULES && !inner->enclosure.label) return SITE_NONE;
    if (last == TOKEN_DOT) return SITE_FIELD;
    if (last == TOKEN_LET || last == TOKEN_PARAM || last == TOKEN_FN || last == TOKEN_NODE || last == TOKEN_AS ||
        last == TOKEN_FOR || (last == TOKEN_COMMA && inner->item))
        return SITE_NAMING;
    return inner->item ? SITE_VALUE : inner->holds == HOLDS_PARAMETERS ? SITE_NAMING : SITE_ITEM;
}

Cursor cursor_read(const Source *source, uint32_t offset) {
    Cursor cursor = {.source = source, .tokens = lex(source)};
    read_word(&cursor, offset);
    drop_layout(&cursor);
    uint32_t start = cursor.word.start - (cursor.site == SITE_STRING);
    Brackets brackets = {0};
    array_push(&brackets, (Bracket){0});
    for (cursor.here = cursor.tokens.items; cursor.here->kind != TOKEN_END && cursor.here->span.end <= start;)
        follow(&cursor, &brackets, cursor.here++);
    find_enclosures(&cursor, &brackets);
    cursor.site = site_in(&cursor, &array_last(&brackets));
    array_free(&brackets);
    return cursor;
}

void cursor_free(Cursor *cursor) { array_free(&cursor->tokens); }

Tokens cursor_labels(const Cursor *cursor, const Token *open) {
    Tokens labels = {0};
    int depth = 0;
    for (const Token *token = open + 1; token->kind != TOKEN_END && depth >= 0; token++) {
        bool is_at_cursor = token->span.start == cursor->word.start;
        if (depth == 0 && token->kind == TOKEN_NAME && token[1].kind == TOKEN_COLON && !is_at_cursor)
            array_push(&labels, *token);
        depth += token_has(token->kind, OPENS) - token_has(token->kind, CLOSES);
    }
    return labels;
}

const char *const *type_fields(const char *type) {
    static const char *const rows[][6] = {{"vec2", "x", "y"},
                                          {"vec3", "x", "y", "z"},
                                          {"quat", "w", "x", "y", "z"},
                                          {"transform", "translate", "rotate", "scale"},
                                          {NULL}};
    size_t row = 0;
    while (rows[row][0] && strcmp(rows[row][0], type) != 0) row++;
    return &rows[row][1];
}
