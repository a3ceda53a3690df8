// Runs shaders for the renderer, and keeps what they give within range.
#pragma once

#include "runtime/render/batch.h"
#include "runtime/render/snapshot.h"

// One for each thread.
typedef struct {
    TapeScratch *scratch;
    Floats outputs[CHANNEL_COUNT];
    const Span *nan_span; // of the formulas that gave NaN or infinity, the first in the source; or NULL
} Shaders;

// Runs a tape into `outputs`.
void shaders_run(Shaders *shaders, const Tape *tape, const TapeBatch *batch);
// Copies an output to exactly `count` floats, clamped to 0..most. NaN and infinity become 0; returns the first lane
// that had one, or `count`.
size_t shaders_take(const Shaders *shaders, int output, size_t count, float most, float *to);
// The same for any range.
size_t shaders_take_within(const Shaders *shaders, int output, size_t count, Range range, float *to);
// Of two spans, either of which may be NULL, the one to report.
const Span *first_span(const Span *a, const Span *b);
