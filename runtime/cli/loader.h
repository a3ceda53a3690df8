// Finds and reads scripts. A file is read once, however many paths lead to it, so that an import cycle can be seen.
// A function that gives NULL has recorded an error.
#pragma once

#include "lang/base/limits.h"
#include "lang/base/map.h"

// Set the first three, which are borrowed, and zero the rest.
typedef struct {
    Sources *sources;
    Diags *diags;
    const Limits *limits;
    Map files, library; // Sources, by a file's identity and by a LibraryFile's address
    // Optional: the text that an editor holds for a path, which is imported in place of the file; or NULL.
    const Source *(*unsaved)(void *context, const char *path);
    void *context;
} Loader;

// A script named on the command line; "-" is standard input.
const Source *loader_open(Loader *loader, const char *path);
// Text that is in no file. `label` stands for its path in messages.
const Source *loader_add_text(Loader *loader, const char *label, const char *text);
// The loader's own copy of what `unsaved` gave.
const Source *loader_add_unsaved(Loader *loader, const Source *unsaved, Span span);
// Looks beside the importer, then on ANIM_PATH, then in the library. Without an importer, or for one in the library,
// it looks only there. The importer itself comes last, so that plants.anim can import the library's "plants".
const Source *loader_import(Loader *loader, const Source *importer, const char *name, Span span);
// True if the path leads to a script that has been read.
bool loader_has_read(const Loader *loader, const char *path);
void loader_free(Loader *loader);
