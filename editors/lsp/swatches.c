// textDocument/documentColor and colorPresentation: `#f80` and `rgb(1, 0.5, 0)`. Both are sRGB, as the protocol's are.
#include "editors/lsp/methods.h"

#include <math.h>
#include <string.h>

static void read_hex(const Source *source, const Token *token, double color[3]) {
    const char *digits = token_text(source, token) + 1;
    size_t width = (token_length(token) - 1) / 3;
    for (int i = 0; i < 3; i++, digits += width)
        color[i] = (double)strtol((char[]){digits[0], digits[width - 1], '\0'}, NULL, 16) / 255;
}

static const Token *next_code(const Token *token) {
    do token++;
    while (token->kind == TOKEN_NEWLINE || token->kind == TOKEN_COMMENT);
    return token;
}

// Gives the closing bracket of `rgb` with three numbers from 0 to 1, or NULL. A picker would lose a brighter colour.
static const Token *read_rgb(const Source *source, const Token *token, double color[3]) {
    if (token->kind != TOKEN_NAME || strncmp(token_text(source, token), "rgb", token_length(token)) != 0 ||
        token_length(token) != strlen("rgb"))
        return NULL;
    token++;
    for (int i = 0; i < 3; i++) {
        if (token->kind != (i ? TOKEN_COMMA : TOKEN_LPAREN)) return NULL;
        token = next_code(token);
        if (token->kind != TOKEN_NUMBER) return NULL;
        color[i] = strtod(token_text(source, token), NULL);
        if (color[i] > 1) return NULL;
        token = next_code(token);
    }
    if (token->kind == TOKEN_COMMA) token = next_code(token);
    return token->kind == TOKEN_RPAREN ? token : NULL;
}

json_t *lsp_document_color(Request *request) {
    const Document *document = request->document;
    json_t *swatches = json_array();
    for (const Token *token = document->tokens.items; token->kind != TOKEN_END; token++) {
        double color[3] = {0};
        const Token *last = token;
        if (token->kind == TOKEN_COLOR)
            read_hex(document->source, token, color);
        else
            last = read_rgb(document->source, token, color);
        if (!last || (token > document->tokens.items && token[-1].kind == TOKEN_DOT)) continue;
        json_array_append_new(swatches, json_pack("{s:o, s:{s:f, s:f, s:f, s:f}}", "range",
                                                  document_range(document, span_join(token->span, last->span)), "color",
                                                  "red", color[0], "green", color[1], "blue", color[2], "alpha", 1.0));
    }
    return swatches;
}

json_t *lsp_color_presentation(Request *request) {
    static const char *const channels[] = {"red", "green", "blue"};
    double color[3];
    long levels[3];
    for (int i = 0; i < 3; i++) {
        const json_t *level = json_object_get(json_object_get(request->params, "color"), channels[i]);
        if (!json_is_number(level)) return request_fail(request, LSP_INVALID_PARAMS, "no `color.%s`", channels[i]);
        color[i] = fmin(fmax(json_number_value(level), 0), 1);
        levels[i] = lround(255 * color[i]);
    }
    json_t *hex = json_sprintf("#%02lx%02lx%02lx", levels[0], levels[1], levels[2]);
    json_t *call = json_sprintf("rgb(%.3g, %.3g, %.3g)", color[0], color[1], color[2]);
    uint32_t start = 0; // an editor takes the first, which keeps the notation
    const json_t *position = json_object_get(json_object_get(request->params, "range"), "start");
    bool is_call =
        document_offset(request->document, position, &start) && *document_text(request->document, start) == 'r';
    return json_pack("[{s:o}, {s:o}]", "label", is_call ? call : hex, "label", is_call ? hex : call);
}
