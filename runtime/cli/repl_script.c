// `:save`. A script binds a name once, so every binding but the last of a name gets a number, wherever it is used.
#include "lang/base/hash.h"
#include "lang/lexer.h"
#include "runtime/cli/repl.h"
#include "runtime/system/path.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    const Repl *repl;
    Arena arena;
    Map words;     // by hash: every word in the entries, and each new name
    Map meanings;  // by offset: the Definition that the name there makes or uses
    Map used;      // by Definition
    Map owned;     // likewise: those that the entries make
    Map outsiders; // by hash: names that have meant something which the entries did not make
    Map new_names; // by Definition
    char *folder;  // the script's, or NULL if it is not there yet
} Writer;

static uint64_t word_key(const char *word, size_t length) { return hash_bytes(0, word, length); }

static const void *look_up(const Map *map, uint64_t key) {
    const MapEntry *entry = map_find(map, key);
    return entry ? entry->pointer : NULL;
}

static void give_new_name(Writer *writer, const Definition *definition) {
    const char *stem = strcmp(definition->name, "_") == 0 ? "value" : definition->name;
    Text name = {0};
    for (size_t number = 1; !name.length || map_find(&writer->words, word_key(name.chars, name.length)); number++) {
        text_free(&name);
        text_format(&name, "%s_%zu", stem, number);
    }
    map_insert(&writer->words, word_key(name.chars, name.length));
    map_insert(&writer->new_names, (uintptr_t)definition)->pointer =
        (void *)arena_string(&writer->arena, name.chars, name.length);
    text_free(&name);
}

static void survey_entry(Writer *writer, const Logged *entry) {
    const Program *program = entry->program;
    Tokens tokens = lex(program->source);
    for (const Token *token = tokens.items; token->kind != TOKEN_END; token++)
        map_insert(&writer->words, word_key(token_text(program->source, token), token_length(token)));
    array_free(&tokens);
    for (size_t i = 0; i < program->definitions.entries.count; i++) {
        Definition *definition = program->definitions.entries.items[i].value;
        map_insert(&writer->meanings, definition->span.start)->pointer = definition;
        map_insert(&writer->owned, (uintptr_t)definition);
    }
}

static void survey_use(Writer *writer, NameUse use) {
    map_insert(&writer->meanings, use.span.start)->pointer = (void *)use.definition;
    map_insert(&writer->used, (uintptr_t)use.definition);
    if (map_find(&writer->owned, (uintptr_t)use.definition)) return;
    const Source *source = sources_locate(&writer->repl->session->sources, use.span.start).source;
    uint64_t key = word_key(source->text + (use.span.start - source->base), use.span.end - use.span.start);
    MapEntry *first = map_insert(&writer->outsiders, key);
    if (!first->pointer) first->pointer = (void *)source;
}

// A binding also yields to a built-in of its name that an earlier entry used, which it would otherwise capture.
static void choose_names(Writer *writer, const Logged *entry) {
    const Names *definitions = &entry->program->definitions;
    for (size_t i = 0; i < definitions->entries.count; i++) {
        const Definition *definition = definitions->entries.items[i].value;
        const Source *outsider = look_up(&writer->outsiders, word_key(definition->name, strlen(definition->name)));
        if (entries_find(writer->repl->entries, definition->name) != definition ||
            (outsider && outsider != entry->program->source))
            give_new_name(writer, definition);
    }
    if (entry->last && map_find(&writer->used, (uintptr_t)entry->last)) give_new_name(writer, entry->last);
}

static char *real_folder(const char *file) {
    char *folder = path_beside(file, "."), *real = realpath(folder, NULL);
    free(folder);
    return real;
}

// A string that names a file beside its source must still find it from the script's folder.
static void write_string(const Writer *writer, const Source *source, const Token *token, bool is_import, Text *out) {
    const char *text = token_text(source, token);
    int length = (int)token_length(token);
    char *folder = real_folder(source->path);
    text_add(out, "\"");
    bool may_be_path = is_import || (token[1].kind != TOKEN_COLON && memchr(text, '.', (size_t)length));
    if (may_be_path && folder && text[1] != '/' && !(writer->folder && strcmp(folder, writer->folder) == 0)) {
        Text path = {0};
        text_format(&path, "%s/%.*s", folder, length - 2, text + 1);
        if (is_import && strcasecmp(path_extension(path.chars), ".lua") != 0) text_add(&path, ".anim");
        struct stat file;
        if (stat(path.chars, &file) == 0 && S_ISREG(file.st_mode)) {
            for (const char *c = folder; *c; c++) text_format(out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
            text_add(out, "/");
        }
        text_free(&path);
    }
    text_add_bytes(out, text + 1, (size_t)length - 1);
    free(folder);
}

static void write_entry(const Writer *writer, size_t index, Text *out) {
    const Logged *entry = &writer->repl->log.items[index];
    const Source *source = entry->program->source;
    const char *name = look_up(&writer->new_names, (uintptr_t)entry->last);
    bool stands = repl_stands(writer->repl, index), prints = entry->last && !stands && !name;
    Tokens tokens = lex(source);
    const char *copied = source->text;
    for (const Token *token = tokens.items; token->kind != TOKEN_END; token++) {
        const char *text = token_text(source, token);
        text_add_bytes(out, copied, (size_t)(text - copied));
        copied = text + token_length(token);
        if (token->span.start == entry->final_item.start && name) text_format(out, "let %s = ", name);
        if (token->span.start == entry->final_item.start && prints) text_add(out, "print(");
        const char *new_name = look_up(&writer->new_names, (uintptr_t)look_up(&writer->meanings, token->span.start));
        if (new_name)
            text_add(out, new_name);
        else if (token->kind == TOKEN_STRING)
            write_string(writer, source, token, token > tokens.items && token[-1].kind == TOKEN_IMPORT, out);
        else
            text_add_bytes(out, text, token_length(token));
        if (token->span.end == entry->final_item.end && prints) text_add(out, ")");
    }
    array_free(&tokens);
    if (out->length && out->chars[out->length - 1] != '\n') text_add(out, "\n");
    if (name) text_format(out, stands ? "%s\n" : "print(%s)\n", name);
}

void repl_script(const Repl *repl, const char *path, Text *out) {
    Writer writer = {.repl = repl, .folder = real_folder(path)};
    for (size_t i = 0; i < repl->log.count; i++) survey_entry(&writer, &repl->log.items[i]);
    for (size_t i = 0; i < repl->entries->uses.count; i++) survey_use(&writer, repl->entries->uses.items[i]);
    for (size_t i = 0; i < repl->log.count; i++) choose_names(&writer, &repl->log.items[i]);
    for (size_t i = 0; i < repl->log.count; i++) write_entry(&writer, i, out);
    Map *maps[] = {&writer.words, &writer.meanings, &writer.used, &writer.owned, &writer.outsiders, &writer.new_names};
    for (size_t i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
    arena_release(&writer.arena);
    free(writer.folder);
}
