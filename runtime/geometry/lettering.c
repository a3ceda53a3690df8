#include "runtime/geometry/lettering.h"

#include "lang/base/utf8.h"

#define TAB_WIDTH 2.0 // ems

typedef struct {
    double low, high;
} Extent;

static void extend(Extent *extent, double place) {
    *extent = (Extent){fmin(extent->low, place), fmax(extent->high, place)};
}

static void shift_points(Outline *outline, size_t first, double x, double y) {
    for (size_t i = first; i < outline->points.count; i++) {
        Float2 *point = &outline->points.items[i];
        *point = (Float2){(float)(point->x + x), (float)(point->y + y)};
    }
}

static bool has_stopped(const Typesetting *setting, const Lettering *lettering) {
    return lettering->damaged || lettering->outline.points.count > setting->most_points;
}

// Controls, joiners, direction marks, variation selectors and the byte-order mark.
static bool is_invisible(uint32_t code) {
    return (code < ' ' && code != '\t') || (code >= 0x200b && code <= 0x200f) || (code >= 0xfe00 && code <= 0xfe0f) ||
           code == 0xfeff;
}

// `previous` is the glyph before it, which has no font at the start of a line or after a tab.
static Glyph set_character(const Typesetting *setting, Lettering *lettering, uint32_t code, Glyph previous, Vec3 *pen) {
    if (code == '\t') {
        pen->x = (floor(pen->x / TAB_WIDTH) + 1) * TAB_WIDTH;
        return (Glyph){0};
    }
    Glyph glyph = fonts_glyph(setting->fonts, setting->font, code);
    if (!glyph.index && !lettering->missing) lettering->missing = code;
    pen->x += glyph_kerning(previous, glyph);
    if (!glyph_draw(glyph, pen, &lettering->outline)) lettering->damaged = glyph.font;
    return glyph;
}

// Gives the start of the next line.
static const char *set_line(const Typesetting *setting, Lettering *lettering, const char *text, double baseline) {
    Outline *outline = &lettering->outline;
    size_t first = outline->points.count;
    Vec3 pen = {0, baseline, 0};
    Extent across = {INFINITY, -INFINITY};
    Glyph previous = {0};
    while (*text && *text != '\n' && !has_stopped(setting, lettering)) {
        Utf8Char character = utf8_decode(text);
        text += character.length;
        if (is_invisible(character.code)) continue;
        size_t points_before = outline->points.count;
        double start = pen.x;
        previous = set_character(setting, lettering, character.code, previous, &pen);
        if (outline->points.count > points_before) continue;
        extend(&across, start);
        extend(&across, pen.x);
    }
    for (size_t i = first; i < outline->points.count; i++) extend(&across, outline->points.items[i].x);
    const double anchors[] = {
        [ALIGN_CENTER] = (across.low + across.high) / 2, [ALIGN_LEFT] = across.low, [ALIGN_RIGHT] = across.high};
    shift_points(outline, first, -anchors[setting->align], 0);
    return *text == '\n' ? text + 1 : text;
}

Lettering lettering_set(const Typesetting *setting, const char *text) {
    Lettering lettering = {0};
    for (size_t line = 0; *text && !has_stopped(setting, &lettering); line++)
        text = set_line(setting, &lettering, text, -(double)line * font_line_height(setting->font));
    Extent up = {INFINITY, -INFINITY};
    for (size_t i = 0; i < lettering.outline.points.count; i++) extend(&up, lettering.outline.points.items[i].y);
    const double anchors[] = {[VALIGN_CENTER] = (up.low + up.high) / 2,
                              [VALIGN_TOP] = up.high,
                              [VALIGN_BOTTOM] = up.low,
                              [VALIGN_BASELINE] = 0};
    shift_points(&lettering.outline, 0, 0, -anchors[setting->valign]);
    return lettering;
}
