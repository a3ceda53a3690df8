// Not aligned_alloc: before 2.38, glibc cannot use such a block again once it is freed, so the heap grows each frame.
#include "lang/base/aligned.h"

#include "lang/base/memory.h"

#include <stdint.h>

enum { CACHE_LINE = 64 };

// The byte before a block holds its distance from the start of what was allocated.
void *aligned_zeroed(size_t count, size_t size) {
    size_t lines = size && count > SIZE_MAX / 2 / size ? SIZE_MAX : (count * size + CACHE_LINE - 1) / CACHE_LINE + 1;
    unsigned char *start = mem_zeroed(lines, CACHE_LINE);
    size_t gap = CACHE_LINE - (uintptr_t)start % CACHE_LINE;
    start[gap - 1] = (unsigned char)gap;
    return start + gap;
}

void aligned_free(void *block) {
    unsigned char *bytes = block;
    if (bytes) free(bytes - bytes[-1]);
}
