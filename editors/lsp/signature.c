// textDocument/signatureHelp: the function whose arguments are being written, and the parameter that is next.
#include "editors/lsp/assist.h"

#include <string.h>

static json_int_t utf16_length(const char *start, const char *end) {
    json_int_t units = 0;
    for (const unsigned char *at = (const unsigned char *)start; at < (const unsigned char *)end; at++)
        units += ((*at & 0xc0) != 0x80) + (*at >= 0xf0);
    return units;
}

static bool takes_offsets(const json_t *client) {
    static const char *const path[] = {"textDocument", "signatureHelp", "signatureInformation", "parameterInformation",
                                       "labelOffsetSupport"};
    for (size_t i = 0; i < COUNT_OF(path); i++) client = json_object_get(client, path[i]);
    return json_is_true(client);
}

// Offsets are better where the client has them: the text `a` is also found in the function's name.
static json_t *describe_parameters(const Entry *function, const char *signature, bool as_offsets) {
    json_t *parameters = json_array();
    const char *start = signature + strlen(function->name) + strlen("(");
    for (size_t i = 0; i < function->member_count; i++) {
        Entry member = function->members[i];
        member.owner = "";
        Text text = {0};
        entry_signature(&member, &text);
        const char *end = start + text.length;
        json_t *label = as_offsets ? json_pack("[I, I]", utf16_length(signature, start), utf16_length(signature, end))
                                   : lsp_string(text.chars, text.length);
        json_array_append_new(
            parameters, json_pack("{s:o, s:s*}", "label", label, "documentation", *member.help ? member.help : NULL));
        start = end + strlen(", ");
        text_free(&text);
    }
    return parameters;
}

// One past the last parameter if none takes the argument.
static size_t active_parameter(Assist *assist, const Entry *function) {
    Enclosure call = assist->cursor.call;
    const Token *here = assist->cursor.here;
    if (assist->cursor.site == SITE_ITEM && call.is_innermost && here->kind == TOKEN_NAME &&
        here[1].kind == TOKEN_COLON)
        call.label = here;
    const Entry *member = assist_member(assist, &call);
    for (size_t i = 0; i < function->member_count; i++) {
        const char *name = function->members[i].name;
        if (member ? strcmp(name, member->name) == 0 : call.label && name[0] == '*') return i;
    }
    return function->member_count;
}

json_t *lsp_signature_help(Request *request) {
    Assist assist;
    assist_open(&assist, request);
    const Entry *function = assist_owner(&assist, &assist.cursor.call);
    json_t *result = NULL;
    if (function && function->sort == ENTRY_FUNCTION) {
        Text label = {0}, help = {0};
        entry_signature(function, &label);
        text_add(&help, function->help);
        result = json_pack("{s:[{s:o, s:o, s:o}], s:i, s:I}", "signatures", "label",
                           lsp_string(label.chars, label.length), "documentation", assist_markdown(&help), "parameters",
                           describe_parameters(function, label.chars, takes_offsets(request->workspace->client)),
                           "activeSignature", 0, "activeParameter", (json_int_t)active_parameter(&assist, function));
        text_free(&label);
    }
    assist_close(&assist);
    return result;
}
