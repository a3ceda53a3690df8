#include "runtime/io/companion.h"

#include "lang/base/memory.h"
#include "lang/base/text.h"
#include "runtime/system/path.h"

#include <dirent.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

// A longer tail is unlikely to be found, and would make a long path slow.
enum { MOST_TAIL_BYTES = 1024 };

// Adds a name to a folder's path, in the letter case that the folder has it in. False if it has none like it.
static bool descend(Text *path, const char *name) {
    size_t folder_length = path->length;
    text_add(path, name);
    if (access(path->chars, F_OK) == 0) return true;
    path->chars[path->length = folder_length] = '\0';
    struct dirent **entries = NULL;
    int count = scandir(folder_length ? path->chars : ".", &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (path->length == folder_length && !strcasecmp(entries[i]->d_name, name)) text_add(path, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return path->length > folder_length;
}

// NULL if there is none.
static char *find_in_any_case(const char *model_path, const char *relative) {
    Text path = {0};
    text_add_bytes(&path, model_path, (size_t)(path_name(model_path) - model_path));
    char *names = mem_string(relative), *rest = NULL;
    bool found = false;
    for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        if (found) text_add(&path, "/");
        found = descend(&path, name);
        if (!found) break;
    }
    free(names);
    if (!found) text_free(&path);
    return found ? text_take(&path) : NULL;
}

static char *find_by_tail(const char *model_path, const char *written) {
    const char *end = written + strlen(written);
    for (const char *tail = written; tail < end; tail += strcspn(tail, "/") + 1) {
        char *path = end - tail <= MOST_TAIL_BYTES ? find_in_any_case(model_path, tail) : NULL;
        if (path) return path;
    }
    return NULL;
}

char *companion_path(const char *model_path, const char *written) {
    char *slashed = mem_string(written);
    for (char *backslash = slashed; (backslash = strchr(backslash, '\\'));) *backslash = '/';
    const char *start = slashed;
    while (strncmp(start, "./", 2) == 0) start += 2;
    char *plain = path_beside(model_path, start);
    char *found = access(plain, F_OK) == 0 ? NULL : find_by_tail(model_path, start);
    free(slashed);
    if (!found) return plain;
    free(plain);
    return found;
}
