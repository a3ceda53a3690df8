#include "editors/lsp/navigator.h"

#include "runtime/system/path.h"
#include "runtime/vm/import_paths.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_FOLDER_DEPTH = 32 };

static const Source *source_of(Navigator *navigator, const Document *document) {
    const MapEntry *stand_in = map_find(&navigator->stand_ins, (uintptr_t)document);
    const Source *source = stand_in ? stand_in->pointer : document->source;
    map_insert(&navigator->documents, (uintptr_t)source)->pointer = (void *)document;
    return source;
}

static const Document *document_of(const Navigator *navigator, const Source *source) {
    return map_find(&navigator->documents, (uintptr_t)source)->pointer;
}

static const Document *find_extension(Workspace *workspace, const Source *importer, const char *name) {
    Paths paths = import_paths(importer, name);
    const Document *found = NULL;
    for (size_t i = 0; i < paths.count && !found; i++) found = workspace_file(workspace, paths.items[i]);
    paths_free(&paths);
    return found;
}

static const Source *import(void *context, const Source *importer, const char *name) {
    Navigator *navigator = context;
    const Document *document;
    if (!importer)
        document = workspace_library(navigator->workspace, name);
    else if (strcasecmp(path_extension(name), ".lua") == 0)
        document = find_extension(navigator->workspace, importer, name);
    else
        document = workspace_import(navigator->workspace, document_of(navigator, importer), name);
    return document ? source_of(navigator, document) : NULL;
}

void navigator_open(Navigator *navigator, Workspace *workspace) {
    *navigator = (Navigator){.resolver = {.import = import, .context = navigator}, .workspace = workspace};
}

void navigator_close(Navigator *navigator) {
    resolver_free(&navigator->resolver);
    map_free(&navigator->documents);
    map_free(&navigator->stand_ins);
}

void navigator_stand_in(Navigator *navigator, const Document *document, const Source *source) {
    map_insert(&navigator->stand_ins, (uintptr_t)document)->pointer = (void *)source;
}

const Script *navigator_read(Navigator *navigator, const Document *document) {
    return resolver_read(&navigator->resolver, source_of(navigator, document));
}

const Document *navigator_document(const Navigator *navigator, const Script *script) {
    return document_of(navigator, script->source);
}

typedef struct {
    Workspace *workspace;
    DocumentList found;
    Map seen;
} Search;

static void add_document(Search *search, const Document *document) {
    if (document && !map_insert(&search->seen, (uintptr_t)document)->number++) array_push(&search->found, document);
}

// Links to folders are not followed, so the search cannot go round in circles.
static void add_folder(Search *search, const char *folder, int levels) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        Text path = {0};
        text_format(&path, "%s/%s", folder, name);
        struct stat file;
        if (name[0] != '.' && strcmp(name, "node_modules") != 0 && lstat(path.chars, &file) == 0) {
            if (S_ISDIR(file.st_mode) && levels) add_folder(search, path.chars, levels - 1);
            if (!S_ISDIR(file.st_mode) && strcmp(path_extension(name), ".anim") == 0)
                add_document(search, workspace_file(search->workspace, path.chars));
        }
        text_free(&path);
        free(entries[i]);
    }
    free(entries);
}

DocumentList navigator_reach(Navigator *navigator, const Symbol *symbol) {
    Workspace *workspace = navigator->workspace;
    const Document *home = navigator_document(navigator, symbol->script);
    Search search = {.workspace = workspace};
    add_document(&search, home);
    const Symbol *owner = symbol->sort == SYMBOL_PARAMETER && symbol->parent ? symbol->parent : symbol;
    if (symbol->sort == SYMBOL_FILE || (owner->is_top_level && owner->sort != SYMBOL_ALIAS)) {
        for (size_t i = 0; i < workspace->open.count; i++) add_document(&search, workspace->open.items[i]);
        for (size_t i = 0; i < workspace->folders.count; i++)
            add_folder(&search, workspace->folders.items[i], MOST_FOLDER_DEPTH);
        if (home->path && !home->source->is_library) {
            Text folder = {0};
            text_add_bytes(&folder, home->path, (size_t)(path_name(home->path) - home->path));
            if (folder.length > 1) folder.chars[--folder.length] = '\0';
            add_folder(&search, text_chars(&folder), 0);
            text_free(&folder);
        }
    }
    map_free(&search.seen);
    return search.found;
}
