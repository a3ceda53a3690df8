#include "runtime/system/path.h"

#include "lang/base/text.h"

#include <string.h>

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path) {
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot : path + strlen(path);
}

char *path_beside(const char *file, const char *relative) {
    int folder_length = relative[0] == '/' ? 0 : (int)(path_name(file) - file);
    Text path = {0};
    text_format(&path, "%.*s%s", folder_length, file, relative);
    return text_take(&path);
}
