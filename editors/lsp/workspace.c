#include "editors/lsp/workspace.h"

#include "lang/base/hash.h"
#include "runtime/system/file.h"
#include "runtime/system/path.h"
#include "runtime/vm/import_paths.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

char *uri_to_path(const char *uri) {
    if (strncasecmp(uri, "file:/", 6) != 0) return NULL;
    const char *at = uri + 5;
    if (at[1] == '/') at += strncmp(at, "//localhost/", 12) == 0 ? 11 : 2;
    if (*at != '/') return NULL;
    Text path = {0};
    for (; *at; at++) {
        char byte = *at;
        if (byte == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            byte = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        text_add_bytes(&path, &byte, 1);
    }
    return text_take(&path);
}

static char *uri_from_path(const char *path) {
    Text uri = {0};
    text_add(&uri, "file://");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        text_format(&uri, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    return text_take(&uri);
}

// The path without links and dots, for free(). The file need not have been saved yet.
static char *true_path(const char *path) {
    char *whole = realpath(path, NULL);
    if (whole) return whole;
    char *written = path_beside(path, "."), *folder = realpath(written, NULL);
    Text joined = {0};
    if (folder) text_format(&joined, "%s/", folder);
    text_add(&joined, folder ? path_name(path) : path);
    free(written);
    free(folder);
    return text_take(&joined);
}

static const Document *find_path(const Documents *documents, const char *path) {
    char *wanted = true_path(path);
    const Document *found = NULL;
    for (size_t i = 0; i < documents->count && !found; i++) {
        if (!documents->items[i]->path) continue;
        char *own = true_path(documents->items[i]->path);
        if (strcmp(own, wanted) == 0) found = documents->items[i];
        free(own);
    }
    free(wanted);
    return found;
}

static size_t position_of(const Documents *documents, const char *uri) {
    size_t i = 0;
    while (i < documents->count && strcmp(documents->items[i]->uri, uri) != 0) i++;
    return i;
}

const Document *workspace_find(const Workspace *workspace, const char *uri) {
    size_t i = position_of(&workspace->open, uri);
    return i < workspace->open.count ? workspace->open.items[i] : NULL;
}

const Document *workspace_find_path(const Workspace *workspace, const char *path) {
    return find_path(&workspace->open, path);
}

static const Document *add(const Workspace *workspace, Documents *documents, const char *path, const char *text,
                           size_t length, bool is_library) {
    char *uri = uri_from_path(path);
    array_push(documents, document_create(uri, path, text, length, is_library, workspace->limits));
    free(uri);
    return array_last(documents);
}

const Document *workspace_file(Workspace *workspace, const char *path) {
    const Document *document = workspace_find_path(workspace, path);
    struct stat file;
    if (document || stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return document;
    char *whole = true_path(path);
    for (size_t i = 0; i < workspace->read.count && !document; i++)
        if (strcmp(workspace->read.items[i]->path, whole) == 0) document = workspace->read.items[i];
    size_t length;
    char *text = document ? NULL : file_read(whole, (size_t)workspace->limits->most[LIMIT_SOURCE], &length);
    if (text) document = add(workspace, &workspace->read, whole, text, length, false);
    free(text);
    free(whole);
    return document;
}

// The folder is named by the text, so that different versions of the program can run side by side. For free().
static char *copy_path(const Workspace *workspace, const LibraryScript *script) {
    Text path = {0};
    text_format(&path, "%s/%016" PRIx64 "/%s.anim", workspace->library_folder ? workspace->library_folder : "/library",
                hash_bytes(0, script->text, strlen(script->text)), script->name);
    return text_take(&path);
}

// If this fails, the editor cannot show the file, and all else works.
static void write_copy(const char *path, const char *text) {
    size_t length;
    char *present = file_read(path, strlen(text), &length);
    AtomicFile file;
    if (!(present && strcmp(present, text) == 0) && atomic_open(&file, path)) {
        fputs(text, file.stream);
        if (atomic_commit(&file)) chmod(path, 0444);
    }
    free(present);
}

const Document *workspace_library(Workspace *workspace, const char *name) {
    const LibraryScript *script = workspace->library;
    while (script->name && strcmp(script->name, name) != 0) script++;
    if (!script->name) return NULL;
    char *path = copy_path(workspace, script);
    const Document *document = NULL;
    for (size_t i = 0; i < workspace->open.count + workspace->built_in.count && !document; i++) {
        size_t open = workspace->open.count;
        const Document *known = i < open ? workspace->open.items[i] : workspace->built_in.items[i - open];
        if (known->source->is_library && strcmp(known->path, path) == 0) document = known;
    }
    if (!document) {
        if (workspace->library_folder) write_copy(path, script->text);
        document = add(workspace, &workspace->built_in, path, script->text, strlen(script->text), true);
    }
    free(path);
    return document;
}

const Document *workspace_import(Workspace *workspace, const Document *importer, const char *name) {
    if (!*import_missing_ending(name)) return NULL;
    Paths paths = import_paths(importer->source, name);
    const Document *found = NULL;
    for (size_t i = 0; i < paths.count && (!found || found == importer); i++) {
        const Document *document = workspace_file(workspace, paths.items[i]);
        if (document) found = document;
    }
    paths_free(&paths);
    const Document *built_in = !found || found == importer ? workspace_library(workspace, name) : NULL;
    return built_in ? built_in : found;
}

const Catalogue *workspace_catalogue(Workspace *workspace) {
    if (!workspace->catalogue.entries.count) {
        catalogue_add_language(&workspace->catalogue);
        for (const LibraryScript *script = workspace->library; script->name; script++)
            catalogue_add_library(&workspace->catalogue, script->name, script->text);
    }
    return &workspace->catalogue;
}

bool workspace_value(const Workspace *workspace, const Document *document, const char *name, KnownValue *out) {
    json_t *known = json_object_get(json_object_get(workspace->values, document->uri), name);
    return known && !json_unpack(known, "{ssssss}", "type", &out->type, "value", &out->value, "varies", &out->varies);
}

const Document *workspace_put(Workspace *workspace, const char *uri, const char *text, size_t length,
                              json_int_t version) {
    char *path = uri_to_path(uri);
    const char *folder = workspace->library_folder;
    bool is_library = path && folder && strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
    // A source drops a byte order mark, but a client that sends one counts it as a column.
    size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    Text spaced = {0};
    text_add(&spaced, mark ? " " : "");
    text_add_bytes(&spaced, text + mark, length - mark);
    Document *document = document_create(uri, path, spaced.chars, spaced.length, is_library, workspace->limits);
    text_free(&spaced);
    document->version = version;
    free(path);
    size_t i = position_of(&workspace->open, uri);
    if (i == workspace->open.count) array_push(&workspace->open, NULL);
    document_destroy(workspace->open.items[i]);
    workspace->open.items[i] = document;
    return document;
}

void workspace_close(Workspace *workspace, const char *uri) {
    size_t i = position_of(&workspace->open, uri);
    if (i == workspace->open.count) return;
    json_object_del(workspace->values, uri);
    document_destroy(workspace->open.items[i]);
    Document *last = array_pop(&workspace->open);
    workspace->open.items[i] = last;
}

static void documents_free(Documents *documents) {
    for (size_t i = 0; i < documents->count; i++) document_destroy(documents->items[i]);
    array_free(documents);
}

void workspace_forget_read(Workspace *workspace) { documents_free(&workspace->read); }

void workspace_free(Workspace *workspace) {
    documents_free(&workspace->open);
    documents_free(&workspace->read);
    documents_free(&workspace->built_in);
    for (size_t i = 0; i < workspace->folders.count; i++) free(workspace->folders.items[i]);
    array_free(&workspace->folders);
    json_decref(workspace->client);
    json_decref(workspace->values);
    catalogue_free(&workspace->catalogue);
}
