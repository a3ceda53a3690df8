// Fonts and the outlines of their glyphs. Lengths are in ems, with Y up from the baseline. For one thread.
#pragma once

#include "runtime/geometry/font_catalog.h"
#include "runtime/geometry/outline.h"

// Keeps the fonts that have been opened, and looks at the installed ones only when it has to.
typedef struct Fonts Fonts;
typedef struct Font Font;

typedef struct {
    Font *font;
    unsigned index; // 0 is the box that a font shows for a character that it lacks
} Glyph;

Fonts *fonts_create(void);
// Borrows a record in which to note the fonts that are read for characters that another lacks.
struct Ledger;
void fonts_use_ledger(Fonts *fonts, struct Ledger *ledger);
void fonts_destroy(Fonts *fonts);

// See font_catalog_find.
FontFile fonts_find(Fonts *fonts, const char *name, Text *hint);
// NULL if the file has not been added.
Font *fonts_opened(const Fonts *fonts, FontFile file);
// Takes the file's bytes, which are from mem_alloc. NULL if they are not a sound font with outlines.
Font *fonts_add(Fonts *fonts, FontFile file, char *bytes, size_t length);
// From `font` if it has the character, or else from an installed font that does.
Glyph fonts_glyph(Fonts *fonts, Font *font, uint32_t code);

const char *font_path(const Font *font);
double font_line_height(const Font *font);
// What to add to the space between two glyphs.
double glyph_kerning(Glyph left, Glyph right);
// Adds the glyph's contours at the pen, and moves the pen past it. False if the font is damaged.
bool glyph_draw(Glyph glyph, Vec3 *pen, Outline *outline);
