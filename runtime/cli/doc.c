#include "runtime/cli/doc.h"

#include "editors/records.h"
#include "lang/parse.h"
#include "runtime/cli/command.h"
#include "runtime/cli/library.h"
#include "runtime/cli/loader.h"
#include "runtime/cli/print_json.h"
#include "runtime/cli/terminal.h"
#include "runtime/system/path.h"

#include <stdio.h>
#include <string.h>

void doc_add_standard_names(Catalogue *catalogue) {
    catalogue_add_language(catalogue);
    for (const LibraryFile *file = library_files; file->name; file++)
        if (strcmp(file->name, "show") != 0) // it only serves the commands' pictures
            catalogue_add_library(catalogue, file->name, file->text);
}

static bool is_script(const char *operand) {
    return strcmp(operand, "-") == 0 || strchr(operand, '/') || strcmp(path_extension(operand), ".anim") == 0;
}

static bool parses(Loader *loader, const Source *source) {
    Arena scratch = {0};
    bool parsed = parse(&scratch, source, loader->limits, loader->diags) != NULL;
    arena_release(&scratch);
    return parsed;
}

// Under its alias, if it has one. A Lua extension's names are not known without running it.
static bool add_import(Catalogue *catalogue, Loader *loader, const Source *importer, const Ast *item) {
    const char *name = item->import.path.text, *alias = item->import.alias.text;
    if (strcasecmp(path_extension(name), ".lua") == 0) return true;
    const Source *source = loader_import(loader, importer, name, item->span);
    if (!source || !parses(loader, source)) return false;
    if (source->is_library && !alias) return true;
    return catalogue_add_source(catalogue, source, alias ? alias : name, false, loader->limits);
}

// Its own names are in a group that is named by `path`.
static bool add_script(Catalogue *catalogue, Loader *loader, const char *path) {
    const Source *source = loader_open(loader, path);
    Arena scratch = {0};
    const Ast *file = source ? parse(&scratch, source, loader->limits, loader->diags) : NULL;
    bool added = file != NULL;
    for (const Ast *item = file ? file->items.first : NULL; added && item; item = item->next)
        if (item->kind == AST_IMPORT) added = add_import(catalogue, loader, source, item);
    arena_release(&scratch);
    return added && catalogue_add_source(catalogue, source, path, false, loader->limits);
}

// Where the answers gather: in `list` if that is not NULL, and otherwise in `text`.
typedef struct {
    json_t *list;
    Text text;
} Answer;

static void answer_entry(Answer *answer, const Entry *entry) {
    if (answer->list) {
        json_array_append_new(answer->list, entry_json(entry));
        return;
    }
    if (answer->text.length) text_add(&answer->text, "\n");
    entry_text(entry, terminal_width(), &answer->text);
}

// Every entry, if `group` is NULL.
static void answer_group(Answer *answer, const Catalogue *catalogue, const char *group) {
    for (size_t i = 0; i < catalogue->entries.count; i++) {
        const Entry *entry = catalogue->entries.items[i];
        if (!group || strcmp(entry->group, group) == 0) answer_entry(answer, entry);
    }
}

static bool answer_name(Answer *answer, const Catalogue *catalogue, const char *name, Diags *diags) {
    Text text = {0};
    bool is_known = catalogue_explain(catalogue, name, terminal_width(), &text);
    if (!is_known) {
        diag_error(diags, (Span){0}, "%s", text_chars(&text));
    } else if (answer->list) {
        const Entry *entry = catalogue_find(catalogue, name);
        if (entry && strcmp(entry->group, name) != 0) answer_entry(answer, entry);
        answer_group(answer, catalogue, name);
    } else {
        text_format(&answer->text, "%s%s", answer->text.length ? "\n" : "", text_chars(&text));
    }
    text_free(&text);
    return is_known;
}

static void answer_overview(Answer *answer, const Catalogue *catalogue) {
    if (answer->list) {
        answer_group(answer, catalogue, NULL);
        return;
    }
    catalogue_explain(catalogue, "", terminal_width(), &answer->text);
    text_add(&answer->text, "\n`anim doc noise` lists the names in a group or a library.\n"
                            "`anim doc Sphere`, `anim doc Sphere.radius` and `anim doc fbm` explain one.\n");
}

static bool answer_operands(Answer *answer, Catalogue *catalogue, Loader *loader, const Options *options) {
    const char *const *operands = options->operands.items;
    size_t count = options->operands.count, scripts = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_script(operands[i])) continue;
        if (!add_script(catalogue, loader, operands[i])) return false;
        scripts++;
    }
    if (!count) answer_overview(answer, catalogue);
    bool are_known = true;
    for (size_t i = 0; i < count; i++) {
        if (scripts == count)
            answer_group(answer, catalogue, operands[i]);
        else if (!is_script(operands[i]))
            are_known &= answer_name(answer, catalogue, operands[i], loader->diags);
    }
    return are_known;
}

static bool document(const Options *options) {
    Sources sources = {0};
    Diags diags = {0};
    Loader loader = {.sources = &sources, .diags = &diags, .limits = &options->limits};
    Catalogue catalogue = {0};
    doc_add_standard_names(&catalogue);
    Answer answer = {.list = options->json ? json_array() : NULL};
    bool done = answer_operands(&answer, &catalogue, &loader, options);
    if (answer.list)
        print_json(answer.list);
    else
        fputs(text_chars(&answer.text), stdout);
    terminal_show(&diags, &sources);
    json_decref(answer.list);
    text_free(&answer.text);
    catalogue_free(&catalogue);
    loader_free(&loader);
    diags_free(&diags);
    sources_free(&sources);
    return done;
}

const Command doc_command = {
    .name = "doc",
    .summary = "explain a function, a kind, a property or a library",
    .details = "Explains each NAME, such as fbm, Sphere, Sphere.radius or @uv, or lists the names in a group or a\n"
               "library. Without one, it lists the groups. A NAME that ends in .anim is a script: its names and those\n"
               "that it imports can then be asked for, and alone it has all of its own explained. Nothing is run.",
    .syntax = {.operand = "NAME", .repeats = true, .is_optional = true, .flags = FLAGS_JSON},
    .run = document,
};
