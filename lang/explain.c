// lemon's tables know only roughly which tokens they expected, so the cause is read from the tokens around the error.
#include "lang/explain.h"

#include "lang/base/utf8.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_QUOTE = 40 }; // bytes of a token shown in a message

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

// Maya's files may open with `//` comments.
static bool is_maya_file(const char *text) {
    while (starts_with(text += strspn(text, " \t\n"), "//")) text += strcspn(text, "\n");
    return starts_with(text, "animVersion ");
}

bool explain_foreign_file(const Source *source, Diags *diags) {
    const char *text = source->text;
    Span start = {source->base, source->base};
    const char *maker = starts_with(text, "%YAML") || starts_with(text, "--- !u!") ? "Unity"
                        : is_maya_file(text)                                       ? "Maya"
                                                                                   : NULL;
    if (maker) {
        diag_error(diags, start, "this is a %s animation file, not a script", maker);
        diag_hint(diags, "%s also names its files .anim, but the two formats have nothing in common", maker);
        return true;
    }
    if (strlen(text) == source->length) return false;
    diag_error(diags, start, "this is a binary file, not a script");
    diag_hint(diags, "a script is plain text; if this is one, save it as UTF-8");
    return true;
}

typedef struct {
    const Source *source;
    Diags *diags;
    const Token *token;  // the refused one
    const Token *opener; // the innermost open bracket; NULL at the top level
    const Token *start;  // the first token of the item, argument or element
    const Token *header; // the last `if`, `for`, `fn`, `node` or `keys` there that has not had its body, or NULL
} Context;

// The kind of the token `back` places before the refused one, within its item.
static TokenKind before(const Context *context, ptrdiff_t back) {
    return context->token - context->start >= back ? context->token[-back].kind : TOKEN_SEPARATOR;
}

static bool in_items(const Context *context) { return !context->opener || context->opener->kind == TOKEN_LBRACE; }

static bool is_header(TokenKind kind) {
    return kind == TOKEN_IF || kind == TOKEN_FOR || kind == TOKEN_FN || kind == TOKEN_NODE || kind == TOKEN_KEYS;
}

static void look_back(Context *context, const Token *first) {
    int depth = 0;
    bool has_body = false;
    for (const Token *token = context->token; token > first;) {
        token--;
        depth += token_has(token->kind, CLOSES) - token_has(token->kind, OPENS);
        if (depth < 0) {
            context->opener = token;
            break;
        }
        if (depth > 0 || context->start) continue;
        bool is_for_comma = token - first >= 2 && token[-2].kind == TOKEN_FOR;
        if (token->kind == TOKEN_SEPARATOR || (token->kind == TOKEN_COMMA && !is_for_comma)) context->start = token + 1;
        if (token->kind == TOKEN_SEPARATOR) return;
        if (token->kind == TOKEN_LBRACE || token->kind == TOKEN_ASSIGN) has_body = true;
        if (is_header(token->kind) && !has_body && !context->header) context->header = token;
    }
    if (!context->start) context->start = context->opener ? context->opener + 1 : first;
}

// The parentheses of `fn(...)`, `fn name(...)` or `node Kind(...)`.
static bool in_parameters(const Context *context, const Token *first) {
    const Token *opener = context->opener;
    if (!opener || opener->kind != TOKEN_LPAREN || opener == first) return false;
    return opener[-1].kind == TOKEN_FN ||
           (opener - first >= 2 && (opener[-2].kind == TOKEN_FN || opener[-2].kind == TOKEN_NODE));
}

static void add_excerpt(Text *text, const Source *source, const Token *token) {
    const char *chars = token_text(source, token);
    uint32_t length = 0;
    while (length < token_length(token) && length < LONGEST_QUOTE) length += utf8_decode(chars + length).length;
    text_add_bytes(text, chars, length);
    if (length < token_length(token)) text_add(text, "...");
}

static void report_mistake(const Source *source, const Token *token, Diags *diags) {
    static const struct {
        const char *message, *hint;
    } wordings[] = {
#define MISTAKE(id, message, hint) [MISTAKE_##id] = {message, hint},
#include "lang/mistakes.def"
#undef MISTAKE
    };
    Text excerpt = {0};
    add_excerpt(&excerpt, source, token);
    diag_error(diags, token->span, wordings[token->mistake].message, text_chars(&excerpt));
    if (wordings[token->mistake].hint) diag_hint(diags, "%s", wordings[token->mistake].hint);
    text_free(&excerpt);
}

// `what` holds one `%s` for the previous token, or none.
static void report_expected(const Context *context, const char *what) {
    const Token *token = context->token;
    char first = *token_text(context->source, token);
    Text message = {0}, previous = {0};
    if (token > context->start) add_excerpt(&previous, context->source, token - 1);
    text_format(&message, what, text_chars(&previous));
    if (token->kind == TOKEN_END || first == '\0') {
        text_add(&message, ", found the end of the file");
    } else if (first == '\n') {
        text_add(&message, ", found the end of the line");
    } else {
        text_add(&message, ", found `");
        add_excerpt(&message, context->source, token);
        text_add(&message, "`");
    }
    diag_error(context->diags, token->span, "expected %s", text_chars(&message));
    text_free(&message);
    text_free(&previous);
}

// What must come next in a definition or a header, whose first tokens are fixed; otherwise NULL.
static const char *fixed_expectation(const Context *context) {
    switch (before(context, 1)) {
    case TOKEN_LET:
    case TOKEN_PARAM:
    case TOKEN_AS:
    case TOKEN_FOR:
    case TOKEN_COMMA: return "a name after `%s`";
    case TOKEN_FN:
        return context->start + 1 == context->token && in_items(context) ? "a name or `(` after `fn`"
                                                                         : "`(` after `fn`";
    case TOKEN_NODE: return "a kind after `node`";
    case TOKEN_IMPORT: return "a file's name in quotes after `import`";
    case TOKEN_ELSE: return "`{` or `if` after `else`";
    case TOKEN_KEYS: return "`{` or `(` after `keys`";
    case TOKEN_LSYSTEM: return "`{` after `lsystem`";
    case TOKEN_DOT: return "a field's name after `.`";
    default: break;
    }
    switch (before(context, 2)) {
    case TOKEN_LET:
    case TOKEN_PARAM: return "`=` after `%s`";
    case TOKEN_FOR:
    case TOKEN_COMMA: return "`in` after `%s`";
    case TOKEN_FN: return "`(` after `%s`";
    case TOKEN_NODE: return "`(` or `{` after `%s`";
    case TOKEN_DOT: return NULL;
    default: return before(context, 1) == TOKEN_KIND ? "`{` after `%s`" : NULL;
    }
}

static const char *expectation(const Context *context, bool is_parameter) {
    const char *fixed = fixed_expectation(context);
    if (fixed) return fixed;
    if (context->token == context->start) return is_parameter ? "a parameter's name" : "a value";
    if (token_has(before(context, 1), WANTS_VALUE)) return "a value after `%s`";
    if (context->header)
        return context->header->kind == TOKEN_FN && context->header[1].kind == TOKEN_NAME ? "`=` or `{`" : "`{`";
    if (in_items(context)) return "a line break or `,` after `%s`";
    return context->opener->kind == TOKEN_LPAREN ? "`,` or `)`" : "`,` or `]`";
}

static const char *hint_for_assign(const Context *context) {
    if (context->header && context->header->kind == TOKEN_IF) return "to compare, write `==`";
    if (!token_has(before(context, 1), ENDS_VALUE)) return NULL;
    if (context->start + 1 != context->token || before(context, 1) != TOKEN_NAME)
        return "to compare, write `==`; a value never changes once it is made";
    if (!in_items(context)) return "name an argument with `:`, as in `seed: 1`, or compare with `==`";
    return "set a property with `:`, as in `radius: 1`, or define a name with `let`, as in `let size = 1`";
}

// For an item that starts with another language's keyword.
static const char *hint_for_foreign_word(const Context *context, const Token *word) {
    static const struct {
        const char *words, *hint;
    } habits[] = {
        {" var const local float int ", "define a name with `let`, as in `let size = 1`"},
        {" def func function fun ", "define a function with `fn`, as in `fn double(x) = x * 2`"},
        {" return ", "there is no `return`: a body's value is its last item"},
        {" while ", "there is no `while`: use `for`, `iterate` or recursion"},
        {" elif elseif elsif ", "write `else if`"},
        {" then do ", "a body stands between `{` and `}`"},
    };
    if (word->kind != TOKEN_NAME) return NULL;
    Text spaced = {0};
    text_format(&spaced, " %.*s ", (int)token_length(word), token_text(context->source, word));
    const char *hint = NULL;
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (strstr(habits[i].words, text_chars(&spaced))) hint = habits[i].hint;
    text_free(&spaced);
    return hint;
}

static const char *hint_for_word(const Context *context, bool wants_name) {
    TokenKind kind = context->token->kind, previous = before(context, 1);
    bool ends_name = kind == TOKEN_COLON || kind == TOKEN_ASSIGN || kind == TOKEN_COMMA || kind == TOKEN_RPAREN;
    bool is_key = kind != TOKEN_END && context->token[1].kind == TOKEN_COLON;
    if ((token_has(kind, KEYWORD) && (wants_name || is_key)) ||
        (token_has(previous, KEYWORD) && context->start + 1 == context->token && ends_name))
        return "a keyword cannot be a name; choose another word";
    if (wants_name && kind == TOKEN_KIND)
        return "a capital followed by a lower-case letter makes a kind, like `Sphere`; start a name in lower case";
    if (previous == TOKEN_NODE) return "a kind starts with a capital and a lower-case letter, as in `node Arm { }`";
    if (previous == TOKEN_KIND && before(context, 2) != TOKEN_NODE && before(context, 2) != TOKEN_DOT)
        return "a node is a kind and its properties in braces, as in `Sphere { radius: 2 }`";
    const char *hint = hint_for_foreign_word(context, context->start);
    return hint ? hint : hint_for_foreign_word(context, context->token);
}

static const char *hint_for_sign(const Context *context, bool is_parameter) {
    TokenKind kind = context->token->kind, previous = before(context, 1);
    bool is_first = context->start == context->token, is_second = context->start + 1 == context->token;
    if (context->header && context->header->kind == TOKEN_FOR) return "a loop is written `for i in 0..10 { ... }`";
    if (kind == TOKEN_ASSIGN) return hint_for_assign(context);
    if (kind == TOKEN_COLON && is_parameter) return "give a parameter its default with `=`; parameters have no types";
    if (kind == TOKEN_VIA) return "`via` follows a key's value, as in `1s: 5 via ease_out`";
    if (kind == TOKEN_ELSE) return "`else` must follow the `}` of an `if`";
    if (context->header) return NULL;
    if (is_first && in_items(context) && (kind == TOKEN_DOT || token_has(kind, WANTS_VALUE)))
        return "to continue the line before, put this at the end of it";
    if ((kind == TOKEN_COLOR || context->start->kind == TOKEN_COLOR) && !is_first && in_items(context))
        return "`#` with 3 or 6 hex digits is a colour; for a comment, put a space after the `#`";
    if (!token_has(kind, STARTS_VALUE) || !token_has(previous, ENDS_VALUE) || fixed_expectation(context)) return NULL;
    if (kind == TOKEN_LBRACE && previous == TOKEN_NAME)
        return "a node's kind starts with a capital, as in `Sphere { }`";
    if (is_second && previous == TOKEN_NAME && in_items(context))
        return "a property needs `:`, as in `radius: 1`, and a call needs parentheses, as in `print(1)`";
    return "is a comma or an operator missing before this?";
}

// `color: #red` takes its value from the next line, which is where the grammar notices.
static void note_comment_for_color(const Context *context) {
    for (const Token *token = context->start; token < context->token; token++) {
        if (!token_has(token->kind, WANTS_VALUE)) continue;
        const char *after = token_text(context->source, token) + token_length(token);
        uint32_t gap = (uint32_t)strspn(after, " \t"), offset = token->span.end + gap;
        if (after[gap] != '#' || !isalnum((unsigned char)after[gap + 1]) || token[1].span.start == offset) continue;
        diag_note(context->diags, (Span){offset, offset + 1}, "this starts a comment: a colour has 3 or 6 hex digits");
        return;
    }
}

// The `{` of the L-system that the token stands directly in, or NULL.
static const Token *rules_around(const Token *token, const Token *first) {
    for (int depth = 0; token > first;) {
        token--;
        depth += token_has(token->kind, CLOSES) - token_has(token->kind, OPENS);
        if (depth < 0) return token > first && token[-1].kind == TOKEN_LSYSTEM ? token : NULL;
    }
    return NULL;
}

static void explain_rule(const Context *context) {
    TokenKind kind = context->token->kind, previous = before(context, 1), first = context->start->kind;
    bool has_arrow = false, in_formula = false, is_arrow = kind == TOKEN_ARROW || kind == TOKEN_DRAW_ARROW;
    for (const Token *token = context->start; token < context->token; token++) {
        if (token->kind == TOKEN_COLON) in_formula = true;
        if (token->kind != TOKEN_ARROW && token->kind != TOKEN_DRAW_ARROW) continue;
        has_arrow = true;
        in_formula = false;
    }
    const char *expected = "`->` after `%s`",
               *hint = "a rule is written `left < module > right : condition -> successor`";
    if (context->token == context->start) {
        expected = "a module";
    } else if (first == TOKEN_DECLARE) {
        expected = "a module's name";
        hint = "declare names alone, as in `module Leaf, Bud`";
    } else if (in_formula && token_has(previous, WANTS_VALUE)) {
        expected = "a value after `%s`";
    } else if (previous == TOKEN_AXIOM || previous == TOKEN_IGNORE || previous == TOKEN_LESS ||
               previous == TOKEN_GREATER) {
        expected = "a module after `%s`";
        if (previous == first) hint = "the modules follow on the same line, as in `axiom F` and `ignore +-`";
    } else if (has_arrow || first == TOKEN_AXIOM || first == TOKEN_IGNORE) {
        expected = in_formula ? "the end of the rule after its weight" : "a module or the end of the rule";
        hint = is_arrow               ? "put `;` or a line break between rules"
               : kind == TOKEN_LPAREN ? "parameters follow a module, all in one pair of parentheses: `A(1, 2)`"
                                      : NULL;
    } else if (kind == TOKEN_SEPARATOR || kind == TOKEN_RBRACE) {
        hint = "the first word follows `axiom`; to go on with the line before, end that line with `...`";
    }
    report_expected(context, expected);
    if (hint) diag_hint(context->diags, "%s", hint);
}

// `lsystem { axiom F}` goes on, and reads the lines after it as rules.
static void note_brace_module(const Source *source, const Token *opener, const Token *end, Diags *diags) {
    int open_polygons = 0;
    for (const Token *token = opener; token < end; token++) {
        if (token->kind != TOKEN_MODULE) continue;
        char sign = *token_text(source, token);
        open_polygons += (sign == '{') - (sign == '}');
        if (open_polygons >= 0) continue;
        diag_note(diags, token->span, "this `}` is a module; to close the `lsystem`, put a space before it");
        return;
    }
}

// `token` has the span of a bracket that is never closed.
static void note_unclosed_rules(const Source *source, const Tokens *tokens, const Token *token, Diags *diags) {
    const Token *opener = tokens->items;
    while (opener->span.start != token->span.start) opener++;
    if (opener > tokens->items && opener[-1].kind == TOKEN_LSYSTEM)
        note_brace_module(source, opener, &array_last(tokens), diags);
}

void explain_refusal(const Source *source, const Tokens *tokens, const Token *token, Diags *diags) {
    const Token *rules = rules_around(token, tokens->items);
    if (token->mistake) {
        report_mistake(source, token, diags);
        if (token->mistake == MISTAKE_UNCLOSED) note_unclosed_rules(source, tokens, token, diags);
        if (rules && token->mistake != MISTAKE_UNCLOSED) note_brace_module(source, rules, token, diags);
        return;
    }
    Context context = {.source = source, .diags = diags, .token = token};
    look_back(&context, tokens->items);
    if (rules) {
        explain_rule(&context);
        note_brace_module(source, rules, token, diags);
        return;
    }
    bool is_parameter = in_parameters(&context, tokens->items);
    const char *expected = expectation(&context, is_parameter);
    report_expected(&context, expected);

    const char *hint = hint_for_word(&context, strstr(expected, "name") != NULL);
    if (!hint) hint = hint_for_sign(&context, is_parameter);
    if (hint) diag_hint(diags, "%s", hint);
    if (token->kind == TOKEN_INVALID && context.opener)
        diag_note(diags, context.opener->span, "this `%s` is still open", token_spelling(context.opener->kind));
    note_comment_for_color(&context);
}
