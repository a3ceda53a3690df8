#include "runtime/render/shaders.h"

#include <float.h>

void shaders_run(Shaders *shaders, const Tape *tape, const TapeBatch *batch) {
    float *outputs[CHANNEL_COUNT];
    for (int i = 0; i < CHANNEL_COUNT; i++) outputs[i] = shaders->outputs[i].at;
    tape_run(tape, shaders->scratch, batch, outputs);
}

VECTORISED static bool copy_clamped(const float *restrict from, size_t count, Range range, float *restrict to) {
    int faults = 0;
    for (size_t i = 0; i < count; i++) {
        bool finite = fabsf(from[i]) <= FLT_MAX;
        to[i] = lesser(greater(finite ? from[i] : 0, range.least), range.most);
        faults += finite ? 0 : 1;
    }
    return faults == 0;
}

size_t shaders_take_within(const Shaders *shaders, int output, size_t count, Range range, float *to) {
    const float *from = shaders->outputs[output].at;
    if (copy_clamped(from, count, range, to)) return count;
    size_t lane = 0;
    while (isfinite(from[lane])) lane++;
    return lane;
}

size_t shaders_take(const Shaders *shaders, int output, size_t count, float most, float *to) {
    return shaders_take_within(shaders, output, count, (Range){0, most}, to);
}

const Span *first_span(const Span *a, const Span *b) { return !a || (b && b->start < a->start) ? b : a; }
