#include "lang/base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *block) {
    if (block) return block;
    fputs("anim: error: out of memory\n", stderr);
    _Exit(1);
}

// Never 0, so that NULL always means failure.
static size_t bytes(size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size) checked(NULL);
    return count && size ? count * size : 1;
}

void *mem_alloc(size_t count, size_t size) { return checked(malloc(bytes(count, size))); }

void *mem_zeroed(size_t count, size_t size) { return checked(calloc(1, bytes(count, size))); }

void *mem_resize(void *block, size_t count, size_t size) { return checked(realloc(block, bytes(count, size))); }

void *mem_copy(const void *block, size_t count, size_t size) {
    void *copy = mem_alloc(count, size);
    return count ? memcpy(copy, block, count * size) : copy;
}

char *mem_string(const char *text) { return mem_copy(text, strlen(text) + 1, 1); }
