// Digests that name what is simulated, for the cache. They go by content, never by address, so they are the same in
// every run, and they differ wherever the results might.
//
// A signal counts by its structure, and a model, an image or a font by what was read. What cannot be looked into, such
// as a function, stands for every source, `-D` value and file that the script has loaded. The files that it
// opens later are left to the cache: see cache_expect_code.
#pragma once

#include "runtime/vm/vm.h"

// Of a subtree, less what only shades it: colours, materials, lights and cameras.
uint64_t node_digest(Vm *vm, const Node *node);
uint64_t value_digest(Vm *vm, Value value);
