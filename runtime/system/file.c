#include "runtime/system/file.h"

#include "lang/base/array.h"
#include "lang/base/hash.h"
#include "lang/base/text.h"
#include "runtime/system/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { READ_CHUNK = 1 << 16, MOST_LINKS = 40, ABANDONED_SECONDS = 24 * 3600 };

static bool fail(int error) {
    errno = error;
    return false;
}

static void close_keeping_errno(int descriptor) {
    int error = errno;
    close(descriptor);
    errno = error;
}

char *file_read_descriptor(int descriptor, size_t most, size_t *length) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) return NULL;
    *length = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    ARRAY(char) bytes = {0};
    ssize_t got = 1;
    while (got > 0 && *length <= most) {
        array_reserve(&bytes, *length + READ_CHUNK);
        got = read(descriptor, bytes.items + bytes.count, bytes.capacity - bytes.count - 1);
        if (got > 0) bytes.count += (size_t)got;
        *length = bytes.count;
    }
    if (got == 0) {
        bytes.items[bytes.count] = '\0';
        return bytes.items;
    }
    if (got > 0) errno = EFBIG;
    array_free(&bytes);
    return NULL;
}

char *file_read(const char *path, size_t most, size_t *length) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return NULL;
    char *bytes = file_read_descriptor(descriptor, most, length);
    close_keeping_errno(descriptor);
    return bytes;
}

bool file_is_descriptor(const char *path, int descriptor) {
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

// What stands at a path that is about to be written.
typedef struct {
    bool exists, replaceable;
    int standard_stream; // the descriptor that already has it open, or -1
    mode_t permissions;
} Target;

static bool inspect_target(const char *path, Target *target) {
    *target = (Target){.replaceable = true, .standard_stream = -1};
    if (!*path_name(path)) return fail(*path ? EISDIR : ENOENT);
    struct stat status;
    if (stat(path, &status) != 0) return errno == ENOENT;
    if (S_ISDIR(status.st_mode)) return fail(EISDIR);
    if (file_is_descriptor(path, STDERR_FILENO)) target->standard_stream = STDERR_FILENO;
    if (file_is_descriptor(path, STDOUT_FILENO)) target->standard_stream = STDOUT_FILENO;
    target->exists = true;
    target->replaceable = S_ISREG(status.st_mode) && target->standard_stream < 0;
    target->permissions = status.st_mode & 0777;
    // Renaming would replace a read-only file, which its owner did not intend.
    return target->standard_stream >= 0 || access(path, W_OK) == 0;
}

// Unlike realpath, this also follows a link to a file that does not exist yet.
static char *follow_links(const char *path) {
    char *current = mem_string(path);
    for (int i = 0; i < MOST_LINKS; i++) {
        char link[PATH_MAX];
        ssize_t length = readlink(current, link, sizeof link - 1);
        if (length < 0) break;
        link[length] = '\0';
        char *next = path_beside(current, link);
        free(current);
        current = next;
    }
    return current;
}

// The length of the leading part of the path that exists as folders, with its last slash.
static size_t existing_folders(char *path) {
    size_t length = 0;
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool exists = slash == path || access(path, F_OK) == 0;
        *slash = '/';
        if (!exists) break;
        length = (size_t)(slash - path) + 1;
    }
    return length;
}

static bool make_folders_above(char *path) {
    for (char *slash = strchr(path + existing_folders(path), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool made = mkdir(path, 0777) == 0 || errno == EEXIST; // another process may be making them too
        *slash = '/';
        if (!made) return false;
    }
    return true;
}

// How this process's temporary files start. Two processes get the same text if they share one set of process ids.
static Text temporary_prefix(void) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct stat ids;
    uint64_t place = hash_bytes(stat("/proc/self/ns/pid", &ids) == 0 ? ids.st_ino : 0, host, strlen(host));
    Text prefix = {0};
    text_format(&prefix, ".anim-%016llx-", (unsigned long long)place);
    return prefix;
}

// The name is hidden and has its own extension, so that nothing takes the leftover of a killed process for a result.
static int open_temporary_beside(const char *path, char **temporary) {
    for (unsigned attempt = 0;; attempt++) {
        Text name = temporary_prefix();
        text_format(&name, "%ld-%u.tmp", (long)getpid(), attempt);
        char *candidate = path_beside(path, name.chars);
        text_free(&name);
        int descriptor = open(candidate, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) {
            *temporary = candidate;
            return descriptor;
        }
        free(candidate);
        if (errno != EEXIST) return -1;
    }
}

bool atomic_is_temporary(const char *name) {
    return strncmp(name, ".anim-", strlen(".anim-")) == 0 && strcmp(path_extension(name), ".tmp") == 0;
}

static bool is_abandoned(DIR *folder, const char *name, const Text *prefix) {
    if (strncmp(name, prefix->chars, prefix->length) == 0) {
        pid_t writer = (pid_t)strtol(name + prefix->length, NULL, 10);
        return writer > 0 && kill(writer, 0) != 0 && errno == ESRCH;
    }
    struct stat file;
    return fstatat(dirfd(folder), name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
           time(NULL) - file.st_mtime > ABANDONED_SECONDS;
}

void atomic_sweep_beside(const char *path) {
    char *target = follow_links(path), *folder_path = path_beside(target, ".");
    DIR *folder = opendir(folder_path);
    free(folder_path);
    free(target);
    if (!folder) return;
    Text prefix = temporary_prefix();
    for (const struct dirent *file; (file = readdir(folder));)
        if (atomic_is_temporary(file->d_name) && is_abandoned(folder, file->d_name, &prefix))
            unlinkat(dirfd(folder), file->d_name, 0);
    text_free(&prefix);
    closedir(folder);
}

bool atomic_check(const char *path) {
    Target target;
    if (!inspect_target(path, &target)) return false;
    if (!target.replaceable) return true;
    AtomicFile trial = {.path = follow_links(path)};
    trial.path[existing_folders(trial.path)] = '\0';
    int descriptor = open_temporary_beside(trial.path, &trial.temporary);
    if (descriptor >= 0) close(descriptor);
    atomic_abandon(&trial);
    return descriptor >= 0;
}

static int open_target(AtomicFile *file, const char *path, const Target *target) {
    if (target->standard_stream >= 0) return fcntl(target->standard_stream, F_DUPFD_CLOEXEC, 0);
    if (!target->replaceable) return open(path, O_WRONLY | O_CLOEXEC);
    file->path = follow_links(path);
    if (!make_folders_above(file->path)) return -1;
    int descriptor = open_temporary_beside(file->path, &file->temporary);
    if (descriptor >= 0 && target->exists) fchmod(descriptor, target->permissions); // some file systems have none
    return descriptor;
}

bool atomic_open(AtomicFile *file, const char *path) {
    *file = (AtomicFile){0};
    Target target;
    if (!inspect_target(path, &target)) return false;
    int descriptor = open_target(file, path, &target);
    if (descriptor >= 0) {
        file->stream = fdopen(descriptor, "wb");
        if (file->stream) return true;
        close_keeping_errno(descriptor);
    }
    atomic_abandon(file);
    return false;
}

static bool finish(AtomicFile *file) {
    if (fflush(file->stream) != 0) return false;
    if (ferror(file->stream)) return fail(errno ? errno : EIO);
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0) return false; // a network disk may say only now that it is full
    if (file->temporary && rename(file->temporary, file->path) != 0) return false;
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

bool atomic_commit(AtomicFile *file) {
    bool done = finish(file);
    atomic_abandon(file);
    return done;
}

void atomic_abandon(AtomicFile *file) {
    int error = errno;
    if (file->stream) fclose(file->stream);
    if (file->temporary) unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (AtomicFile){0};
    errno = error;
}
