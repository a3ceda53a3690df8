#include "lang/base/arena.h"

#include "lang/base/memory.h"

#include <stdalign.h>
#include <string.h>

enum { FIRST_BLOCK = 4096, LARGEST_BLOCK = 1 << 20 };

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    size_t used, capacity;
    alignas(max_align_t) char bytes[];
} ArenaBlock;

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes = (count * size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    ArenaBlock *block = arena->newest;
    if (!block || bytes > block->capacity - block->used) {
        size_t capacity = block ? 2 * block->capacity : FIRST_BLOCK;
        if (capacity > LARGEST_BLOCK) capacity = LARGEST_BLOCK;
        if (capacity < bytes) capacity = bytes;
        block = mem_zeroed(1, sizeof *block + capacity);
        block->older = arena->newest;
        block->capacity = capacity;
        arena->newest = block;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
    char *copy = arena_alloc(arena, length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

void arena_release(Arena *arena) {
    while (arena->newest) {
        ArenaBlock *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}
