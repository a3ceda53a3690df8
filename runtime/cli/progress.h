// A progress bar with the time left, on standard error. It is drawn only on a terminal. A zeroed Progress is off.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    bool on, visible;
    size_t frame_count;
    double started, drawn; // by clock_seconds
} Progress;

Progress progress_start(size_t frame_count);
// `share` is of the frame after those that are done. Cheap enough to call often.
void progress_update(Progress *progress, size_t frames_done, double share);
// Takes the bar off the screen until the next update, to make way for other output.
void progress_hide(Progress *progress);
