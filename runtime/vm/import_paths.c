#include "runtime/vm/import_paths.h"

#include "lang/base/text.h"
#include "runtime/system/path.h"

#include <string.h>

const char *import_missing_ending(const char *name) {
    return strcasecmp(path_extension(name), ".lua") == 0 ? "" : ".anim";
}

Paths import_paths(const Source *importer, const char *name) {
    Paths paths = {0};
    if (!importer || importer->is_library) return paths;
    Text path = {0};
    text_format(&path, "%s%s", name, import_missing_ending(name));
    array_push(&paths, path_beside(importer->path, path.chars));
    text_free(&path);
    const char *folders = name[0] == '/' ? NULL : getenv("ANIM_PATH");
    while (folders && *(folders += strspn(folders, ":"))) {
        int length = (int)strcspn(folders, ":");
        text_format(&path, "%.*s/%s%s", length, folders, name, import_missing_ending(name));
        array_push(&paths, text_take(&path));
        folders += length;
    }
    return paths;
}

void paths_free(Paths *paths) {
    for (size_t i = 0; i < paths->count; i++) free(paths->items[i]);
    array_free(paths);
}
