// Things that are costly to build, kept under a digest of what they were built from.
//
// An asset lives while something holds it, and until the second trim after its last use. So what every frame needs is
// built once, and what one frame needed goes.
#pragma once

#include "lang/base/map.h"
#include "runtime/vm/vm.h"

// The start of every asset's struct.
typedef struct Asset {
    // Releases what it holds; the asset itself is freed for it.
    void (*destroy)(Vm *vm, struct Asset *self);
    Value source; // retained, so that the addresses in its digest stay unique; may be nil
    size_t bytes;
    size_t holders;
    bool is_recent;
} Asset;

// A zeroed Assets is empty.
typedef struct {
    Map by_digest;
    size_t bytes_since_trim;
} Assets;

// The assets that one user holds, each once. A zeroed Holds is empty.
typedef struct {
    Map by_address;
} Holds;

// NULL if there is none.
void *assets_find(Assets *assets, uint64_t digest);
// Takes a block from mem_alloc that starts with a filled-in Asset.
void assets_add(Assets *assets, uint64_t digest, Asset *asset);
void assets_trim(Assets *assets, Vm *vm);
// Nothing outside the assets may hold one.
void assets_free(Assets *assets, Vm *vm);

// True if it was not held here before.
bool holds_add(Holds *holds, Asset *asset);
// Leaves it empty.
void holds_release(Holds *holds);
