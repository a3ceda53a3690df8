#include "runtime/system/cache.h"

#include "lang/base/hash.h"
#include "lang/base/text.h"
#include "runtime/system/build_id.h"
#include "runtime/system/file.h"
#include "runtime/system/ledger.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define EXTENSION ".cache"
#define TRIMMED_SHARE 0.875   // of the cap, so that the folder is not listed at every write
#define UNLISTED_SHARE 0.0625 // of the cap: written before looking at what other processes have added
enum { NAME_DIGITS = 16, BLOCK = 4096, ABANDONED_SECONDS = 3600 };

struct Cache {
    char *folder;
    uint64_t build;
    double most_bytes;
    bool is_listed, is_unwritable;
    double listed_bytes, added_bytes; // in the folder when it was last listed, and written since
    struct timespec opened;
    int trouble;
    Ledger *ledger;
    bool expects_code;
};

// The data follow it, and then the list of files.
typedef struct {
    uint64_t build, key, length, list_length, checksum;
} Header;

typedef struct {
    char name[NAME_DIGITS + sizeof EXTENSION];
    struct timespec used;
    double bytes;
} Entry;

char *cache_default_folder(void) {
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    Text folder = {0};
    if (base && *base)
        text_format(&folder, "%s/anim", base);
    else if (home && *home)
        text_format(&folder, "%s/.cache/anim", home);
    else
        return NULL;
    char *result = mem_string(text_chars(&folder));
    text_free(&folder);
    return result;
}

Cache *cache_create(const char *folder, double most_bytes) {
    Cache *cache = mem_alloc(1, sizeof *cache);
    *cache = (Cache){.folder = folder ? mem_string(folder) : NULL, .build = build_id(), .most_bytes = most_bytes};
    clock_gettime(CLOCK_REALTIME, &cache->opened);
    return cache;
}

void cache_destroy(Cache *cache) {
    if (!cache) return;
    free(cache->folder);
    free(cache);
}

const char *cache_folder(const Cache *cache) { return cache ? cache->folder : NULL; }

int cache_trouble(const Cache *cache) { return cache ? cache->trouble : 0; }

void cache_use_ledger(Cache *cache, Ledger *ledger) { cache->ledger = ledger; }

void cache_expect_code(Cache *cache) {
    if (cache) cache->expects_code = true;
}

// Four hashes side by side, which the processor overlaps.
static uint64_t checksum(const unsigned char *bytes, size_t length) {
    uint64_t lanes[4] = {1, 2, 3, 4}, words[4];
    for (; length >= sizeof words; bytes += sizeof words, length -= sizeof words) {
        memcpy(words, bytes, sizeof words);
        for (size_t i = 0; i < COUNT_OF(lanes); i++) lanes[i] = hash_mix(lanes[i], words[i]);
    }
    return hash_bytes(hash_bytes(0, lanes, sizeof lanes), bytes, length);
}

static Text path_of(const Cache *cache, uint64_t key) {
    Text path = {0};
    text_format(&path, "%s/%0*llx" EXTENSION, cache->folder, NAME_DIGITS,
                (unsigned long long)hash_mix(cache->build, key));
    return path;
}

// The file system's own clock is too coarse to order files that are used in quick succession.
static void mark_used(int descriptor) {
    struct timespec times[2];
    clock_gettime(CLOCK_REALTIME, &times[0]);
    times[1] = times[0];
    futimens(descriptor, times);
}

static bool read_exactly(int descriptor, void *buffer, size_t length) {
    for (char *next = buffer; length;) {
        ssize_t got = read(descriptor, next, length);
        if (got <= 0) return false;
        next += got;
        length -= (size_t)got;
    }
    return true;
}

static bool read_entry(const Cache *cache, int descriptor, uint64_t key, Bytes *out) {
    struct stat status;
    Header header;
    if (fstat(descriptor, &status) != 0 || !read_exactly(descriptor, &header, sizeof header)) return false;
    if (header.build != cache->build || header.key != key || !S_ISREG(status.st_mode)) return false;
    uint64_t size = (uint64_t)status.st_size - sizeof header;
    if (header.length > size || header.list_length != size - header.length) return false;
    array_reserve(out, size + 1);
    if (!read_exactly(descriptor, out->items, size)) return false;
    out->items[size] = '\0';
    const char *list = (const char *)out->items + header.length;
    if (hash_bytes(checksum(out->items, header.length), list, header.list_length) != header.checksum) return false;
    if (!ledger_adopt(cache->ledger, list)) return false;
    out->count = header.length;
    return true;
}

bool cache_get(Cache *cache, uint64_t key, Bytes *out) {
    out->count = 0;
    if (!cache_folder(cache)) return false;
    Text path = path_of(cache, key);
    int descriptor = open(text_chars(&path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    text_free(&path);
    if (descriptor < 0) return false;
    bool found = read_entry(cache, descriptor, key, out);
    if (found) mark_used(descriptor);
    close(descriptor);
    return found;
}

static double on_disk(size_t length) {
    size_t blocks = (length + BLOCK - 1) / BLOCK;
    return (double)blocks * BLOCK;
}

static int compare_times(struct timespec a, struct timespec b) {
    if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

static int compare_entries(const void *a, const void *b) {
    return compare_times(((const Entry *)a)->used, ((const Entry *)b)->used);
}

static bool is_entry_name(const char *name) {
    return strspn(name, "0123456789abcdef") == NAME_DIGITS && strcmp(name + NAME_DIGITS, EXTENSION) == 0;
}

// Also removes what killed processes left half written. Files that are not the cache's are left alone.
static void make_room(Cache *cache, double needed) {
    cache->is_listed = true;
    cache->listed_bytes = cache->added_bytes = 0;
    DIR *folder = opendir(cache->folder);
    if (!folder) return;
    ARRAY(Entry) entries = {0};
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
        if (atomic_is_temporary(file->d_name) && time(NULL) - status.st_mtime > ABANDONED_SECONDS)
            unlinkat(dirfd(folder), file->d_name, 0);
        if (!is_entry_name(file->d_name)) continue;
        Entry entry = {.used = status.st_mtim, .bytes = on_disk((size_t)status.st_size)};
        memcpy(entry.name, file->d_name, sizeof entry.name);
        array_push(&entries, entry);
        cache->listed_bytes += entry.bytes;
    }
    if (entries.count && cache->listed_bytes + needed > cache->most_bytes) {
        qsort(entries.items, entries.count, sizeof *entries.items, compare_entries);
        for (size_t i = 0; i < entries.count && cache->listed_bytes + needed > TRIMMED_SHARE * cache->most_bytes; i++) {
            const Entry *entry = &entries.items[i];
            if (unlinkat(dirfd(folder), entry->name, 0) != 0 && errno != ENOENT) continue;
            cache->listed_bytes -= entry->bytes;
            if (compare_times(entry->used, cache->opened) >= 0 && !cache->trouble) cache->trouble = EFBIG;
        }
    }
    array_free(&entries);
    closedir(folder);
}

static bool write_entry(const char *path, const Header *header, const void *data, const char *list) {
    AtomicFile file;
    if (!atomic_open(&file, path)) return false;
    fwrite(header, sizeof *header, 1, file.stream);
    if (header->length) fwrite(data, 1, header->length, file.stream);
    fputs(list, file.stream);
    if (fflush(file.stream) == 0) mark_used(fileno(file.stream));
    return atomic_commit(&file);
}

static bool put(Cache *cache, uint64_t key, const void *data, size_t length, const Text *list) {
    double bytes = on_disk(sizeof(Header) + length + list->length);
    if (!cache->folder || bytes > cache->most_bytes) {
        cache->trouble = cache->folder ? EFBIG : ENOENT;
        return false;
    }
    if (!cache->is_listed || cache->added_bytes > UNLISTED_SHARE * cache->most_bytes ||
        cache->listed_bytes + cache->added_bytes + bytes > cache->most_bytes)
        make_room(cache, bytes);
    Text path = path_of(cache, key);
    uint64_t sum = hash_bytes(checksum(data, length), text_chars(list), list->length);
    Header header = {cache->build, key, length, list->length, sum};
    bool kept = write_entry(text_chars(&path), &header, data, text_chars(list));
    if (kept) {
        cache->added_bytes += bytes;
    } else {
        cache->trouble = errno;
        // Anything else may be wrong with this one file only.
        cache->is_unwritable = errno == ENOSPC || errno == EDQUOT || errno == EROFS;
    }
    text_free(&path);
    return kept;
}

bool cache_put(Cache *cache, uint64_t key, const void *data, size_t length) {
    if (!cache || cache->is_unwritable) return false;
    Text list = {0};
    if (cache->expects_code) ledger_list(cache->ledger, &list);
    bool kept = put(cache, key, data, length, &list);
    text_free(&list);
    return kept;
}
