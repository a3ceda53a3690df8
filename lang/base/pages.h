// Fresh memory costs a fault for each page that is first written. Asking for many pages at once is cheaper.
#pragma once

#include "lang/base/array.h"

enum { PAGES_BATCH_ITEMS = 1024 };

// A hint that the bytes will all be written soon. It changes none of them.
void pages_expect(void *start, size_t bytes);

static inline void pages_expect_items(void *items, size_t count, size_t capacity, size_t size) {
    if (count && count % PAGES_BATCH_ITEMS == 0 && capacity - count >= PAGES_BATCH_ITEMS)
        pages_expect((char *)items + count * size, PAGES_BATCH_ITEMS * size);
}

// Call before each push to an array that may grow long.
#define array_expect_more(array)                                                                                       \
    pages_expect_items((array)->items, (array)->count, (array)->capacity, sizeof *(array)->items)
