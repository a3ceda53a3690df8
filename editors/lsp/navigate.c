// Go to definition, references, highlights and the outline.
#include "editors/lsp/methods.h"
#include "editors/lsp/navigator.h"

#include <string.h>

enum { HIGHLIGHT_READ = 2, HIGHLIGHT_WRITE = 3 };

// The protocol's SymbolKind.
enum {
    OUTLINE_MODULE = 2,
    OUTLINE_CLASS = 5,
    OUTLINE_PROPERTY = 7,
    OUTLINE_FUNCTION = 12,
    OUTLINE_VARIABLE = 13,
    OUTLINE_CONSTANT = 14,
    OUTLINE_OBJECT = 19,
};

static const Symbol *symbol_asked(Navigator *navigator, const Request *request) {
    navigator_open(navigator, request->workspace);
    const Mention *mention = script_mention_at(navigator_read(navigator, request->document), request->offset);
    return mention ? mention->symbol : NULL;
}

json_t *lsp_definition(Request *request) {
    Navigator navigator;
    const Symbol *symbol = symbol_asked(&navigator, request);
    json_t *location = symbol ? document_location(navigator_document(&navigator, symbol->script), symbol->span) : NULL;
    navigator_close(&navigator);
    return location;
}

json_t *lsp_references(Request *request) {
    Navigator navigator;
    const Symbol *symbol = symbol_asked(&navigator, request);
    bool wants_definition =
        !json_is_false(json_object_get(json_object_get(request->params, "context"), "includeDeclaration"));
    json_t *locations = json_array();
    DocumentList reach = symbol ? navigator_reach(&navigator, symbol) : (DocumentList){0};
    for (size_t i = 0; symbol && i < reach.count; i++) {
        const Document *document = reach.items[i];
        if (symbol->sort != SYMBOL_FILE && !strstr(document->source->text, symbol->name)) continue;
        const Script *script = navigator_read(&navigator, document);
        for (size_t j = 0; j < script->mentions.count; j++) {
            const Mention *mention = &script->mentions.items[j];
            if (mention->symbol == symbol && (wants_definition || !mention->is_definition))
                json_array_append_new(locations, document_location(document, mention->span));
        }
    }
    array_free(&reach);
    navigator_close(&navigator);
    return locations;
}

// Built-ins have no symbol, and are told apart by name.
static bool means_the_same(const Mention *a, const Mention *b) {
    return a->symbol == b->symbol && (a->symbol || a->is_member == b->is_member) && strcmp(a->name, b->name) == 0;
}

json_t *lsp_highlights(Request *request) {
    Navigator navigator;
    navigator_open(&navigator, request->workspace);
    const Script *script = navigator_read(&navigator, request->document);
    const Mention *asked = script_mention_at(script, request->offset);
    json_t *highlights = json_array();
    for (size_t i = 0; asked && i < script->mentions.count; i++) {
        const Mention *mention = &script->mentions.items[i];
        if (!means_the_same(asked, mention)) continue;
        json_array_append_new(highlights,
                              json_pack("{s:o, s:i}", "range", document_range(request->document, mention->span), "kind",
                                        mention->is_definition ? HIGHLIGHT_WRITE : HIGHLIGHT_READ));
    }
    navigator_close(&navigator);
    return highlights;
}

// 0 for what the outline leaves out.
static int outline_kind(const Symbol *symbol) {
    if (!symbol->name[0] || !symbol->node) return 0;
    switch (symbol->sort) {
    case SYMBOL_LET: return symbol->routine ? OUTLINE_FUNCTION : OUTLINE_VARIABLE;
    case SYMBOL_PARAM: return OUTLINE_CONSTANT;
    case SYMBOL_FUNCTION: return OUTLINE_FUNCTION;
    case SYMBOL_KIND: return OUTLINE_CLASS;
    case SYMBOL_ALIAS: return OUTLINE_MODULE;
    case SYMBOL_PARAMETER: {
        const Symbol *kind = symbol->parent && symbol->parent->sort == SYMBOL_KIND ? symbol->parent : NULL;
        return kind && symbol->scope.end == kind->node->span.end ? OUTLINE_PROPERTY : 0;
    }
    default: return 0;
    }
}

static json_t *outline_entry(const Document *document, AstName name, int kind, Span whole) {
    return json_pack("{s:o, s:i, s:o, s:o, s:[]}", "name", lsp_string(name.text, strlen(name.text)), "kind", kind,
                     "range", document_range(document, span_join(whole, whole.end < name.span.end ? name.span : whole)),
                     "selectionRange", document_range(document, name.span), "children");
}

typedef struct {
    Span span;
    json_t *entry;
} Outlined;

typedef ARRAY(Outlined) Outline;

// The nodes that stand in a body, and those in theirs.
static void outline_nodes(Outline *outline, const Document *document, const Ast *body) {
    for (const Ast *item = body->items.first; item; item = item->next) {
        const Ast *rest = item;
        for (; rest && rest->kind == AST_IF; rest = rest->branch.otherwise)
            outline_nodes(outline, document, rest->branch.then);
        if (rest && rest->kind == AST_BODY) outline_nodes(outline, document, rest);
        if (item->kind == AST_FOR) outline_nodes(outline, document, item->loop.body);
        if (item->kind == AST_NODE_DEF) outline_nodes(outline, document, item->function.body);
        if (item->kind != AST_NODE) continue;
        json_t *entry = outline_entry(document, item->node.kind, OUTLINE_OBJECT, item->span);
        array_push(outline, (Outlined){item->span, entry});
        outline_nodes(outline, document, item->node.body);
    }
}

static int compare_outlined(const void *a, const void *b) {
    uint32_t first = ((const Outlined *)a)->span.start, second = ((const Outlined *)b)->span.start;
    return (first > second) - (first < second);
}

// Puts each entry into the one whose text holds it.
static json_t *nest(Outline *outline) {
    if (outline->count) qsort(outline->items, outline->count, sizeof(Outlined), compare_outlined);
    json_t *top = json_array();
    Outline open = {0};
    for (size_t i = 0; i < outline->count; i++) {
        Outlined next = outline->items[i];
        while (open.count && array_last(&open).span.end <= next.span.start) open.count--;
        json_array_append_new(open.count ? json_object_get(array_last(&open).entry, "children") : top, next.entry);
        array_push(&open, next);
    }
    array_free(&open);
    return top;
}

json_t *lsp_outline(Request *request) {
    Navigator navigator;
    navigator_open(&navigator, request->workspace);
    const Document *document = request->document;
    const Script *script = navigator_read(&navigator, document);
    Outline outline = {0};
    for (size_t i = 0; i < script->symbols.count; i++) {
        const Symbol *symbol = script->symbols.items[i];
        int kind = outline_kind(symbol);
        if (!kind) continue;
        json_t *entry = outline_entry(document, (AstName){symbol->name, symbol->span}, kind, symbol->node->span);
        array_push(&outline, (Outlined){symbol->node->span, entry});
    }
    if (script->tree) outline_nodes(&outline, document, script->tree);
    json_t *entries = nest(&outline);
    array_free(&outline);
    navigator_close(&navigator);
    return entries;
}
