// The moves of a plant between two steps. Each module's old moves are lined up with those of its successor: what is
// in both blends, what is new grows from nothing, and what is gone shrinks away. A segment that becomes several is
// shared out among them, so that the drawing is the old one at 0 and the new one at 1.
#pragma once

#include "runtime/lsystem/moves.h"

typedef struct {
    const Moves *before, *after;
    // Part i is the moves from starts[i] up to starts[i + 1], on each side.
    const uint32_t *before_starts, *after_starts;
    size_t part_count;
    // If one placed node is the other at another size, the size of `before` over that of `after`; otherwise 0.
    double (*size_ratio)(void *owner, const void *before, const void *after);
    void *owner;
} Growth;

// Fills empty `moves`. Their number and their actions do not depend on `share`, which is from 0 to 1.
void growth_blend(const Growth *growth, double share, Moves *moves);
