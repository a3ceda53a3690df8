#include "runtime/vm/files.h"

#include "lang/base/hash.h"
#include "lang/base/suggest.h"
#include "runtime/system/ledger.h"
#include "runtime/system/path.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

char *vm_file_path(const Vm *vm, const String *name) {
    char *written = mem_string(name->chars);
    for (char *backslash = written; (backslash = strchr(backslash, '\\'));) *backslash = '/';
    const Source *source = sources_locate(vm->host.sources, name->origin).source;
    char *path = path_beside(source && !source->is_library ? source->path : "", written);
    free(written);
    return path;
}

bool vm_file_error(Vm *vm, const char *path, Span span, const char *reason) {
    return vm_error_at(vm, span, "cannot read `%s`: %s", path, reason);
}

void vm_hint_at_limit(Vm *vm, Limit limit, double amount) {
    diag_hint(vm->host.diags, "the limit is %.0f %s; `--limit %s=%.0f` raises it", vm->host.limits->most[limit],
              limit_subject(limit), limit_name(limit), amount);
}

static void hint_at_similar_name(Vm *vm, const char *path) {
    char *folder = path_beside(path, ".");
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    Suggestion suggestion = {.word = path_name(path)};
    for (int i = 0; i < count; i++)
        if (entries[i]->d_name[0] != '.') suggest_offer(&suggestion, entries[i]->d_name);
    if (suggestion.best) diag_hint(vm->host.diags, "did you mean `%s`?", suggestion.best);
    for (int i = 0; i < count; i++) free(entries[i]);
    free(entries);
    free(folder);
}

char *vm_file_read(Vm *vm, const char *path, Span span, size_t *length) {
    struct stat file;
    // A device may never end, and a pipe never start.
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode)) {
        vm_file_error(vm, path, span, S_ISDIR(file.st_mode) ? "it is a folder" : "it is not an ordinary file");
        return NULL;
    }
    char *bytes = ledger_read(vm->host.ledger, path, (size_t)vm->host.limits->most[LIMIT_MEMORY], length);
    if (bytes) {
        vm->files_digest = hash_bytes(vm->files_digest, bytes, *length);
        return bytes;
    }
    int error = errno;
    vm_file_error(vm, path, span, strerror(error));
    if (error == ENOENT && strpbrk(path, "\t\n"))
        diag_hint(vm->host.diags, "in a string, `\\t` is a tab and `\\n` a line break; write paths with `/`");
    else if (error == ENOENT)
        hint_at_similar_name(vm, path);
    if (error == EFBIG) diag_hint(vm->host.diags, "`--limit %s=%zu` allows it", limit_name(LIMIT_MEMORY), *length);
    return NULL;
}
