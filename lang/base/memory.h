// Allocation that does not fail. The limits keep scripts well inside the machine's memory; if it runs out anyway, the
// process ends with status 1 and one line, the only exit outside runtime/cli/. Release everything with free().
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void *mem_alloc(size_t count, size_t size);
void *mem_zeroed(size_t count, size_t size);
void *mem_resize(void *block, size_t count, size_t size);
void *mem_copy(const void *block, size_t count, size_t size);
char *mem_string(const char *text);

// NULL stays NULL.
static inline void *mem_copy_if_any(const void *block, size_t count, size_t size) {
    return block ? mem_copy(block, count, size) : NULL;
}
