// Works on tokens, since the tree has neither comments nor parentheses. The lexer's tokens are what gets written; the
// layout's, followed in step, tell where items start.
#include "lang/format.h"

#include "lang/format_lines.h"
#include "lang/layout.h"
#include "lang/lexer.h"
#include "lang/parse.h"

#include <string.h>

enum {
    STEP = 2,            // columns to a level of indentation
    MOST_ALIGNMENT = 60, // lining up with a bracket further right would leave little of the line
};

typedef struct {
    const Source *source;
    Tokens lexed, laid;
} Script;

// An open bracket, or the file. The numbers are indentations.
typedef struct {
    size_t outer;         // of a line that starts with its closer
    size_t inner;         // of a line that starts an item
    size_t line;          // of the latest line that started in it, or else of the line that it opened on
    size_t item;          // `line` when the current item started
    size_t header;        // `line` at the `if` or `for` that lacks its body
    size_t branch;        // of a line that starts with `else`
    size_t open_branches; // how many `[` modules of the current rule lack their `]`
    bool has_header, holds_rules;
} Level;

typedef struct {
    const Source *source;
    const Token *next;     // the layout's first token that is not yet written, separators aside
    const Token *first;    // of the layout's tokens
    const Token *previous; // the last token written, comments aside; NULL at first
    bool follows_prefix;   // `previous` is a unary `-` or `!`
    size_t breaks;         // line breaks since the last token or comment
    size_t comment_column; // in the source, of the comment on the last line
    ARRAY(Level) levels;
    ARRAY(FormatLine) lines;
} Formatter;

static Level *innermost(const Formatter *formatter) { return &array_last(&formatter->levels); }

static char initial(const Formatter *formatter, const Token *token) { return *token_text(formatter->source, token); }

static bool is_line_break(const Source *source, const Token *token) { return *token_text(source, token) == '\n'; }

// Without the white space that ends a comment.
static size_t written_length(const Source *source, const Token *token) {
    size_t length = token_length(token);
    while (token->kind == TOKEN_COMMENT && strchr(" \t\v\f", token_text(source, token)[length - 1])) length--;
    return length;
}

// What the grammar sees before the next token.
static TokenKind kind_before(const Formatter *formatter) {
    return formatter->next == formatter->first ? TOKEN_SEPARATOR : formatter->next[-1].kind;
}

static bool starts_item(const Formatter *formatter) {
    TokenKind before = kind_before(formatter);
    return before == TOKEN_SEPARATOR || before == TOKEN_COMMA || token_has(before, OPENS);
}

// Whether the next token is the `{` of a body that an `if` or a `for` is waiting for.
static bool ends_header(const Formatter *formatter) {
    TokenKind before = kind_before(formatter);
    return formatter->next->kind == TOKEN_LBRACE && innermost(formatter)->has_header && before != TOKEN_KIND &&
           token_has(before, ENDS_VALUE);
}

// Spacing

// Among rules, a space can turn a module into a comment or the closing brace, or split a name; so beside modules the
// author's choice stands.
static bool is_spaced_in_rules(const Formatter *formatter, const Token *left, const Token *right) {
    bool is_fragile =
        left->kind == TOKEN_MODULE || left->kind == TOKEN_RPAREN || strchr("#}", initial(formatter, right));
    return !is_fragile || left->span.end != right->span.start;
}

static bool is_spaced(const Formatter *formatter, const Token *left, const Token *right) {
    if (right->kind == TOKEN_MODULE) return is_spaced_in_rules(formatter, left, right);
    if (right->kind == TOKEN_FILLER) return initial(formatter, right) != ',';
    if (formatter->follows_prefix) return false;
    switch (left->kind) {
    case TOKEN_LPAREN:
    case TOKEN_LBRACKET:
    case TOKEN_DOT: return false;
    case TOKEN_LBRACE: return right->kind != TOKEN_RBRACE;
    case TOKEN_RANGE: return initial(formatter, right) == '.'; // not `0...5`
    default: break;
    }
    switch (right->kind) {
    case TOKEN_RPAREN:
    case TOKEN_RBRACKET:
    case TOKEN_COMMA:
    case TOKEN_SEMICOLON:
    case TOKEN_RULE_END: return false;
    case TOKEN_RANGE: return initial(formatter, right + 1) == '.';
    case TOKEN_DOT: return left->kind == TOKEN_NUMBER;
    case TOKEN_COLON: return innermost(formatter)->holds_rules;
    case TOKEN_LBRACKET: return !token_has(left->kind, ENDS_VALUE);
    case TOKEN_LPAREN:
        return !token_has(left->kind, ENDS_VALUE) && left->kind != TOKEN_FN && left->kind != TOKEN_KEYS &&
               left->kind != TOKEN_MODULE;
    default: return true;
    }
}

// Indentation

// For a line that starts with the next token or, if `is_comment`, a comment above it.
static size_t indentation(const Formatter *formatter, bool is_comment) {
    const Level *level = innermost(formatter);
    TokenKind kind = formatter->next->kind;
    if (token_has(kind, CLOSES)) return is_comment ? level->inner : level->outer;
    if (kind == TOKEN_END || starts_item(formatter)) return level->inner;
    if (kind == TOKEN_ELSE) return level->branch;
    if (ends_header(formatter)) return level->header;
    if (kind == TOKEN_LBRACE && !token_has(kind_before(formatter), WANTS_VALUE)) return level->line;
    if (level->has_header) return level->header + STEP + STEP; // clear of the body that follows
    return level->item + STEP * (1 + level->open_branches);
}

static void start_line(Formatter *formatter, const Token *token) {
    const Token *previous = formatter->previous;
    bool is_comment = token->kind == TOKEN_COMMENT;
    bool follows_comment = formatter->lines.count && !array_last(&formatter->lines).code.length;
    bool is_first = !follows_comment && (!previous || token_has(previous->kind, OPENS));
    // After `...`, a blank line is what ends the rule.
    bool is_last = token_has(token->kind, CLOSES) && previous->kind != TOKEN_FILLER;
    size_t indent = indentation(formatter, is_comment);
    array_push(&formatter->lines, (FormatLine){.indent = indent,
                                               .width = indent,
                                               .follows_blank = formatter->breaks > 1 && !is_first && !is_last});
    if (!is_comment) innermost(formatter)->line = indent;
}

static void open_level(Formatter *formatter, const Token *opener) {
    Level *level = innermost(formatter);
    size_t outer = level->line;
    if (ends_header(formatter)) {
        outer = level->header;
        level->has_header = false;
    }
    bool ends_line = is_line_break(formatter->source, opener + 1) || opener[1].kind == TOKEN_COMMENT;
    size_t column = array_last(&formatter->lines).width;
    bool aligns = opener->kind != TOKEN_LBRACE && !ends_line && column <= MOST_ALIGNMENT;
    Level opened = {.outer = outer,
                    .inner = aligns ? column : outer + STEP,
                    .line = outer,
                    .item = outer,
                    .holds_rules = kind_before(formatter) == TOKEN_LSYSTEM};
    array_push(&formatter->levels, opened);
}

// Notes what a token of the grammar, just written, means for the lines below.
static void follow(Formatter *formatter, const Token *token, bool starts_line) {
    Level *level = innermost(formatter);
    if (starts_item(formatter)) {
        level->item = level->line;
        level->open_branches = 0;
    }
    if (token->kind == TOKEN_IF && kind_before(formatter) != TOKEN_ELSE)
        level->branch = starts_line ? level->line : level->line + STEP;
    if (token->kind == TOKEN_IF || token->kind == TOKEN_FOR) {
        level->has_header = true;
        level->header = level->line;
    }
    char sign = initial(formatter, token);
    if (token->kind == TOKEN_MODULE && sign == '[') level->open_branches++;
    if (token->kind == TOKEN_MODULE && sign == ']' && level->open_branches) level->open_branches--;
    formatter->follows_prefix = (token->kind == TOKEN_MINUS && !token_has(kind_before(formatter), ENDS_VALUE)) ||
                                (token->kind == TOKEN_NOT && sign == '!');
    if (token_has(token->kind, OPENS)) open_level(formatter, token);
    if (token_has(token->kind, CLOSES)) formatter->levels.count--;
}

// Lines

static void add_code(Formatter *formatter, const Token *token) {
    bool starts_line = formatter->breaks > 0;
    if (starts_line) start_line(formatter, token);
    FormatLine *line = &array_last(&formatter->lines);
    if (!starts_line && is_spaced(formatter, formatter->previous, token)) {
        text_add(&line->code, " ");
        line->width++;
    }
    const char *text = token_text(formatter->source, token);
    text_add_bytes(&line->code, text, token_length(token));
    line->width += format_width(text, token_length(token));
    formatter->previous = token;
    if (token->span.start != formatter->next->span.start) return; // a separator or a filler
    follow(formatter, token, starts_line);
    formatter->next++;
}

static void add_comment(Formatter *formatter, const Token *token) {
    const char *text = token_text(formatter->source, token), *start = text;
    while (start > formatter->source->text && start[-1] != '\n') start--;
    size_t column = format_width(start, (size_t)(text - start));
    if (formatter->breaks > 0) {
        const FormatLine *above = formatter->lines.count ? &array_last(&formatter->lines) : NULL;
        bool continues = above && above->comment && (above->code.length || above->continues_comment) &&
                         formatter->breaks == 1 && column == formatter->comment_column;
        start_line(formatter, token);
        array_last(&formatter->lines).continues_comment = continues;
    }
    array_last(&formatter->lines).comment = text;
    array_last(&formatter->lines).comment_length = written_length(formatter->source, token);
    formatter->comment_column = column;
}

// The script must be free of syntax errors.
static void write_script(const Script *script, Text *out) {
    Formatter formatter = {
        .source = script->source, .first = script->laid.items, .next = script->laid.items, .breaks = 1};
    array_push(&formatter.levels, (Level){0});
    for (const Token *token = script->lexed.items; token->kind != TOKEN_END; token++) {
        while (formatter.next->kind == TOKEN_SEPARATOR) formatter.next++;
        if (is_line_break(script->source, token)) {
            formatter.breaks++;
            continue;
        }
        if (token->kind == TOKEN_COMMENT)
            add_comment(&formatter, token);
        else
            add_code(&formatter, token);
        formatter.breaks = 0;
    }
    format_write_lines(formatter.lines.items, formatter.lines.count, out);
    for (size_t i = 0; i < formatter.lines.count; i++) text_free(&formatter.lines.items[i].code);
    array_free(&formatter.lines);
    array_free(&formatter.levels);
}

// Reading back

static bool script_read(Script *script, const Source *source, const Limits *limits, Diags *diags) {
    *script = (Script){.source = source, .lexed = lex(source)};
    return layout(&script->lexed, limits, diags, &script->laid);
}

static void script_free(Script *script) {
    array_free(&script->lexed);
    array_free(&script->laid);
}

// The first token or comment of `before` that is not the same in `after`, or NULL.
static const Token *changed_word(const Script *before, const Script *after) {
    for (const Token *was = before->lexed.items, *now = after->lexed.items;; was++, now++) {
        while (is_line_break(before->source, was)) was++;
        while (is_line_break(after->source, now)) now++;
        size_t length = written_length(before->source, was);
        if (was->kind != now->kind || length != token_length(now) ||
            memcmp(token_text(before->source, was), token_text(after->source, now), length) != 0)
            return was;
        if (was->kind == TOKEN_END) return NULL;
    }
}

// The first token of `before` that starts an item in only one of the two, or NULL.
static const Token *changed_item(const Script *before, const Script *after) {
    for (const Token *was = before->laid.items, *now = after->laid.items;; was++, now++) {
        if (was != before->laid.items && was->kind != now->kind) return was;
        while (was->kind == TOKEN_SEPARATOR) was++;
        while (now->kind == TOKEN_SEPARATOR) now++;
        if (was->kind != now->kind) return was;
        if (was->kind == TOKEN_END) return NULL;
    }
}

static bool reads_the_same(const Script *before, const Text *text, const Limits *limits, Diags *diags) {
    Sources sources = {0};
    Script after = {0};
    Diags ignored = {0};
    const Source *source = sources_add(&sources, before->source->path, text_chars(text), text->length, false);
    const Token *changed = before->lexed.items;
    if (source && script_read(&after, source, limits, &ignored)) {
        changed = changed_word(before, &after);
        if (!changed) changed = changed_item(before, &after);
    }
    diags_free(&ignored);
    script_free(&after);
    sources_free(&sources);
    return !changed ||
           diag_error(diags, changed->span, "formatting would change what this means, so nothing is formatted");
}

bool format_source(const Source *source, const Limits *limits, Diags *diags, Text *out) {
    Arena arena = {0};
    bool done = parse(&arena, source, limits, diags) != NULL;
    arena_release(&arena);
    Script script = {0};
    Text text = {0};
    done = done && script_read(&script, source, limits, diags);
    if (done) write_script(&script, &text);
    done = done && reads_the_same(&script, &text, limits, diags);
    if (done) text_add_bytes(out, text_chars(&text), text.length);
    text_free(&text);
    script_free(&script);
    return done;
}
