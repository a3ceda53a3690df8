// Pictures as the bytes that make a terminal draw them. A bitmap here has 3 channels of 8 bits.
#pragma once

#include "lang/base/text.h"
#include "runtime/cli/screen.h"
#include "runtime/io/image.h"

// Characters that stand in place of pixels, in a picture made of cells.
typedef struct {
    int column, row; // of the first; they may lie outside the picture
    const char *text;
} Caption;

// Half blocks or shades: a line of text for each two rows of pixels, with its line break.
void pixels_as_cells(const Bitmap *bitmap, Graphics graphics, const Caption *captions, size_t caption_count, Text *out);

// These draw at the cursor and leave it anywhere. The terminal scales the first two to `rows` lines; they give false if
// memory runs out. A kitty picture replaces an earlier one with the same `id`, unless that is 0.
bool pixels_as_kitty(const Bitmap *bitmap, int rows, unsigned id, Text *out);
bool pixels_as_iterm(const Bitmap *bitmap, int rows, Text *out);
void pixels_as_sixel(const Bitmap *bitmap, Text *out);
