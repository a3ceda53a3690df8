// What Tab offers: commands, paths, attributes, fields, the properties of the enclosing kind, and the names in scope.
#include "editors/cursor.h"
#include "runtime/cli/library.h"
#include "runtime/cli/repl.h"
#include "runtime/scene/kinds.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/interpreter.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    Repl *repl;
    const char *word; // so far
    const Source *source;
    Completions found;
} Search;

static void offer(Search *search, const char *name, const char *suffix) {
    if (strncmp(name, search->word, strlen(search->word)) != 0) return;
    Text word = {0};
    text_format(&word, "%s%s", name, suffix);
    char *chars = text_take(&word);
    array_push(&search->found.words, chars);
}

static void offer_paths(Search *search, const char *path) {
    const char *slash = strrchr(path, '/');
    search->word = slash ? slash + 1 : path;
    Text folder = {0};
    text_format(&folder, "%s%.*s", *path == '/' ? "" : "./", (int)(search->word - path), path);
    DIR *listing = opendir(folder.chars);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat file;
        if (entry->d_name[0] == '.' && search->word[0] != '.') continue;
        if (fstatat(dirfd(listing), entry->d_name, &file, 0) == 0)
            offer(search, entry->d_name, S_ISDIR(file.st_mode) ? "/" : "");
    }
    if (listing) closedir(listing);
    text_free(&folder);
}

static void offer_exports(Search *search, const Program *program) {
    for (size_t i = 0; program && i < program->definitions.entries.count; i++) {
        const char *name = program->definitions.entries.items[i].name;
        if (program_export(program, name)) offer(search, name, "");
    }
}

static void offer_names(Search *search) {
    Entries *entries = search->repl->entries;
    const Program *scope = &entries->scope;
    for (size_t i = 0; i < scope->definitions.entries.count; i++)
        offer(search, scope->definitions.entries.items[i].name, "");
    for (size_t i = 0; i < scope->imports.count; i++)
        if (scope->imports.items[i].is_open) offer_exports(search, scope->imports.items[i].program);
    offer_exports(search, entries_prelude(entries));
    const Host *host = &entries->vm->host;
    for (size_t i = 0; i < host->builtin_group_count; i++)
        for (size_t row = 0; row < host->builtins[i]->count; row++)
            if (host->builtins[i]->rows[row].name[0] != '_') offer(search, host->builtins[i]->rows[row].name, "");
    for (size_t i = 0; i < KIND_COUNT; i++)
        if (!kinds[i].is_internal) offer(search, kinds[i].name, "");
    for (Input input = 0; input < INPUT_COUNT; input++) offer(search, input_name(input), "");
#define TOKEN(id, spelling, traits)                                                                                    \
    if (token_has(TOKEN_##id, KEYWORD)) offer(search, token_spelling(TOKEN_##id), "");
#include "lang/tokens.def"
#undef TOKEN
}

static void offer_properties(Search *search, const Kind *kind, const char *suffix) {
    PropertyId ids[PROPERTY_COUNT];
    for (size_t i = 0, count = kind_properties(kind, ids); i < count; i++)
        offer(search, property_specs[ids[i]].name, suffix);
}

// What a name, or `module.name`, that ends with this token means. `name` gets the token's text.
static const Definition *resolve(const Search *search, const Token *first, const Token *token, Text *name) {
    text_add_bytes(name, token_text(search->source, token), token_length(token));
    if (token - first < 2 || token[-1].kind != TOKEN_DOT) return entries_find(search->repl->entries, text_chars(name));
    Text owner = {0};
    text_add_bytes(&owner, token_text(search->source, token - 2), token_length(token - 2));
    const Definition *alias = entries_find(search->repl->entries, text_chars(&owner));
    text_free(&owner);
    return alias && alias->module ? program_export(alias->module, text_chars(name)) : NULL;
}

static void offer_fields(Search *search, const Definition *definition) {
    offer_exports(search, definition->module);
    Value value = entries_value(search->repl->entries, definition);
    Type type = value_type(value);
    for (size_t i = 0; type == TYPE_RECORD && i < record_count(value.record); i++)
        offer(search, record_name(value.record, i)->chars, "");
    for (const char *const *field = type_fields(type_name(type)); *field; field++) offer(search, *field, "");
    if (type != TYPE_NODE) return;
    offer_properties(search, value.node->kind, "");
    offer(search, "children", "");
}

static void offer_kind(Search *search, const Definition *definition, const char *name) {
    const Kind *kind = definition ? NULL : kind_find(name);
    Value value = definition ? entries_value(search->repl->entries, definition) : value_nil();
    if (value.type == TYPE_KIND && value.opaque->class == &script_kind_class) {
        const Routine *routine = ((const Closure *)value.opaque)->routine;
        for (size_t i = 0; i < routine->parameter_count; i++) offer(search, routine->parameters[i].name, ": ");
        kind = &kinds[KIND_Group];
    }
    if (kind) offer_properties(search, kind, ": ");
}

static void offer_code(Search *search, const char *text) {
    Sources sources = {0};
    search->source = sources_add(&sources, "", text, (size_t)(search->word - text), false);
    if (!search->source) return;
    Cursor cursor = cursor_read(search->source, search->source->base + search->source->length);
    const Token *first = cursor.tokens.items, *qualifier = cursor_qualifier(&cursor, cursor.here);
    Text name = {0};
    if (cursor.site == SITE_IMPORT) {
        for (const LibraryFile *file = library_files; file->name; file++) offer(search, file->name, "\"");
    } else if (qualifier) {
        const Definition *owner = resolve(search, first, qualifier, &name);
        if (owner) offer_fields(search, owner);
    } else {
        const Token *kind = cursor.site == SITE_ITEM && cursor.node.is_innermost ? cursor.node.name : NULL;
        const Definition *definition = kind ? resolve(search, first, kind, &name) : NULL;
        if (kind) offer_kind(search, definition, kind->kind == TOKEN_NODE ? "Group" : text_chars(&name));
        if (!search->found.words.count) offer_names(search);
    }
    text_free(&name);
    cursor_free(&cursor);
    sources_free(&sources);
}

static int compare_words(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

static void sort_words(Completions *found) {
    if (!found->words.count) return;
    qsort(found->words.items, found->words.count, sizeof(char *), compare_words);
    size_t kept = 1;
    for (size_t i = 1; i < found->words.count; i++) {
        if (strcmp(found->words.items[i], found->words.items[kept - 1]) == 0)
            free(found->words.items[i]);
        else
            found->words.items[kept++] = found->words.items[i];
    }
    found->words.count = kept;
}

Completions repl_complete(void *repl, const char *text) {
    text += strspn(text, " \t");
    Search search = {.repl = repl, .word = text + strlen(text)};
    while (search.word > text && (isalnum((unsigned char)search.word[-1]) || search.word[-1] == '_')) search.word--;
    if (search.word > text && search.word[-1] == '@') search.word--;
    const ReplCommand *command = repl_find_command(text);
    const char *operand = text + strcspn(text, " ");
    if (*text == ':' && search.word == text + 1) {
        for (size_t i = 0; i < repl_command_count; i++) offer(&search, repl_commands[i].name, " ");
    } else if (command && command->takes_path) {
        offer_paths(&search, operand + strspn(operand, " "));
    } else {
        offer_code(&search, text);
    }
    sort_words(&search.found);
    search.found.typed = strlen(search.word);
    return search.found;
}
