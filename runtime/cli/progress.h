// A progress bar with the time left, on standard error. It is drawn only on a terminal. A zeroed Progress is off.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    bool on, visible;
    size_t frame_count;
    double started, drawn; // by clock_seconds
    double simulating;     // since when, likewise
} Progress;

Progress progress_start(size_t frame_count);
// `share` is of the frame after those that are done. Cheap enough to call often.
void progress_update(Progress *progress, size_t frames_done, double share);
// Tells of a step in a run of `wanted` steps of a simulation. A long run takes over the bar.
void progress_simulate(Progress *progress, size_t done, size_t wanted);
// Takes the bar off the screen until the next update, to make way for other output.
void progress_hide(Progress *progress);
