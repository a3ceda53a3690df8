#include "editors/lsp/diagnostics.h"

#include "lang/base/map.h"
#include "runtime/system/path.h"

#include <string.h>

enum { LSP_ERROR = 1, LSP_WARNING, LSP_INFORMATION };
enum { MOST_DIAGNOSTICS = 200 };

typedef struct {
    Workspace *workspace;
    const Document *document;
    const Sources *sources;
    const Source *main;
} Origin;

static const Document *document_of(const Origin *origin, const Source *source) {
    if (source == origin->main) return origin->document;
    if (!source->is_library) return workspace_file(origin->workspace, source->path);
    char *name = mem_string(path_name(source->path));
    name[path_extension(name) - name] = '\0';
    const Document *document = workspace_library(origin->workspace, name);
    free(name);
    return document;
}

// The first import of `importer` through which it reaches `goal`, or NULL.
static const Ast *import_towards(Workspace *workspace, const Document *importer, const Document *goal, Map *seen) {
    if (map_insert(seen, (uintptr_t)importer)->number++) return NULL;
    for (const Ast *item = importer->tree->items.first; item; item = item->next) {
        if (item->kind != AST_IMPORT) continue;
        const char *name = item->import.path.text;
        const Document *imported = workspace_import(workspace, importer, name);
        bool is_extension = !imported && goal->path && strcmp(path_name(name), path_name(goal->path)) == 0;
        if (is_extension || imported == goal || (imported && import_towards(workspace, imported, goal, seen)))
            return item;
    }
    return NULL;
}

static json_t *range_for_foreign(const Origin *origin, const Diag *diag, const Source *source) {
    for (size_t i = 0; i < diag->calls.count; i++)
        if (source_holds(origin->main, diag->calls.items[i].span.start))
            return source_range(origin->main, diag->calls.items[i].span);
    // A file that fails as it runs was reached through the file of the outermost call.
    const Source *caller =
        diag->calls.count ? sources_locate(origin->sources, array_last(&diag->calls).span.start).source : NULL;
    if (caller) source = caller;
    const Document *goal = source ? document_of(origin, source) : NULL;
    Map seen = {0};
    const Ast *import = goal ? import_towards(origin->workspace, origin->document, goal, &seen) : NULL;
    map_free(&seen);
    return document_range(origin->document, import ? import->import.path.span : (Span){0});
}

static void add_related(const Origin *origin, json_t *related, Span span, const char *message) {
    const Source *source = sources_locate(origin->sources, span.start).source;
    const Document *document = source ? document_of(origin, source) : NULL;
    if (!document) return;
    json_array_append_new(related,
                          json_pack("{s{ssso}so}", "location", "uri", document->uri, "range",
                                    source_range(source, span), "message", lsp_string(message, strlen(message))));
}

// Takes the range.
static json_t *diagnostic(json_t *range, int severity, const char *message) {
    return json_pack("{sosissso}", "range", range, "severity", severity, "source", "anim", "message",
                     lsp_string(message, strlen(message)));
}

json_t *diagnostic_remark(json_t *range, const char *message) { return diagnostic(range, LSP_INFORMATION, message); }

static json_t *convert(const Origin *origin, const Diag *diag) {
    Span span = diag_shown_span(diag, origin->sources);
    Place place = sources_locate(origin->sources, span.start);
    bool is_here = place.source == origin->main;
    json_t *related = json_array();
    Text message = {0};
    if (place.source && !is_here) {
        text_format(&message, "%s:%u: ", path_name(place.source->path), place.line);
        add_related(origin, related, span, diag->message);
    }
    text_add(&message, diag->message);
    if (diag->hint) text_format(&message, "\nhint: %s", diag->hint);
    for (size_t i = 0; i < diag->notes.count; i++) {
        const DiagNote *note = &diag->notes.items[i];
        if (!note->span.start) text_format(&message, "\nnote: %s", note->message);
        add_related(origin, related, note->span, note->message);
    }
    json_t *range = is_here ? source_range(origin->main, span) : range_for_foreign(origin, diag, place.source);
    json_t *result =
        diagnostic(range, diag->severity == SEVERITY_ERROR ? LSP_ERROR : LSP_WARNING, text_chars(&message));
    if (json_array_size(related)) json_object_set(result, "relatedInformation", related);
    json_decref(related);
    text_free(&message);
    return result;
}

json_t *diagnostics_json(Workspace *workspace, const Document *document, const Diags *diags, const Sources *sources,
                         const Source *main) {
    Origin origin = {workspace, document, sources, main};
    json_t *list = json_array();
    for (size_t i = 0; i < diags->list.count && json_array_size(list) < MOST_DIAGNOSTICS; i++) {
        json_t *item = convert(&origin, &diags->list.items[i]);
        bool is_repeat = false;
        for (size_t k = 0; k < json_array_size(list); k++) is_repeat |= json_equal(item, json_array_get(list, k));
        if (!is_repeat) json_array_append(list, item);
        json_decref(item);
    }
    return list;
}
