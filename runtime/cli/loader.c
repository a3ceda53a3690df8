#include "runtime/cli/loader.h"

#include "lang/base/arena.h"
#include "lang/base/hash.h"
#include "lang/base/suggest.h"
#include "runtime/cli/library.h"
#include "runtime/system/file.h"
#include "runtime/system/path.h"
#include "runtime/vm/import_paths.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXTENSION ".anim"

static uint64_t identity(const struct stat *file) { return hash_mix(hash_mix(0, file->st_dev), file->st_ino); }

static const Source *remembered(const Map *map, uint64_t key) {
    const MapEntry *entry = map_find(map, key);
    return entry ? entry->pointer : NULL;
}

static const Source *remember(Map *map, uint64_t key, const Source *source) {
    if (source) map_insert(map, key)->pointer = (void *)source;
    return source;
}

static const Source *cannot_read(Loader *loader, const char *path, const char *reason, Span span) {
    diag_error(loader->diags, span, "cannot read `%s`: %s", path, reason);
    return NULL;
}

static const Source *add(Loader *loader, const char *path, const char *bytes, size_t length, bool is_library,
                         Span span) {
    const Source *source = sources_add(loader->sources, path, bytes, length, is_library);
    return source ? source : cannot_read(loader, path, "the scripts together are too large", span);
}

// Reads standard input if `path` is NULL.
static const Source *read_source(Loader *loader, const char *path, Span span) {
    size_t most = (size_t)loader->limits->most[LIMIT_SOURCE], length;
    char *bytes = path ? file_read(path, most, &length) : file_read_descriptor(STDIN_FILENO, most, &length);
    const char *label = path ? path : "<stdin>";
    if (!bytes && errno == EFBIG) {
        limit_error(loader->limits, LIMIT_SOURCE, (double)length, loader->diags, span);
        return NULL;
    }
    if (!bytes) return cannot_read(loader, label, strerror(errno), span);
    const Source *source = add(loader, label, bytes, length, false, span);
    free(bytes);
    return source;
}

// A device may never end, and a pipe never start: one is read only where the user has asked for it by name.
static const Source *load_file(Loader *loader, const char *path, const struct stat *file, bool allow_pipe, Span span) {
    const Source *source = remembered(&loader->files, identity(file));
    if (source) return source;
    if (S_ISDIR(file->st_mode)) return cannot_read(loader, path, "it is a folder", span);
    if (!S_ISREG(file->st_mode) && !(allow_pipe && S_ISFIFO(file->st_mode)))
        return cannot_read(loader, path, "it is not an ordinary file", span);
    return remember(&loader->files, identity(file), read_source(loader, path, span));
}

static const Source *load_library_file(Loader *loader, const LibraryFile *file, Span span) {
    const Source *source = remembered(&loader->library, (uintptr_t)file);
    if (source) return source;
    Text path = {0};
    text_format(&path, "<library>/%s" EXTENSION, file->name);
    source = add(loader, path.chars, file->text, strlen(file->text), true, span);
    text_free(&path);
    return remember(&loader->library, (uintptr_t)file, source);
}

static int is_script(const struct dirent *entry) { return strcmp(path_extension(entry->d_name), EXTENSION) == 0; }

// Offers the names, less their extension, of the scripts in the folder where `path` would be.
static void offer_neighbours(Suggestion *suggestion, const char *path, Arena *names) {
    char *folder = path_beside(path, ".");
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_script, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        suggest_offer(suggestion, arena_string(names, name, strlen(name) - strlen(EXTENSION)));
        free(entries[i]);
    }
    free(entries);
    free(folder);
}

static void hint_at_neighbour(Loader *loader, const char *path) {
    Arena names = {0};
    const char *name = path_name(path);
    Suggestion suggestion = {.word = arena_string(&names, name, (size_t)(path_extension(path) - name))};
    offer_neighbours(&suggestion, path, &names);
    Text extended = {0};
    text_format(&extended, "%s" EXTENSION, path);
    if (access(extended.chars, F_OK) == 0) suggestion.best = name;
    text_free(&extended);
    if (suggestion.best)
        diag_hint(loader->diags, "did you mean `%.*s%s" EXTENSION "`?", (int)(name - path), path, suggestion.best);
    arena_release(&names);
}

const Source *loader_open(Loader *loader, const char *path) {
    if (strcmp(path, "-") == 0) return read_source(loader, NULL, (Span){0});
    struct stat file;
    if (stat(path, &file) == 0) return load_file(loader, path, &file, true, (Span){0});
    bool missing = errno == ENOENT;
    cannot_read(loader, path, strerror(errno), (Span){0});
    if (missing) hint_at_neighbour(loader, path);
    return NULL;
}

const Source *loader_add_text(Loader *loader, const char *label, const char *text) {
    return add(loader, label, text, strlen(text), false, (Span){0});
}

const Source *loader_add_unsaved(Loader *loader, const Source *unsaved, Span span) {
    const Source *source = remembered(&loader->files, (uintptr_t)unsaved);
    if (source) return source;
    source = add(loader, unsaved->path, unsaved->text, unsaved->length, false, span);
    return remember(&loader->files, (uintptr_t)unsaved, source);
}

static void report_missing(Loader *loader, const char *name, const Paths *paths, Span span) {
    diag_error(loader->diags, span, "cannot find `%s%s` beside this file, on ANIM_PATH or in the library", name,
               import_missing_ending(name));
    const char *extension = path_extension(name);
    if (strcmp(extension, EXTENSION) == 0) {
        diag_hint(loader->diags, "leave out the extension: `import \"%.*s\"`", (int)(extension - name), name);
        return;
    }
    Arena names = {0};
    Suggestion suggestion = {.word = path_name(name)};
    int folder_length = (int)(suggestion.word - name);
    for (size_t i = 0; i < paths->count; i++) offer_neighbours(&suggestion, paths->items[i], &names);
    for (const LibraryFile *file = library_files; file->name && !folder_length; file++)
        suggest_offer(&suggestion, file->name);
    if (suggestion.best) diag_hint(loader->diags, "did you mean `%.*s%s`?", folder_length, name, suggestion.best);
    arena_release(&names);
}

static const Source *search(Loader *loader, const Source *importer, const char *name, const Paths *paths, Span span) {
    bool met_importer = false;
    for (size_t i = 0; i < paths->count; i++) {
        struct stat file;
        const Source *unsaved = loader->unsaved ? loader->unsaved(loader->context, paths->items[i]) : NULL;
        if (!unsaved && stat(paths->items[i], &file) != 0) {
            if (errno == ENOENT || errno == ENOTDIR) continue;
            return cannot_read(loader, paths->items[i], strerror(errno), span);
        }
        const Source *source = unsaved ? loader_add_unsaved(loader, unsaved, span)
                                       : load_file(loader, paths->items[i], &file, false, span);
        if (source != importer) return source;
        met_importer = true;
    }
    for (const LibraryFile *file = library_files; file->name; file++)
        if (strcmp(file->name, name) == 0) return load_library_file(loader, file, span);
    if (met_importer) return importer;
    report_missing(loader, name, paths, span);
    return NULL;
}

const Source *loader_import(Loader *loader, const Source *importer, const char *name, Span span) {
    Paths paths = import_paths(importer, name);
    const Source *source = search(loader, importer, name, &paths, span);
    paths_free(&paths);
    return source;
}

bool loader_has_read(const Loader *loader, const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && remembered(&loader->files, identity(&file));
}

void loader_free(Loader *loader) {
    map_free(&loader->files);
    map_free(&loader->library);
}
