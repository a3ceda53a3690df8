#include "lang/base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef __linux__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

enum { CACHE_LINE = 64, LARGE_BLOCK = 4 << 20 };

static void *checked(void *block) {
    if (block) return block;
    fputs("anim: error: out of memory\n", stderr);
    _Exit(1);
}

// Huge pages save a large block most of its page faults. The advice covers all of the block's pages, since a mapping
// that is split cannot grow in place.
static void *advised(void *block, size_t size) {
#ifdef __linux__
    if (size < LARGE_BLOCK) return block;
    size_t lead = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
#else
    (void)size;
#endif
    return block;
}

// Never 0, so that NULL always means failure.
static size_t bytes(size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size) checked(NULL);
    return count && size ? count * size : 1;
}

void *mem_alloc(size_t count, size_t size) { return advised(checked(malloc(bytes(count, size))), count * size); }

void *mem_zeroed(size_t count, size_t size) { return advised(checked(calloc(1, bytes(count, size))), count * size); }

void *mem_aligned(size_t count, size_t size) {
    size_t padded = (bytes(count, size) + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return memset(checked(aligned_alloc(CACHE_LINE, padded)), 0, padded);
}

void *mem_resize(void *block, size_t count, size_t size) {
    return advised(checked(realloc(block, bytes(count, size))), count * size);
}

void *mem_copy(const void *block, size_t count, size_t size) {
    void *copy = mem_alloc(count, size);
    return count ? memcpy(copy, block, count * size) : copy;
}

char *mem_string(const char *text) { return mem_copy(text, strlen(text) + 1, 1); }
