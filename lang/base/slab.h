// Small blocks whose sizes the caller remembers, for when there may be very many. The first few, large ones, and those
// that no longer fit in the slab come from malloc. For one thread at a time.
#pragma once

#include <stddef.h>

enum { SLAB_GRAIN = 8, SLAB_LARGEST_BLOCK = 512, SLAB_BYTES = 32 << 20 };

// A zeroed Slab is empty.
typedef struct {
    char *bytes; // NULL until enough has been asked for
    size_t asked, used, expected;
    void *vacant[SLAB_LARGEST_BLOCK / SLAB_GRAIN + 1]; // by size: lists linked through the blocks' first words
} Slab;

// Not zeroed, and aligned to SLAB_GRAIN. `size` is above 0.
void *slab_alloc(Slab *slab, size_t size);
void slab_free(Slab *slab, void *block, size_t size);
// Every block must have been freed.
void slab_release(Slab *slab);
