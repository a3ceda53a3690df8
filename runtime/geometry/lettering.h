// Sets text as an outline, from left to right, one em to the unit.
#pragma once

#include "runtime/geometry/font.h"

// What lies at x = 0 on every line, and at y = 0. Edges are those of the ink, and of any spaces beyond it.
typedef enum { ALIGN_CENTER, ALIGN_LEFT, ALIGN_RIGHT } Align;
typedef enum { VALIGN_CENTER, VALIGN_TOP, VALIGN_BOTTOM, VALIGN_BASELINE } VerticalAlign;

typedef struct {
    Fonts *fonts;
    Font *font;
    Align align;
    VerticalAlign valign;
    size_t most_points; // it stops once the outline has more
} Typesetting;

typedef struct {
    Outline outline;     // for outline_free
    uint32_t missing;    // the first character that no font has, and so is a box; or 0
    const Font *damaged; // a font that failed to give a glyph, which stopped it; or NULL
} Lettering;

// `text` is UTF-8, and may have line breaks and tabs.
Lettering lettering_set(const Typesetting *setting, const char *text);
