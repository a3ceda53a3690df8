// textDocument/hover: the help for the word at the cursor, and what a script's name was last seen to hold.
#include "editors/lsp/assist.h"

static void add_value(const KnownValue *known, Text *out) {
    if (known->varies[0])
        text_format(out, "\nA `%s` that varies with `%s`.\n", known->type, known->varies);
    else if (known->value[0])
        text_format(out, "\nA `%s`:\n```\n%s\n```\n", known->type, known->value);
    else
        text_format(out, "\nA `%s`.\n", known->type);
}

static void explain_import(Assist *assist, Text *out) {
    const Mention *mention = script_mention_at(assist->script, assist->request->offset);
    if (!mention || !mention->symbol) return;
    Symbols names = script_exports(mention->symbol->script);
    for (size_t i = 0; i < names.count; i++)
        text_format(out, "%s`%s`%s", i ? "" : "Defines ", names.items[i]->name, i + 1 < names.count ? ", " : ".\n");
    array_free(&names);
}

static void explain_word(Assist *assist, const Token *word, Text *out) {
    const Cursor *cursor = &assist->cursor;
    const Token *qualifier = cursor_qualifier(cursor, word);
    const Enclosure *enclosure = cursor->call.name ? &cursor->call : &cursor->node;
    bool is_label = cursor->site == SITE_ITEM && word[1].kind == TOKEN_COLON;
    const Entry *owner = NULL, *entry = NULL;
    if (qualifier) owner = assist_kind_held(assist, qualifier);
    if (is_label && enclosure->is_innermost) owner = assist_owner(assist, enclosure);
    const Symbol *symbol = owner ? NULL : assist_symbol(assist, word);
    if (owner)
        entry = entry_member(owner, assist_word(assist, word));
    else if (symbol || !is_label)
        entry = assist_entry(assist, word);
    if (!entry) return;
    entry_markdown(entry, out);
    KnownValue known;
    if (entry->sort == ENTRY_CONSTANT && assist_value(assist, symbol, &known)) add_value(&known, out);
}

json_t *lsp_hover(Request *request) {
    Assist assist;
    assist_open(&assist, request);
    const Token *token = assist.cursor.here;
    bool is_word = token->kind == TOKEN_NAME || token->kind == TOKEN_KIND || token->kind == TOKEN_ATTRIBUTE ||
                   token_has(token->kind, KEYWORD);
    Text text = {0};
    if (assist.cursor.site == SITE_IMPORT)
        explain_import(&assist, &text);
    else if (is_word && token->span.start == assist.cursor.word.start)
        explain_word(&assist, token, &text);
    json_t *hover = NULL;
    if (text.length)
        hover = json_pack("{s:o, s:o}", "contents", assist_markdown(&text), "range",
                          document_range(request->document, token->span));
    assist_close(&assist);
    return hover;
}
