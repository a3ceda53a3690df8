#include "lang/base/slab.h"

#include "lang/base/pages.h"

#include <stdint.h>

enum { BATCH_BYTES = 256 << 10 };

static size_t grains(size_t size) { return (size + SLAB_GRAIN - 1) / SLAB_GRAIN; }

void *slab_alloc(Slab *slab, size_t size) {
    if (size > SLAB_LARGEST_BLOCK) return mem_alloc(1, size);
    void **vacant = &slab->vacant[grains(size)], *block = *vacant;
    if (block) {
        *vacant = *(void **)block;
        return block;
    }
    size_t end = slab->used + grains(size) * SLAB_GRAIN;
    if (end > slab->expected) {
        slab->asked += size;
        if (slab->asked < BATCH_BYTES || end > SLAB_BYTES) return mem_alloc(1, size);
        if (!slab->bytes) slab->bytes = mem_alloc(1, SLAB_BYTES);
        pages_expect(slab->bytes + slab->expected, BATCH_BYTES);
        slab->expected += BATCH_BYTES;
    }
    block = slab->bytes + slab->used;
    slab->used = end;
    return block;
}

void slab_free(Slab *slab, void *block, size_t size) {
    if ((uintptr_t)block - (uintptr_t)slab->bytes >= slab->used) {
        free(block);
        return;
    }
    *(void **)block = slab->vacant[grains(size)];
    slab->vacant[grains(size)] = block;
}

void slab_release(Slab *slab) {
    free(slab->bytes);
    *slab = (Slab){0};
}
