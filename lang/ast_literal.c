// The values of single tokens.
#include "lang/ast_build.h"
#include "lang/base/suggest.h"
#include "lang/base/utf8.h"

#include <math.h>
#include <string.h>

Ast *ast_bool(AstBuilder *builder, const Token *token) {
    Ast *node = ast_new(builder, AST_BOOL, token->span);
    node->boolean = token->kind == TOKEN_TRUE;
    return node;
}

Ast *ast_number(AstBuilder *builder, const Token *token) {
    Ast *node = ast_new(builder, AST_NUMBER, token->span);
    node->number = strtod(token_text(builder->source, token), NULL);
    if (isinf(node->number)) diag_error(builder->diags, token->span, "this number is too large; the most is 1.79e308");
    return node;
}

// What `\letter` stands for, or NUL.
static char unescaped(char letter) {
    switch (letter) {
    case 'n': return '\n';
    case 't': return '\t';
    case '"':
    case '\\': return letter;
    default: return '\0';
    }
}

// Copies the character or escape at `text`, which is at `offset`. Returns the bytes read, or 0 after an error.
static uint32_t read_character(Diags *diags, const char *text, uint32_t offset, char **out) {
    if (text[0] == '\\') {
        if (unescaped(text[1])) {
            *(*out)++ = unescaped(text[1]);
            return 2;
        }
        uint32_t length = 1 + utf8_decode(text + 1).length;
        diag_error(diags, (Span){offset, offset + length}, "unknown escape `%.*s`", (int)length, text);
        diag_hint(diags, "the escapes are `\\n`, `\\t`, `\\\"` and `\\\\`; in a path, write `/`");
        return 0;
    }
    Utf8Char next = utf8_decode(text);
    if (next.code == UTF8_INVALID && next.length == 1) {
        diag_error(diags, (Span){offset, offset + 1}, "this string is not valid UTF-8");
        diag_hint(diags, "save the file as UTF-8");
        return 0;
    }
    memcpy(*out, text, next.length);
    *out += next.length;
    return next.length;
}

Ast *ast_string(AstBuilder *builder, const Token *token) {
    const char *text = token_text(builder->source, token);
    char *chars = arena_alloc(builder->arena, token_length(token), 1), *end = chars;
    for (uint32_t i = 1, read = 1; read && i + 1 < token_length(token); i += read)
        read = read_character(builder->diags, text + i, token->span.start + i, &end);
    Ast *node = ast_new(builder, AST_STRING, token->span);
    node->string.chars = chars;
    node->string.length = (uint32_t)(end - chars);
    return node;
}

static int hex_value(char digit) { return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10; }

Ast *ast_color(AstBuilder *builder, const Token *token) {
    Ast *node = ast_new(builder, AST_COLOR, token->span);
    const char *digits = token_text(builder->source, token) + 1;
    size_t width = (token_length(token) - 1) / 3;
    for (int channel = 0; channel < 3; channel++, digits += width)
        node->color[channel] = (uint8_t)(16 * hex_value(digits[0]) + hex_value(digits[width - 1]));
    return node;
}

Ast *ast_name(AstBuilder *builder, const Token *token) {
    Ast *node = ast_new(builder, AST_NAME, token->span);
    node->name = ast_name_of(builder, token);
    return node;
}

static void report_unknown_attribute(Diags *diags, AstName name) {
    Suggestion suggestion = {.word = name.text + 1};
    Input nearest = INPUT_TIME;
    Text all = {0};
    for (Input input = 0; input < INPUT_COUNT; input++) {
        if (input_name(input)[0] != '@') continue;
        suggest_offer(&suggestion, input_name(input) + 1);
        if (suggestion.best == input_name(input) + 1) nearest = input;
        text_format(&all, " %s", input_name(input));
    }
    diag_error(diags, name.span, "unknown attribute `%s`", name.text);
    if (suggestion.best || strcmp(suggestion.word, input_name(INPUT_TIME)) == 0)
        diag_hint(diags, "did you mean `%s`?", input_name(nearest));
    else
        diag_hint(diags, "the attributes are%s", text_chars(&all));
    text_free(&all);
}

Ast *ast_attribute(AstBuilder *builder, const Token *token) {
    Ast *node = ast_new(builder, AST_ATTRIBUTE, token->span);
    AstName name = ast_name_of(builder, token);
    while (node->input < INPUT_COUNT && strcmp(name.text, input_name(node->input)) != 0) node->input++;
    if (node->input == INPUT_COUNT) report_unknown_attribute(builder->diags, name);
    return node;
}
