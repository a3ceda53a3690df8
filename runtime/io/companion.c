#include "runtime/io/companion.h"

#include "lang/base/memory.h"
#include "lang/base/text.h"
#include "runtime/system/path.h"

#include <dirent.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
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

// Without quotes, and with slashes.
static char *tidy_path(const char *written) {
    size_t length = strlen(written), quotes = length > 1 && written[0] == '"' && written[length - 1] == '"';
    char *path = mem_string(written + quotes);
    path[length - 2 * quotes] = '\0';
    for (char *backslash = path; (backslash = strchr(backslash, '\\'));) *backslash = '/';
    return path;
}

static char *search(const char *model_path, const char *naming_file, const char *written) {
    char *tidy = tidy_path(written);
    const char *start = tidy;
    while (strncmp(start, "./", 2) == 0) start += 2;
    char *relative = path_beside(naming_file, start), *plain = path_beside(model_path, relative);
    char *found = access(plain, F_OK) == 0 ? mem_string(plain) : find_by_tail(model_path, relative);
    const char *folders[] = {naming_file, "textures/"};
    for (size_t i = 0; !found && i < sizeof folders / sizeof *folders; i++) {
        char *bare = path_beside(folders[i], path_name(start));
        found = find_by_tail(model_path, bare);
        free(bare);
    }
    free(relative);
    free(tidy);
    if (!found) return plain;
    free(plain);
    return found;
}

char *companion_path(const char *model_path, const char *written) { return search(model_path, "", written); }

char *companion_find(const char *model_path, const char *naming_file, const char *written) {
    char *full = search(model_path, naming_file, written);
    size_t folder = (size_t)(path_name(model_path) - model_path);
    struct stat status;
    bool is_ordinary = !stat(full, &status) && S_ISREG(status.st_mode);
    char *path = is_ordinary ? mem_string(full + (strncmp(full, model_path, folder) ? 0 : folder)) : NULL;
    free(full);
    return path;
}
