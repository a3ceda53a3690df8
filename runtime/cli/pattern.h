// The path of a render's files, with a place in it for the frame's number if it has one.
#pragma once

#include <stdbool.h>

typedef struct {
    char *text;     // as the user sees it
    int start, end; // the part of the text that the number replaces; empty if there is none
    int digits;     // the number is padded with zeros to this many
} Pattern;

// A run of #, or a %d or %04d that no letter follows, stands for the frame: the longest in the last part of the path
// that has any. A folder that exists has none, nor has a video, which is one file.
Pattern pattern_parse(const char *text);
// NAME.png or NAME/####.png, in the current folder, for a script NAME.anim.
Pattern pattern_default(const char *script, bool animated);
bool pattern_is_numbered(const Pattern *pattern);
// For free().
char *pattern_path(const Pattern *pattern, int frame);
void pattern_free(Pattern *pattern);
