#include "runtime/system/heap.h"

#include <stdlib.h>

#if defined(__GLIBC__) && defined(__linux__)
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    SMALL_START = 2 << 20, // stays in small pages, so that a small script does not pay for clearing a huge one
    RESERVE = 64 << 20,    // of addresses, which take no memory until they are written
    USUAL_PAD = 128 << 10,
    OWN_MAPPING = 4 << 20, // a larger block that the heap has no room for is mapped apart, and grows without a copy
};

void heap_prefer_huge_pages(void) {
    // Advice holds only for addresses that the heap has already, so it is made to grow once, by a long step.
    char *start = sbrk(0);
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVE);
    mallopt(M_TOP_PAD, RESERVE);
    void *volatile block = malloc(SMALL_START);
    free(block);
    mallopt(M_TOP_PAD, USUAL_PAD);
    char *end = sbrk(0);
    if (end - start < RESERVE) return;
    start += SMALL_START + -(uintptr_t)start % HUGE_PAGE;
    madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}
#else
void heap_prefer_huge_pages(void) {}
#endif
