// What the stage and the queries of one run share: threads, the tracer, tapes, and whatever is built once.
#pragma once

#include "runtime/geometry/font.h"
#include "runtime/physics/history.h"
#include "runtime/signal/tape.h"
#include "runtime/stage/assets.h"
#include "runtime/stage/texture_files.h"
#include "runtime/system/pool.h"
#include "runtime/trace/world.h"

typedef struct Studio {
    Pool *pool;
    Tracer *tracer;
    Tapes *tapes;
    Fonts *fonts;
    Cache *cache;
    Watcher watcher; // for every History. When it stops one, the run has been interrupted and no error is shown
    Assets assets;
    TextureFiles textures;
    size_t per_frame_calls;   // functions of `per_frame` that are running, in the middle of a walk
    size_t per_frame_nesting; // levels of nodes above the `per_frame` that is being expanded
    bool holds_simulations;   // they are set up, and so checked, but stay in their first state
    bool bars_simulations;    // a `simulate` that is asked for a state past its trial step fails, and sets the next
    bool has_barred;
} Studio;

// Borrows the pool and the cache.
Studio *studio_create(Pool *pool, Cache *cache, Watcher watcher);
// The studio holds values of the VM that used it, so it goes first. `vm` is NULL if there was none.
void studio_destroy(Studio *studio, Vm *vm);
