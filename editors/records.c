#include "editors/records.h"

#include "lang/base/utf8.h"

// Jansson refuses what is not UTF-8, which a path or a message may be. NULL gives null.
static json_t *string_json(const char *chars) {
    if (!chars) return json_null();
    Text valid = {0};
    for (const char *at = chars; *at; at += utf8_decode(at).length) utf8_append(&valid, utf8_decode(at).code);
    json_t *string = json_string(text_chars(&valid));
    text_free(&valid);
    return string;
}

static void set_string(json_t *object, const char *key, const char *chars) {
    json_object_set_new(object, key, string_json(chars));
}

// Lines and columns count from 1, so 0 gives null.
static void set_position(json_t *object, const char *key, uint32_t position) {
    json_object_set_new(object, key, position ? json_integer(position) : json_null());
}

json_t *entry_json(const Entry *entry) {
    static const char *const sorts[] = {
        [ENTRY_KEYWORD] = "keyword",     [ENTRY_ATTRIBUTE] = "attribute", [ENTRY_FUNCTION] = "function",
        [ENTRY_CONSTANT] = "constant",   [ENTRY_KIND] = "kind",           [ENTRY_PROPERTY] = "property",
        [ENTRY_PARAMETER] = "parameter",
    };
    json_t *object = json_object(), *inputs = json_array(), *members = json_array();
    Text signature = {0};
    entry_signature(entry, &signature);
    set_string(object, "name", entry->name);
    set_string(object, "sort", sorts[entry->sort]);
    set_string(object, "group", entry->group);
    set_string(object, "signature", text_chars(&signature));
    text_free(&signature);
    set_string(object, "help", entry->help);
    set_string(object, "type", entry->type);
    set_string(object, "default", entry->initial);
    set_string(object, "constraint", entry->constraint);
    for (Input input = 0; input < INPUT_COUNT; input++)
        if (entry->inputs >> input & 1) json_array_append_new(inputs, json_string(input_name(input)));
    json_object_set_new(object, "varies_with", inputs);
    json_object_set_new(object, "required", json_boolean(entry->is_required));
    json_object_set_new(object, "common", json_boolean(entry->is_common));
    json_object_set_new(object, "needs_import", json_boolean(entry->needs_import));
    set_string(object, "file", entry->line ? entry->path : NULL);
    set_position(object, "line", entry->line);
    set_position(object, "column", entry->column);
    for (size_t i = 0; i < entry->member_count; i++) json_array_append_new(members, entry_json(&entry->members[i]));
    json_object_set_new(object, "members", members);
    return object;
}

static json_t *span_json(Span span, const Sources *sources) {
    Place start = sources_locate(sources, span.start), last = sources_locate(sources, span.end);
    json_t *object = json_object(), *end = start.source ? json_object() : json_null();
    set_string(object, "file", start.source ? start.source->path : NULL);
    set_position(object, "line", start.line);
    set_position(object, "column", start.column);
    if (start.source) {
        if (last.source != start.source) last = start;
        set_position(end, "line", last.line);
        set_position(end, "column", last.column);
    }
    json_object_set_new(object, "end", end);
    return object;
}

static void add_labelled_span(json_t *list, Span span, const Sources *sources, const char *key, const char *label) {
    json_t *object = span_json(span, sources);
    set_string(object, key, label);
    json_array_append_new(list, object);
}

json_t *diag_json(const Diag *diag, const Sources *sources) {
    json_t *object = span_json(diag_shown_span(diag, sources), sources), *calls = json_array(), *notes = json_array();
    set_string(object, "severity", diag->severity == SEVERITY_ERROR ? "error" : "warning");
    set_string(object, "message", diag->message);
    set_string(object, "hint", diag->hint);
    for (size_t i = 0; i < diag->calls.count; i++) {
        const DiagCall *call = &diag->calls.items[i];
        const Source *caller = sources_locate(sources, call->span.start).source;
        if (caller && !caller->is_library) add_labelled_span(calls, call->span, sources, "name", call->callee);
    }
    for (size_t i = 0; i < diag->notes.count; i++)
        add_labelled_span(notes, diag->notes.items[i].span, sources, "message", diag->notes.items[i].message);
    json_object_set_new(object, "calls", calls);
    json_object_set_new(object, "notes", notes);
    return object;
}
