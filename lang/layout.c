#include "lang/layout.h"

// An open bracket; the file itself counts as a brace.
typedef struct {
    TokenKind bracket;
    size_t opener;    // its index in the output
    uint32_t indent;  // of the line that it is on
    uint32_t headers; // each `if`, `else`, `for`, `fn`, `node`, `keys` and `lsystem` of this item that lacks its `{`
    bool has_binding; // this item has had a `:` or an `=`
} Level;

typedef struct {
    Tokens *out;
    ARRAY(Level) levels;
    const Token *line_break;  // the first since the last token, held until the next shows what it means
    uint32_t indent;          // of the current line
    size_t line_start;        // its first index in the output
    ptrdiff_t surplus_braces; // `{` less `}` in the whole file: tells a missing bracket from a stray one
    size_t suspect;           // 1 + the index of the first `{` closed by a `}` that stands further left than its line
} Layout;

static Level *innermost(const Layout *state) { return &array_last(&state->levels); }

static bool in_items(const Layout *state) { return innermost(state)->bracket == TOKEN_LBRACE; }

// The kind of the token written `back` places ago, from 1.
static TokenKind written(const Layout *state, size_t back) {
    return state->out->count < back ? TOKEN_SEPARATOR : state->out->items[state->out->count - back].kind;
}

static void write_token(Layout *state, TokenKind kind, Span span, Mistake mistake) {
    array_push(state->out, (Token){span, (uint8_t)kind, (uint8_t)mistake});
}

static void end_item(Layout *state, Span span) {
    write_token(state, TOKEN_SEPARATOR, span, MISTAKE_NONE);
    innermost(state)->headers = 0;
    innermost(state)->has_binding = false;
}

// Gives up on the innermost bracket, just before `token`.
static void abandon_level(Layout *state, const Token *token) {
    Level level = array_pop(&state->levels);
    state->out->items[level.opener].mistake = MISTAKE_UNCLOSED;
    if (level.bracket != TOKEN_LBRACE) return;
    write_token(state, TOKEN_RBRACE, token->span, MISTAKE_NONE);
    state->surplus_braces--;
}

static void abandon_to_items(Layout *state, const Token *token) {
    while (!in_items(state)) abandon_level(state, token);
}

static bool touches_next(const Token *token) {
    return token->span.end == token[1].span.start && token[1].kind != TOKEN_NEWLINE && token[1].kind != TOKEN_COMMENT;
}

static bool starts_definition(const Token *token) {
    switch (token->kind) {
    case TOKEN_LET:
    case TOKEN_PARAM:
    case TOKEN_FN: return token[1].kind == TOKEN_NAME;
    case TOKEN_NODE: return token[1].kind == TOKEN_KIND;
    case TOKEN_IMPORT: return token[1].kind == TOKEN_STRING;
    default: return false;
    }
}

static bool continues_item(const Layout *state, const Token *token) {
    TokenKind previous = written(state, 1);
    if (starts_definition(token)) return false;
    if (token_has(previous, JOINS_NEXT_LINE) || token_has(token->kind, JOINS_LAST_LINE)) return true;
    if (token->kind == TOKEN_MINUS) return !touches_next(token) && token_has(previous, ENDS_VALUE);
    return token->kind == TOKEN_LBRACE && (previous == TOKEN_KIND || innermost(state)->headers > 0);
}

// Whether a token that starts a line inside ( ) or [ ] would silently call, index or subtract from the line before.
static bool lacks_comma(const Layout *state, const Token *token) {
    if (!token_has(written(state, 1), ENDS_VALUE)) return false;
    return token->kind == TOKEN_LPAREN || token->kind == TOKEN_LBRACKET ||
           (token->kind == TOKEN_MINUS && touches_next(token));
}

static void settle_line_break(Layout *state, const Token *token) {
    if (starts_definition(token)) abandon_to_items(state, token);
    if (in_items(state)) {
        if (!continues_item(state, token)) end_item(state, state->line_break->span);
    } else if (lacks_comma(state, token)) {
        write_token(state, TOKEN_INVALID, token->span, MISTAKE_MISSING_COMMA);
    }
}

static bool starts_property(const Token *token) {
    for (int depth = 0; token->kind != TOKEN_END && token->kind != TOKEN_LBRACE && depth >= 0; token++) {
        depth += token_has(token->kind, OPENS) - token_has(token->kind, CLOSES);
        if (depth > 0) continue;
        if (token->kind == TOKEN_COLON) return true;
        if (token->kind == TOKEN_COMMA || token->kind == TOKEN_SEMICOLON || token->kind == TOKEN_NEWLINE) break;
    }
    return false;
}

// `radius: 1,5` and `0,5s: 1` would leave a bare number beside a property. `0:1,5:2` and `{ 1,5 }` are two items.
static bool is_decimal_comma(const Layout *state, const Token *comma) {
    if (written(state, 1) != TOKEN_NUMBER || comma[-1].kind != TOKEN_NUMBER || comma[1].kind != TOKEN_NUMBER)
        return false;
    return touches_next(comma - 1) && touches_next(comma) &&
           innermost(state)->has_binding != starts_property(comma + 1);
}

static void add_separator(Layout *state, const Token *token) {
    bool is_comma = token->kind == TOKEN_COMMA;
    if (!in_items(state) || (is_comma && written(state, 2) == TOKEN_FOR))
        array_push(state->out, *token);
    else if (is_comma && is_decimal_comma(state, token))
        write_token(state, TOKEN_INVALID, span_join(token[-1].span, token[1].span), MISTAKE_DECIMAL_COMMA);
    else
        end_item(state, token->span);
}

// Whether a `{` here is a header's body, and not a node's or a value of its own.
static bool brace_ends_header(const Layout *state) {
    TokenKind previous = written(state, 1);
    if (previous == TOKEN_KIND) return written(state, 2) == TOKEN_NODE;
    return previous == TOKEN_KEYS || previous == TOKEN_LSYSTEM || previous == TOKEN_ELSE ||
           token_has(previous, ENDS_VALUE);
}

static void follow_item(Layout *state, TokenKind kind) {
    Level *level = innermost(state);
    switch (kind) {
    case TOKEN_IF: level->headers += written(state, 1) != TOKEN_ELSE; break;
    case TOKEN_ELSE:
    case TOKEN_FOR:
    case TOKEN_FN:
    case TOKEN_NODE:
    case TOKEN_LSYSTEM:
    case TOKEN_KEYS: level->headers++; break;
    case TOKEN_LBRACE: level->headers -= level->headers > 0 && brace_ends_header(state); break;
    case TOKEN_ASSIGN: // `fn name() =` needs no body
        level->headers = 0;
        level->has_binding = true;
        break;
    case TOKEN_COLON: level->has_binding = true; break;
    default: break;
    }
}

// Whether the closer is for the level around the innermost, which then lacks its own.
static bool closes_outer_level(const Layout *state, TokenKind closer) {
    if (state->levels.count < 3 || token_closer(innermost(state)->bracket) == closer) return false;
    return token_closer(innermost(state)[-1].bracket) == closer && (!in_items(state) || state->surplus_braces > 0);
}

static void add_closer(Layout *state, const Token *token) {
    if (token->kind == TOKEN_RBRACE && state->surplus_braces >= 0) abandon_to_items(state, token);
    if (token->kind != TOKEN_RBRACE && closes_outer_level(state, token->kind)) abandon_level(state, token);
    const Level *level = innermost(state);
    bool is_open = state->levels.count > 1;
    if (is_open && token_closer(level->bracket) == token->kind) {
        if (token->kind == TOKEN_RBRACE && state->line_break && state->indent < level->indent && !state->suspect)
            state->suspect = level->opener + 1;
        array_push(state->out, *token);
        state->levels.count--;
        return;
    }
    // The grammar can say which bracket it expected in the place of a wrong one.
    write_token(state, TOKEN_INVALID, token->span, in_items(state) ? MISTAKE_UNOPENED : MISTAKE_NONE);
    if (token->kind == TOKEN_RBRACE) state->surplus_braces++;
    if (!in_items(state)) state->levels.count--;
}

// A missing `}` leaves the outermost brace open, wherever it belonged; indentation knows better.
static void add_end(Layout *state, const Token *end) {
    abandon_to_items(state, end);
    if (state->levels.count > 1) {
        Span brace = state->out->items[state->suspect ? state->suspect - 1 : innermost(state)->opener].span;
        end_item(state, end->span);
        write_token(state, TOKEN_INVALID, brace, MISTAKE_UNCLOSED);
    }
    for (; state->levels.count > 1; state->levels.count--)
        if (in_items(state)) write_token(state, TOKEN_RBRACE, end->span, MISTAKE_NONE);
    // An unfinished last line is shown where it stops, not on the empty line after it.
    write_token(state, TOKEN_END, state->line_break ? state->line_break->span : end->span, MISTAKE_NONE);
}

// A string with no closing quote takes the rest of its line, and the ) and ] of what was opened there.
static void close_swallowed_levels(Layout *state, const Token *string) {
    while (!in_items(state) && innermost(state)->opener >= state->line_start)
        write_token(state, token_closer(array_pop(&state->levels).bracket), string->span, MISTAKE_NONE);
}

static void add_token(Layout *state, const Token *token) {
    if (state->line_break) {
        state->indent = token->span.start - token[-1].span.end;
        settle_line_break(state, token);
        state->line_start = state->out->count;
    }
    if (token->kind == TOKEN_RULE_END || token->kind == TOKEN_ARROW || token->kind == TOKEN_DRAW_ARROW)
        abandon_to_items(state, token);
    if (token->kind == TOKEN_COMMA || token->kind == TOKEN_SEMICOLON || token->kind == TOKEN_RULE_END) {
        add_separator(state, token);
    } else if (token_has(token->kind, CLOSES)) {
        add_closer(state, token);
    } else {
        follow_item(state, token->kind);
        if (token_has(token->kind, OPENS))
            array_push(&state->levels,
                       (Level){.bracket = token->kind, .opener = state->out->count, .indent = state->indent});
        array_push(state->out, *token);
        if (token->mistake == MISTAKE_OPEN_STRING) close_swallowed_levels(state, token);
    }
    state->line_break = NULL;
}

bool layout(const Tokens *lexed, const Limits *limits, Diags *diags, Tokens *out) {
    Layout state = {.out = out};
    for (const Token *token = lexed->items; token->kind != TOKEN_END; token++)
        state.surplus_braces += (token->kind == TOKEN_LBRACE) - (token->kind == TOKEN_RBRACE);
    array_reserve(out, lexed->count);
    array_push(&state.levels, (Level){.bracket = TOKEN_LBRACE});

    bool fits = true;
    const Token *token = lexed->items;
    for (; fits && token->kind != TOKEN_END; token++) {
        if (token->kind == TOKEN_NEWLINE) {
            if (!state.line_break) state.line_break = token;
        } else if (token->kind != TOKEN_COMMENT && token->kind != TOKEN_FILLER) {
            add_token(&state, token);
            fits = limit_check(limits, LIMIT_NESTING, (double)state.levels.count - 1, diags, token->span);
        }
    }
    if (fits) add_end(&state, token);
    array_free(&state.levels);
    return fits;
}
