// Blocks that start on a cache line, for vector loops. As in memory.h, allocation does not fail.
#pragma once

#include <stddef.h>

// Zeroed. Release it with aligned_free, never with free.
void *aligned_zeroed(size_t count, size_t size);
// Takes NULL too.
void aligned_free(void *block);
