// A fixed set of threads that share out numbered tasks. Tasks run with denormals flushed to zero, on every thread.
#pragma once

#include <stddef.h>

typedef struct Pool Pool;
// `thread` is below pool_size, and no two running tasks have the same one. The caller of pool_run is thread 0.
typedef void PoolTask(void *context, size_t index, int thread);

// `threads` counts the caller; 0 is one for each processor. They start when first needed.
Pool *pool_create(int threads);
void pool_destroy(Pool *pool);
int pool_size(const Pool *pool);
// Runs task for every index below count, handed out in order, and returns when all are done. Called from inside a
// task, it runs them all on that thread.
void pool_run(Pool *pool, size_t count, PoolTask *task, void *context);

// For loops whose turns are short: shares out runs of the indexes below count, each from `first` up to `end`.
typedef void PoolRangeTask(void *context, size_t first, size_t end);
void pool_run_ranges(Pool *pool, size_t count, PoolRangeTask *task, void *context);
