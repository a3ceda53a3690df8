// Memory for things that die together. A zeroed Arena is empty.
#pragma once

#include <stddef.h>

typedef struct {
    struct ArenaBlock *newest;
} Arena;

// Zeroed, and aligned for any type.
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
// A copy of `length` bytes with a NUL after them.
char *arena_string(Arena *arena, const char *text, size_t length);
// Frees everything and leaves the arena empty.
void arena_release(Arena *arena);
