// Growable arrays of any type. A zeroed one is empty. The macros evaluate `array`, a pointer, more than once.
#pragma once

#include "lang/base/memory.h"

#define ARRAY(Type)                                                                                                    \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

static inline void *array_grown(void *items, size_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity) return items;
    *capacity = needed > 2 * *capacity + 8 ? needed : 2 * *capacity + 8;
    return mem_resize(items, *capacity, size);
}

// NOLINTBEGIN(bugprone-sizeof-expression): the items may be pointers
#define array_reserve(array, needed)                                                                                   \
    ((array)->items = array_grown((array)->items, &(array)->capacity, (needed), sizeof *(array)->items))
// NOLINTEND(bugprone-sizeof-expression)
#define array_push(array, ...)                                                                                         \
    (array_reserve(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__), (void)(array)->count++)
#define array_last(array) ((array)->items[(array)->count - 1])
#define array_pop(array) ((array)->items[--(array)->count])
#define array_free(array) (free((array)->items), (array)->items = NULL, (void)((array)->count = (array)->capacity = 0))
