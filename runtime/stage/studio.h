// What the stage and the queries of one run share: threads, the tracer, tapes, and meshes that are built once.
#pragma once

#include "runtime/system/pool.h"
#include "runtime/vm/vm.h"

typedef struct Studio Studio;

// Borrows the pool.
Studio *studio_create(Pool *pool);
// The studio holds values of the VM that used it, so it goes first. `vm` is NULL if there was none.
void studio_destroy(Studio *studio, Vm *vm);
