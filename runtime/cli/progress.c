#include "runtime/cli/progress.h"

#include "lang/base/text.h"
#include "runtime/cli/terminal.h"
#include "runtime/system/usage.h"

#include <math.h>
#include <stdio.h>

#define REDRAW_SECONDS 0.1
#define LONG_RUN_SECONDS 0.5
#define CLEAR_TO_END "\033[K"
enum { BAR_WIDTH = 24 };

Progress progress_start(size_t frame_count) {
    return (Progress){.on = terminal_is_live(), .frame_count = frame_count, .started = clock_seconds()};
}

static void add_duration(Text *line, double seconds) {
    long whole = (long)fmin(ceil(seconds), 1e9);
    if (whole >= 3600)
        text_format(line, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
    else if (whole >= 60)
        text_format(line, "%ld min %02ld s", whole / 60, whole % 60);
    else
        text_format(line, "%ld s", whole);
}

static void draw(Progress *progress, double done, double since, const char *label) {
    double now = clock_seconds(), elapsed = now - since;
    Text line = {0};
    text_add(&line, "[");
    for (int i = 1; i <= BAR_WIDTH; i++) text_add(&line, i <= done * BAR_WIDTH ? "=" : " ");
    text_format(&line, "] %3d%%", (int)(100 * done));
    text_add(&line, label);
    if (done > 0 && elapsed >= REDRAW_SECONDS) {
        text_add(&line, "  ");
        add_duration(&line, elapsed * (1 - done) / done);
        text_add(&line, " left");
    }
    // A line that wrapped could not be drawn over.
    fprintf(stderr, "\r%.*s" CLEAR_TO_END, terminal_width() - 1, text_chars(&line));
    text_free(&line);
    progress->drawn = now;
    progress->visible = true;
}

static bool is_due(const Progress *progress) {
    return progress->on && clock_seconds() - progress->drawn >= REDRAW_SECONDS;
}

void progress_update(Progress *progress, size_t frames_done, double share) {
    if (!is_due(progress)) return;
    char label[64] = "";
    if (progress->frame_count > 1)
        snprintf(label, sizeof label, "  frame %zu of %zu", frames_done + 1, progress->frame_count);
    draw(progress, ((double)frames_done + share) / (double)progress->frame_count, progress->started, label);
}

void progress_simulate(Progress *progress, size_t done, size_t wanted) {
    if (done == 1) progress->simulating = clock_seconds();
    if (is_due(progress) && clock_seconds() - progress->simulating >= LONG_RUN_SECONDS)
        draw(progress, (double)done / (double)wanted, progress->simulating, "  simulating");
}

void progress_hide(Progress *progress) {
    if (progress->visible) fputs("\r" CLEAR_TO_END, stderr);
    progress->visible = false;
}
