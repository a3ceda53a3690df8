// Sorts hits so that those whose materials run the same code are neighbours, and each tape runs on long batches.
#pragma once

#include "lang/base/array.h"
#include "runtime/render/paths.h"

// A zeroed one is empty.
typedef struct {
    ARRAY(uint8_t) of_material; // its group; when there are very many tapes, several share one
    int count;
    bool any_glossy, any_cutout, any_unlit;
} Groups;

// The look of a hit whose ray ended in a volume. Only its distance is set.
#define STOPPED (NO_HIT - 1)

// The paths of a wave, by what their rays met.
typedef struct {
    uint32_t escaped[WAVE];
    uint32_t landed[WAVE]; // by group, and in their own order within one
    size_t escaped_count, landed_count;
} Outcomes;

void groups_prepare(Groups *groups, const Snapshot *snapshot);
// Leaves out a path that was STOPPED, or that may not scatter again and whose surface neither gives light nor lets it
// by.
void groups_sort(const Groups *groups, const Snapshot *snapshot, const Paths *paths, const Hit *hits, Outcomes *out);
