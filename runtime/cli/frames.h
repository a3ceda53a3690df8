// A choice of frames, kept as ranges so that a long film costs no memory.
#pragma once

#include "lang/base/array.h"

#include <stdbool.h>

typedef struct {
    int first, last; // both included
} FrameRange;

// Rising, and without overlaps. A zeroed one is empty.
typedef ARRAY(FrameRange) Frames;

// Reads digits and moves `text` past them. False if there are none, or too many for an int.
bool scan_count(const char **text, int *count);
// Adds a list such as "0-47,60". False if the text is not one.
bool frames_parse(Frames *frames, const char *text);
size_t frames_total(const Frames *frames);
// The frame in a place below frames_total.
int frames_at(const Frames *frames, size_t place);
