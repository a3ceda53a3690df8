#include "runtime/cli/save.h"

#include "runtime/cli/interrupt.h"
#include "runtime/system/file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int save_file(const char *path, Encoder *encode, const void *content) {
    AtomicFile file;
    if (!atomic_open(&file, path)) return errno;
    interrupt_guard_file(file.temporary);
    bool encoded = encode(content, file.stream);
    if (!encoded) atomic_abandon(&file);
    int error = encoded && atomic_commit(&file) ? 0 : errno;
    interrupt_guard_file(NULL);
    return error;
}

bool save_error(const char *path, int error, Diags *diags) {
    return diag_error(diags, (Span){0}, "cannot write `%s`: %s", path, strerror(error));
}

bool save_check(const char *path, Diags *diags) { return atomic_check(path) || save_error(path, errno, diags); }

bool save_is_standard_output(const char *path) { return path && file_is_descriptor(path, STDOUT_FILENO); }
