#include "runtime/cli/frames.h"

#include <ctype.h>
#include <limits.h>

bool scan_count(const char **text, int *count) {
    if (!isdigit((unsigned char)**text)) return false;
    char *end;
    long long number = strtoll(*text, &end, 10);
    if (number >= INT_MAX) return false;
    *text = end;
    *count = (int)number;
    return true;
}

static bool scan_range(const char **text, FrameRange *range) {
    if (!scan_count(text, &range->first)) return false;
    range->last = range->first;
    if (**text != '-') return true;
    ++*text;
    return scan_count(text, &range->last) && range->last >= range->first;
}

static int compare_starts(const void *a, const void *b) {
    return ((const FrameRange *)a)->first - ((const FrameRange *)b)->first;
}

static void merge_overlaps(Frames *frames) {
    qsort(frames->items, frames->count, sizeof(FrameRange), compare_starts);
    FrameRange *kept = frames->items;
    for (size_t i = 1; i < frames->count; i++) {
        FrameRange range = frames->items[i];
        if (range.first > kept->last)
            *++kept = range;
        else if (range.last > kept->last)
            kept->last = range.last;
    }
    frames->count = (size_t)(kept - frames->items) + 1;
}

bool frames_parse(Frames *frames, const char *text) {
    for (FrameRange range; scan_range(&text, &range); text++) {
        array_push(frames, range);
        if (*text == ',') continue;
        merge_overlaps(frames);
        return !*text;
    }
    return false;
}

static size_t range_size(FrameRange range) { return (size_t)(range.last - range.first) + 1; }

size_t frames_total(const Frames *frames) {
    size_t total = 0;
    for (size_t i = 0; i < frames->count; i++) total += range_size(frames->items[i]);
    return total;
}

int frames_at(const Frames *frames, size_t place) {
    const FrameRange *range = frames->items;
    for (; place >= range_size(*range); range++) place -= range_size(*range);
    return range->first + (int)place;
}
