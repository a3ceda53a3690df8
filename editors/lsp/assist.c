// From tokens to catalogue entries, by way of the script's own definitions.
#include "editors/lsp/assist.h"

#include "editors/catalogue_build.h"

#include <string.h>

void assist_open(Assist *assist, const Request *request) {
    const Source *source = request->document->source;
    *assist = (Assist){.request = request,
                       .cursor = cursor_read(source, request->offset),
                       .language = workspace_catalogue(request->workspace)};
    navigator_open(&assist->navigator, request->workspace);
    assist->script = navigator_read(&assist->navigator, request->document);
}

void assist_close(Assist *assist) {
    cursor_free(&assist->cursor);
    navigator_close(&assist->navigator);
    catalogue_free(&assist->own);
}

const char *assist_word(Assist *assist, const Token *token) {
    return arena_string(&assist->own.arena, token_text(assist->cursor.source, token), token_length(token));
}

static const Symbol *look_up(Assist *assist, const Token *name) {
    const Mention *mention = script_mention_at(assist->script, name->span.start);
    if (mention && mention->span.start == name->span.start) return mention->symbol;
    return resolver_lookup(&assist->navigator.resolver, assist->script, name->span.start, assist_word(assist, name));
}

const Symbol *assist_symbol(Assist *assist, const Token *name) {
    const Token *qualifier = cursor_qualifier(&assist->cursor, name);
    if (!qualifier) return look_up(assist, name);
    const Symbol *alias = look_up(assist, qualifier);
    return alias && alias->module ? script_export(alias->module, assist_word(assist, name)) : NULL;
}

const Entry *assist_describe(Assist *assist, const Symbol *symbol) {
    static const char *const helps[SYMBOL_FILE + 1] = {
        [SYMBOL_PARAMETER] = "A parameter.",
        [SYMBOL_VARIABLE] = "A variable of a `for` or of a rule.",
        [SYMBOL_CHILDREN] = "The list of the nodes that the caller put inside.",
        [SYMBOL_ALIAS] = "Holds the names of an imported file.",
        [SYMBOL_MODULE] = "A module of an L-system.",
    };
    const Symbol *original = symbol;
    while (symbol->routine && original->same_as) original = original->same_as;
    if (original != symbol) {
        Entry entry = *assist_describe(assist, original);
        entry.name = symbol->name;
        catalogue_add(&assist->own, entry, entry.members, entry.member_count);
    } else if (symbol->node && !helps[symbol->sort]) {
        catalogue_add_definition(&assist->own, symbol->script->source, symbol->node);
    } else {
        Entry entry = entry_blank(symbol->sort == SYMBOL_FUNCTION ? ENTRY_FUNCTION : ENTRY_CONSTANT, symbol->name, "");
        if (helps[symbol->sort]) entry.help = helps[symbol->sort];
        catalogue_add(&assist->own, entry, NULL, 0);
    }
    return array_last(&assist->own.entries);
}

const Entry *assist_entry(Assist *assist, const Token *name) {
    const Symbol *symbol = assist_symbol(assist, name);
    if (symbol) return assist_describe(assist, symbol);
    if (cursor_qualifier(&assist->cursor, name)) return NULL;
    return catalogue_find(assist->language, assist_word(assist, name));
}

// `keys(...)` is syntax, but reads like a call.
static const Entry *describe_keys(Assist *assist) {
    static const struct {
        const char *name, *type, *initial, *constraint, *help;
    } rows[] = {
#define KEYS_OPTION(id, ...) {__VA_ARGS__},
#include "runtime/vm/keys_options.def"
#undef KEYS_OPTION
    };
    Entry options[COUNT_OF(rows)], keys = entry_blank(ENTRY_FUNCTION, "keys", "keywords");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        options[i] = entry_blank(ENTRY_PARAMETER, rows[i].name, "");
        options[i].type = rows[i].type;
        options[i].initial = rows[i].initial;
        options[i].constraint = rows[i].constraint;
        options[i].help = rows[i].help;
    }
    keys.help = catalogue_find(assist->language, "keys")->help;
    catalogue_add(&assist->own, keys, options, COUNT_OF(options));
    return array_last(&assist->own.entries);
}

const Entry *assist_owner(Assist *assist, const Enclosure *enclosure) {
    if (!enclosure->name) return NULL;
    if (enclosure->name->kind == TOKEN_KEYS) return describe_keys(assist);
    if (enclosure->name->kind == TOKEN_NODE) return catalogue_find(assist->language, "kinds.Group");
    const Entry *entry = assist_entry(assist, enclosure->name);
    return entry && (entry->sort == ENTRY_KIND || entry->sort == ENTRY_FUNCTION) ? entry : NULL;
}

const Entry *assist_member(Assist *assist, const Enclosure *enclosure) {
    const Entry *owner = assist_owner(assist, enclosure);
    if (!owner) return NULL;
    if (enclosure->label) return entry_member(owner, assist_word(assist, enclosure->label));
    if (owner->sort != ENTRY_FUNCTION) return NULL;
    for (size_t i = 0; i < owner->member_count; i++)
        if (i == enclosure->position || owner->members[i].name[0] == '.') return &owner->members[i];
    return NULL;
}

const Token *assist_definition(const Assist *assist, const Symbol *symbol) {
    if (!symbol || symbol->script != assist->script || (symbol->sort != SYMBOL_LET && symbol->sort != SYMBOL_PARAM))
        return NULL;
    for (const Token *token = assist->cursor.tokens.items; token->kind != TOKEN_END; token++)
        if (token->span.start == symbol->span.start) return token[1].kind == TOKEN_ASSIGN ? token + 2 : NULL;
    return NULL;
}

const Entry *assist_kind_held(Assist *assist, const Token *name) {
    const Symbol *symbol = assist_symbol(assist, name);
    const Token *value = assist_definition(assist, symbol);
    const Entry *entry = NULL;
    KnownValue known;
    if (value && value->kind == TOKEN_KIND && value[1].kind == TOKEN_LBRACE)
        entry = assist_entry(assist, value);
    else if (assist_value(assist, symbol, &known))
        entry = catalogue_find(assist->language, known.type);
    return entry && entry->sort == ENTRY_KIND ? entry : NULL;
}

bool assist_value(const Assist *assist, const Symbol *symbol, KnownValue *out) {
    return symbol && symbol->is_top_level && symbol->script == assist->script &&
           workspace_value(assist->request->workspace, assist->request->document, symbol->name, out);
}

json_t *assist_markdown(Text *text) {
    json_t *markup = json_pack("{s:s, s:o}", "kind", "markdown", "value", lsp_string(text_chars(text), text->length));
    text_free(text);
    return markup;
}
