// The one history of a simulation: it steps at a fixed rate from its start, and what it records is the same whatever
// was asked before. Records and checkpoints are kept on disk under a digest, so memory does not grow with time, and a
// later run or another process finds them. What is stale, damaged or missing there is computed again.
#pragma once

#include "lang/base/array.h"
#include "runtime/system/cache.h"

#include <stdint.h>

void bytes_append(Bytes *bytes, const void *data, size_t length);

// A function that gives false has left the reason with its owner.
typedef struct {
    // Makes the state of step 0. May be called again, to start over.
    bool (*begin)(void *self);
    // From `step` to the next.
    bool (*advance)(void *self, size_t step);
    // Appends what is needed to draw the state. Needed only for history_record.
    void (*record)(void *self, Bytes *out);
    // Optional, together: all of the state, so that going on from it gives the same bits. `restore` is given only
    // bytes that `save` wrote, and may come before any `begin`.
    void (*save)(void *self, Bytes *out);
    bool (*restore)(void *self, const unsigned char *bytes, size_t length, size_t step);
} SimulationClass;

typedef struct {
    const SimulationClass *class;
    void *self;
    uint64_t digest;          // of everything that the results depend on, besides the program's build
    size_t record_stride;     // record i is of step i * record_stride
    size_t checkpoint_stride; // in steps
} Simulation;

// Hears of each step that is computed. Giving false stops the work, which then fails with no reason recorded.
typedef struct {
    bool (*step)(void *context, size_t done, size_t wanted);
    void *context;
} Watcher;

typedef struct History History;

// Borrows the cache. Computes nothing yet.
History *history_create(Cache *cache, const Simulation *simulation, Watcher watcher);
void history_destroy(History *history);
// A record, aligned for doubles. It lasts until four other records have been asked for. NULL on failure.
const Bytes *history_record(History *history, size_t index);
// Brings the simulation's own state to a step: onward from where it is, or from a checkpoint, or from the beginning.
bool history_seek(History *history, size_t step);
