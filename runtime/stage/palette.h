// The materials of a snapshot: paints lowered to constants and shaders.
#pragma once

#include "runtime/render/snapshot.h"
#include "runtime/stage/context.h"

// A zeroed Palette is empty.
typedef struct {
    ARRAY(Material) materials;
    ARRAY(struct Finish *) finishes; // the formulas behind the materials that have any, in the same order
    Map by_paint;                    // valid for one pass, whose temporaries its keys name
    size_t
        last_tint; // one more than the index of the pass's latest material that is constant but for its paint's colour
    const Node *last_tinted; // the node of that material
    size_t new_tints;        // how many paints in a row were tints that it had not met
} Palette;

uint64_t paint_digest(const Paint *paint);
// The index of the paint's material.
uint32_t palette_add(Palette *palette, const Context *context, const Paint *paint);
// Keeps the first `count` materials, ready for a new pass.
void palette_rewind(Palette *palette, Vm *vm, size_t count);
// Brings every material to a time.
void palette_update(Palette *palette, Vm *vm, double time);
void palette_free(Palette *palette, Vm *vm);
