#include "runtime/system/ledger.h"

#include "lang/base/array.h"
#include "lang/base/hash.h"
#include "lang/base/map.h"
#include "runtime/system/file.h"
#include "runtime/system/path.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>

enum { CHUNK = 1 << 16 };

// A line is "DIGEST BASE LENGTH PATH". The length lets a path hold any character.
enum { FROM_SCRIPT = 's', AS_GIVEN = 'g' };

struct Ledger {
    pthread_mutex_t lock;
    char *folder; // with its last slash, or empty
    Text list;
    Map listed;  // by the hash of a path and its digest: a file that changed between two readings is listed twice
    Map on_disk; // digests, by the hash of a path
    void (*observer)(void *context, const char *path);
    void *observer_context;
};

typedef struct {
    char *path;
    uint64_t digest;
} Input;

// In chunks, so that a file need not be in memory to be compared.
static uint64_t bytes_digest(const char *bytes, size_t length) {
    uint64_t digest = 1;
    for (size_t at = 0; at < length; at += CHUNK)
        digest = hash_bytes(digest, bytes + at, length - at < CHUNK ? length - at : CHUNK);
    return digest;
}

uint64_t file_digest(const char *path) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file) return 0;
    char *chunk = mem_alloc(CHUNK, 1);
    uint64_t digest = 1;
    while (!feof(file) && !ferror(file)) {
        size_t got = fread(chunk, 1, CHUNK, file);
        if (got) digest = hash_bytes(digest, chunk, got);
    }
    if (ferror(file)) digest = 0;
    free(chunk);
    fclose(file);
    return digest;
}

Ledger *ledger_create(void) {
    Ledger *ledger = mem_zeroed(1, sizeof *ledger);
    pthread_mutex_init(&ledger->lock, NULL);
    ledger->folder = mem_string("");
    return ledger;
}

void ledger_destroy(Ledger *ledger) {
    if (!ledger) return;
    pthread_mutex_destroy(&ledger->lock);
    free(ledger->folder);
    text_free(&ledger->list);
    map_free(&ledger->listed);
    map_free(&ledger->on_disk);
    free(ledger);
}

void ledger_set_script(Ledger *ledger, const char *script) {
    free(ledger->folder);
    ledger->folder = mem_string(script);
    ledger->folder[path_name(script) - script] = '\0';
}

void ledger_set_observer(Ledger *ledger, void (*observer)(void *context, const char *path), void *context) {
    ledger->observer = observer;
    ledger->observer_context = context;
}

static bool is_from_script(const Ledger *ledger, const char *path) {
    return *ledger->folder ? strncmp(path, ledger->folder, strlen(ledger->folder)) == 0 : path[0] != '/';
}

const char *ledger_shorten(const Ledger *ledger, const char *path) {
    return ledger && is_from_script(ledger, path) ? path + strlen(ledger->folder) : path;
}

static void note_digest(Ledger *ledger, const char *path, uint64_t digest) {
    const char *name = ledger_shorten(ledger, path);
    pthread_mutex_lock(&ledger->lock);
    if (map_insert(&ledger->listed, hash_bytes(digest, path, strlen(path)))->number++ == 0)
        text_format(&ledger->list, "%016" PRIx64 " %c %zu %s\n", digest,
                    is_from_script(ledger, path) ? FROM_SCRIPT : AS_GIVEN, strlen(name), name);
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_note(Ledger *ledger, const char *path, const void *bytes, size_t length) {
    int error = errno;
    if (ledger) note_digest(ledger, path, bytes ? bytes_digest(bytes, length) : 0);
    errno = error;
}

static uint64_t digest_on_disk(Ledger *ledger, const char *path) {
    if (!ledger) return file_digest(path);
    uint64_t key = hash_bytes(0, path, strlen(path));
    pthread_mutex_lock(&ledger->lock);
    const MapEntry *known = map_find(&ledger->on_disk, key);
    uint64_t digest = known ? known->number : file_digest(path);
    if (!known) map_insert(&ledger->on_disk, key)->number = digest;
    pthread_mutex_unlock(&ledger->lock);
    return digest;
}

void ledger_note_path(Ledger *ledger, const char *path) {
    if (ledger) note_digest(ledger, path, digest_on_disk(ledger, path));
}

char *ledger_read(Ledger *ledger, const char *path, size_t most, size_t *length) {
    if (ledger && ledger->observer) ledger->observer(ledger->observer_context, path);
    char *bytes = file_read(path, most, length);
    ledger_note(ledger, path, bytes, bytes ? *length : 0);
    return bytes;
}

void ledger_list(Ledger *ledger, Text *out) {
    if (!ledger) return;
    pthread_mutex_lock(&ledger->lock);
    text_add(out, text_chars(&ledger->list));
    pthread_mutex_unlock(&ledger->lock);
}

// Moves `text` past the line. The path is for free().
static bool scan_input(const Ledger *ledger, const char **text, Input *input) {
    char *next;
    input->digest = strtoull(*text, &next, 16);
    if (next[0] != ' ' || (next[1] != FROM_SCRIPT && next[1] != AS_GIVEN)) return false;
    const char *folder = ledger && next[1] == FROM_SCRIPT ? ledger->folder : "";
    size_t length = strtoull(next + 2, &next, 10);
    if (*next++ != ' ' || strnlen(next, length) < length || next[length] != '\n') return false;
    Text path = {0};
    text_format(&path, "%s%.*s", folder, (int)length, next);
    input->path = text_take(&path);
    *text = next + length + 1;
    return true;
}

bool ledger_has_read(Ledger *ledger, const char *path) {
    struct stat wanted, noted;
    if (stat(path, &wanted) != 0) return false;
    Text list = {0};
    ledger_list(ledger, &list);
    bool found = false;
    Input input;
    for (const char *next = text_chars(&list); !found && *next && scan_input(ledger, &next, &input); free(input.path))
        found = stat(input.path, &noted) == 0 && noted.st_dev == wanted.st_dev && noted.st_ino == wanted.st_ino;
    text_free(&list);
    return found;
}

static bool has_noted(Ledger *ledger, const Input *input) {
    pthread_mutex_lock(&ledger->lock);
    bool found = map_find(&ledger->listed, hash_bytes(input->digest, input->path, strlen(input->path))) != NULL;
    pthread_mutex_unlock(&ledger->lock);
    return found;
}

static bool compare(Ledger *ledger, const char *list, bool adopts) {
    ARRAY(Input) found = {0};
    bool hold = true;
    for (Input input; hold && *list;) {
        hold = scan_input(ledger, &list, &input);
        if (hold) array_push(&found, input);
        hold = hold && ((adopts && has_noted(ledger, &input)) || digest_on_disk(ledger, input.path) == input.digest);
    }
    for (size_t i = 0; i < found.count; i++) {
        if (hold && adopts) note_digest(ledger, found.items[i].path, found.items[i].digest);
        free(found.items[i].path);
    }
    array_free(&found);
    return hold;
}

bool ledger_holds(Ledger *ledger, const char *list) { return compare(ledger, list, false); }

bool ledger_adopt(Ledger *ledger, const char *list) { return compare(ledger, list, ledger != NULL); }
