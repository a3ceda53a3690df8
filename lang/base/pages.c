#include "lang/base/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void pages_expect(void *start, size_t bytes) {
#ifdef MADV_POPULATE_WRITE
    size_t lead = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    // A kernel that refuses gives the pages one by one, as ever.
    madvise((char *)start - lead, lead + bytes, MADV_POPULATE_WRITE);
#else
    (void)start, (void)bytes;
#endif
}
