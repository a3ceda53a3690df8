// textDocument/completion: all that may stand at the cursor, the most particular first. The editor filters it.
#include "editors/lsp/assist.h"

#include <dirent.h>
#include <string.h>

// The protocol's CompletionItemKind.
typedef enum {
    ICON_FUNCTION = 3,
    ICON_FIELD = 5,
    ICON_VARIABLE = 6,
    ICON_CLASS = 7,
    ICON_MODULE = 9,
    ICON_PROPERTY = 10,
    ICON_KEYWORD = 14,
    ICON_FILE = 17,
    ICON_CHOICE = 20,
    ICON_CONSTANT = 21,
} Icon;

typedef struct {
    Assist assist;
    json_t *items;
    json_t *offered; // a set of what they insert
    json_t *range;   // that they replace
} Offers;

// Gives the new item, or NULL if a name from further in hides it.
static json_t *offer(Offers *offers, const char *label, const char *suffix, Icon icon) {
    Text text = {0};
    text_format(&text, "%s%s", label, suffix);
    json_t *item = NULL;
    if (!json_object_get(offers->offered, text.chars)) {
        json_object_set_new_nocheck(offers->offered, text.chars, json_true());
        item = json_pack("{s:o, s:i, s:o, s:{s:O, s:o}}", "label", lsp_string(label, strlen(label)), "kind", icon,
                         "sortText", json_sprintf("%06zu", json_array_size(offers->items)), "textEdit", "range",
                         offers->range, "newText", lsp_string(text.chars, text.length));
        json_array_append_new(offers->items, item);
    }
    text_free(&text);
    return item;
}

static void offer_entry(Offers *offers, const Entry *entry, const char *suffix) {
    static const Icon icons[] = {
        [ENTRY_KEYWORD] = ICON_KEYWORD,   [ENTRY_ATTRIBUTE] = ICON_VARIABLE, [ENTRY_FUNCTION] = ICON_FUNCTION,
        [ENTRY_CONSTANT] = ICON_CONSTANT, [ENTRY_KIND] = ICON_CLASS,         [ENTRY_PROPERTY] = ICON_PROPERTY,
        [ENTRY_PARAMETER] = ICON_PROPERTY};
    json_t *item = offer(offers, entry->name, suffix, icons[entry->sort]);
    if (!item) return;
    Text text = {0};
    entry_signature(entry, &text);
    json_object_set_new(item, "detail", lsp_string(text.chars, text.length));
    text_free(&text);
    text_add(&text, entry->help);
    if (text.length) json_object_set_new(item, "documentation", assist_markdown(&text));
    text_free(&text);
}

// Frees the list.
static void offer_symbols(Offers *offers, Symbols symbols) {
    for (size_t i = 0; i < symbols.count; i++)
        if (symbols.items[i]->sort != SYMBOL_MODULE)
            offer_entry(offers, assist_describe(&offers->assist, symbols.items[i]), "");
    array_free(&symbols);
}

static void offer_files(Offers *offers, const char *script_path, const char *suffix) {
    const char *slash = strrchr(script_path, '/'), *own_name = slash ? slash + 1 : script_path;
    char *folder = arena_string(&offers->assist.own.arena, script_path, (size_t)(own_name - script_path));
    struct dirent **files = NULL;
    int count = scandir(folder, &files, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char *name = files[i]->d_name, *extension = strrchr(name, '.');
        if (extension && name[0] != '.' && strcmp(name, own_name) != 0) {
            if (strcmp(extension, ".anim") == 0) *extension = '\0';
            if (!*extension || strcasecmp(extension, ".lua") == 0) offer(offers, name, suffix, ICON_FILE);
        }
        free(files[i]);
    }
    free(files);
}

static const char *missing_quote(const Cursor *cursor) { return cursor->here->kind == TOKEN_STRING ? "" : "\""; }

static void offer_imports(Offers *offers) {
    const Request *request = offers->assist.request;
    const char *suffix = missing_quote(&offers->assist.cursor);
    if (request->document->path) offer_files(offers, request->document->path, suffix);
    for (const LibraryScript *script = request->workspace->library; script->name; script++)
        if (strcmp(script->name, "prelude") != 0 && strcmp(script->name, "show") != 0) // the latter serves the commands
            offer(offers, script->name, suffix, ICON_MODULE);
}

// The quoted words of the constraint, or else the default, of what is being set.
static void offer_choices(Offers *offers) {
    Assist *assist = &offers->assist;
    const Cursor *cursor = &assist->cursor;
    const Entry *member = assist_member(assist, cursor->call.name ? &cursor->call : &cursor->node);
    if (!member) return;
    bool in_string = cursor->site == SITE_STRING;
    const char *start = strchr(member->constraint[0] ? member->constraint : member->initial, '"');
    for (const char *end; start && (end = strchr(start + 1, '"')); start = strchr(end + 1, '"')) {
        size_t length = in_string ? (size_t)(end - start) - 1 : (size_t)(end - start) + 1;
        offer(offers, arena_string(&assist->own.arena, start + in_string, length),
              in_string ? missing_quote(cursor) : "", ICON_CHOICE);
    }
}

static void offer_fields(Offers *offers) {
    Assist *assist = &offers->assist;
    const Token *owner = cursor_qualifier(&assist->cursor, assist->cursor.here);
    if (!owner) return;
    const Symbol *symbol = assist_symbol(assist, owner);
    if (symbol && symbol->module) offer_symbols(offers, script_exports(symbol->module));
    const Entry *kind = assist_kind_held(assist, owner);
    for (size_t i = 0; kind && i < kind->member_count; i++) offer_entry(offers, &kind->members[i], "");
    if (kind) offer(offers, "children", "", ICON_FIELD);
    const Token *value = assist_definition(assist, symbol);
    Tokens labels = value && value->kind == TOKEN_LBRACE ? cursor_labels(&assist->cursor, value) : (Tokens){0};
    for (size_t i = 0; i < labels.count; i++) offer(offers, assist_word(assist, &labels.items[i]), "", ICON_FIELD);
    array_free(&labels);
    const Entry *entry = assist_entry(assist, owner);
    KnownValue known = {.type = entry && entry->sort != ENTRY_FUNCTION ? entry->type : ""}, evaluated;
    if (assist_value(assist, symbol, &evaluated)) known = evaluated;
    for (const char *const *field = type_fields(known.type); *field; field++) offer(offers, *field, "", ICON_FIELD);
}

static void offer_unset_members(Offers *offers, const Enclosure *enclosure) {
    const Cursor *cursor = &offers->assist.cursor;
    const Entry *owner = enclosure->is_innermost ? assist_owner(&offers->assist, enclosure) : NULL;
    if (!owner) return;
    const Token *here = cursor->here;
    bool has_colon = here->kind != TOKEN_END && here->span.start == cursor->word.start && here[1].kind == TOKEN_COLON;
    Tokens labels = cursor_labels(cursor, enclosure->open);
    for (size_t i = owner->sort == ENTRY_FUNCTION ? enclosure->position : 0; i < owner->member_count; i++) {
        const Entry *member = &owner->members[i];
        bool is_free = !strchr(".*", member->name[0]);
        for (size_t k = 0; is_free && k < labels.count; k++)
            is_free = !cursor_spells(cursor, &labels.items[k], member->name);
        if (is_free) offer_entry(offers, member, has_colon ? "" : ": ");
    }
    array_free(&labels);
}

// A parameter of a script's kind may end up in any property.
static Inputs allowed_inputs(Assist *assist) {
    const Entry *property = assist->cursor.may_substitute ? NULL : assist_member(assist, &assist->cursor.node);
    return property && !property->line ? property->inputs : ~(Inputs)0;
}

static bool is_among(Inputs inputs, const char *name) {
    for (Input input = 0; input < INPUT_COUNT; input++)
        if (strcmp(input_name(input), name) == 0) return inputs >> input & 1;
    return false;
}

static void offer_code(Offers *offers) {
    Assist *assist = &offers->assist;
    const Cursor *cursor = &assist->cursor;
    bool wants_attribute = *document_text(assist->request->document, cursor->word.start) == '@';
    if (!wants_attribute) {
        if (cursor->site == SITE_ITEM) offer_unset_members(offers, cursor->call.name ? &cursor->call : &cursor->node);
        offer_choices(offers);
        offer_symbols(offers, resolver_visible(&assist->navigator.resolver, assist->script, cursor->word.start));
    }
    Inputs inputs = allowed_inputs(assist);
    for (size_t i = 0; i < assist->language->entries.count; i++) {
        const Entry *entry = assist->language->entries.items[i];
        bool is_built_in = !entry->line && entry->name[0] != '_';
        if (entry->sort == ENTRY_ATTRIBUTE ? is_among(inputs, entry->name) : is_built_in && !wants_attribute)
            offer_entry(offers, entry, "");
    }
}

json_t *lsp_completion(Request *request) {
    Offers offers = {.items = json_array(), .offered = json_object()};
    assist_open(&offers.assist, request);
    offers.range = document_range(request->document, offers.assist.cursor.word);
    switch (offers.assist.cursor.site) {
    case SITE_NONE:
    case SITE_NAMING: break;
    case SITE_IMPORT: offer_imports(&offers); break;
    case SITE_STRING: offer_choices(&offers); break;
    case SITE_FIELD: offer_fields(&offers); break;
    case SITE_ITEM:
    case SITE_VALUE: offer_code(&offers); break;
    }
    json_decref(offers.range);
    json_decref(offers.offered);
    assist_close(&offers.assist);
    return offers.items;
}
