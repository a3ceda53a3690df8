// Where the file for an `import` may be.
#pragma once

#include "lang/base/source.h"

typedef ARRAY(char *) Paths;

// In order: beside the importer, then on ANIM_PATH. None without an importer, or for one in the library.
Paths import_paths(const Source *importer, const char *name);
void paths_free(Paths *paths);
// What an import's name needs after it to be a file's name: ".anim", or "" for a Lua extension.
const char *import_missing_ending(const char *name);
