// Entries for what is written in .anim, from its syntax tree and its comments.
#include "editors/catalogue_build.h"
#include "lang/parse.h"

#include <string.h>

enum { LONGEST_DEFINITION = 60 }; // bytes of a constant's expression that are worth showing

typedef struct {
    Catalogue *catalogue;
    const Source *source;
    const char *path, *group;
    bool needs_import;
    const char *unread; // where the last item ended
} Reader;

static const char *text_at(const Reader *reader, uint32_t offset) {
    const Source *source = reader->source; // a tree of repaired code may reach past the text
    return source->text + (source_holds(source, offset) ? offset - source->base : source->length);
}

static const char *keep_chars(const Reader *reader, const char *chars) {
    return arena_string(&reader->catalogue->arena, chars, strlen(chars));
}

// On one line.
static const char *keep_span(const Reader *reader, Span span) {
    Text text = {0};
    for (const char *at = text_at(reader, span.start), *end = text_at(reader, span.end); at < end; at++) {
        text_add_bytes(&text, *at == '\n' ? " " : at, 1);
        if (*at == '\n') at += strspn(at + 1, " \t");
    }
    return catalogue_keep(reader->catalogue, &text);
}

static const char *line_start(const Reader *reader, const char *at) {
    while (at > reader->source->text && at[-1] != '\n') at--;
    return at;
}

// Adds the words of the comment at `at`, if there is one, and gives the end of its line.
static const char *add_comment(const char *at, Text *out) {
    at += strspn(at, " \t");
    const char *end = strchrnul(at, '\n');
    if (*at != '#') return end;
    at += strspn(at, "# \t");
    if (out->length && at < end) text_add(out, " ");
    text_add_bytes(out, at, (size_t)(end - at));
    return end;
}

// The comment lines straight above an item, or else the comment after it. Between items, a # can only be a comment.
static const char *keep_help(const Reader *reader, const Ast *item) {
    const char *start = text_at(reader, item->span.start), *own_line = start;
    while (own_line > reader->unread && own_line[-1] != '\n') own_line--;
    const char *first = own_line;
    while (first > reader->unread) {
        const char *above = line_start(reader, first - 1);
        if (above < reader->unread || above[strspn(above, " \t")] != '#') break;
        first = above;
    }
    Text help = {0};
    while (first < own_line) first = add_comment(first, &help) + 1;
    const char *after = text_at(reader, item->span.end);
    if (!help.length && after[strspn(after, " \t")] == '#') add_comment(after, &help);
    return catalogue_keep(reader->catalogue, &help);
}

static Entry entry_at(const Reader *reader, EntrySort sort, AstName name) {
    Entry entry = entry_blank(sort, keep_chars(reader, name.text), reader->group);
    Source *files[] = {(Source *)reader->source};
    Place place = sources_locate(&(Sources){.files = {files, 1, 1}}, name.span.start);
    entry.needs_import = reader->needs_import;
    entry.path = reader->path;
    entry.line = place.line;
    entry.column = place.column;
    return entry;
}

static void add_function(const Reader *reader, const Ast *item, AstName name, const Ast *function) {
    bool is_kind = function->kind == AST_NODE_DEF;
    Entry entry = entry_at(reader, is_kind ? ENTRY_KIND : ENTRY_FUNCTION, name);
    entry.help = keep_help(reader, item);
    Members members = {0};
    for (const Ast *parameter = function->function.parameters.first; parameter; parameter = parameter->next) {
        Entry member = entry_at(reader, is_kind ? ENTRY_PROPERTY : ENTRY_PARAMETER, parameter->binding.name);
        member.is_required = !parameter->binding.value;
        if (parameter->binding.value) member.initial = keep_span(reader, parameter->binding.value->span);
        array_push(&members, member);
    }
    if (is_kind) catalogue_add_common_properties(reader->catalogue, &members);
    catalogue_add(reader->catalogue, entry, members.items, members.count);
    array_free(&members);
}

static void add_constant(const Reader *reader, const Ast *item) {
    Entry entry = entry_at(reader, ENTRY_CONSTANT, item->binding.name);
    entry.help = keep_help(reader, item);
    Span span = item->binding.value->span;
    size_t length = (size_t)(text_at(reader, span.end) - text_at(reader, span.start));
    if (length <= LONGEST_DEFINITION && !memchr(text_at(reader, span.start), '\n', length))
        entry.initial = keep_span(reader, span);
    catalogue_add(reader->catalogue, entry, NULL, 0);
}

static bool is_binding(const Ast *item) { return item->kind == AST_LET || item->kind == AST_PARAM; }

static void add_definition(const Reader *reader, const Ast *item) {
    if (!is_binding(item))
        add_function(reader, item, item->function.name, item);
    else if (item->binding.value->kind == AST_FUNCTION)
        add_function(reader, item, item->binding.name, item->binding.value);
    else
        add_constant(reader, item);
}

static void add_item(const Reader *reader, const Ast *item) {
    if (!is_binding(item) && item->kind != AST_FN_DEF && item->kind != AST_NODE_DEF) return;
    AstName name = is_binding(item) ? item->binding.name : item->function.name;
    if (name.text[0] != '_') add_definition(reader, item);
}

void catalogue_add_definition(Catalogue *catalogue, const Source *source, const Ast *item) {
    Reader reader = {.catalogue = catalogue, .source = source, .path = source->path, .group = ""};
    const char *start = text_at(&reader, item->span.start), *line = line_start(&reader, start);
    reader.unread = line + strspn(line, " \t") == start ? source->text : start;
    add_definition(&reader, item);
}

bool catalogue_add_source(Catalogue *catalogue, const Source *source, const char *group, bool needs_import,
                          const Limits *limits) {
    Arena scratch = {0};
    Diags diags = {0};
    const Ast *file = parse(&scratch, source, limits, &diags);
    Reader reader = {.catalogue = catalogue, .source = source, .needs_import = needs_import, .unread = source->text};
    reader.path = keep_chars(&reader, source->path);
    reader.group = keep_chars(&reader, group);
    for (const Ast *item = file ? file->items.first : NULL; item; item = item->next) {
        add_item(&reader, item);
        reader.unread = text_at(&reader, item->span.end);
    }
    diags_free(&diags);
    arena_release(&scratch);
    return file != NULL;
}

bool catalogue_add_library(Catalogue *catalogue, const char *name, const char *text) {
    Sources sources = {0};
    Limits limits = limits_default();
    Text path = {0};
    text_format(&path, "stdlib/%s.anim", name);
    const Source *source = sources_add(&sources, path.chars, text, strlen(text), true);
    bool parsed = source && catalogue_add_source(catalogue, source, name, strcmp(name, "prelude") != 0, &limits);
    text_free(&path);
    sources_free(&sources);
    return parsed;
}
