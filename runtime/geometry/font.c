#include "runtime/geometry/font.h"

#include "lang/base/hash.h"
#include "lang/base/map.h"
#include "runtime/system/ledger.h"

#include <freetype/freetype.h>
#include <freetype/ftoutln.h>

#define TURN_PER_SEGMENT 0.17 // radians: curves look round at any size that shows a whole letter
enum { LARGEST_FILE = 1 << 30 };
// FreeType puts implied points half way between two others, in whole numbers, so outlines are doubled first.
enum { UNIT_SHIFT = 1 };

struct Font {
    FT_Face face;
    char *path, *bytes;
};

struct Fonts {
    FT_Library library; // NULL until a font is added
    FontCatalog *catalog;
    Map by_file;
    Ledger *ledger;
};

Fonts *fonts_create(void) { return mem_zeroed(1, sizeof(Fonts)); }

void fonts_use_ledger(Fonts *fonts, Ledger *ledger) { fonts->ledger = ledger; }

static void font_destroy(Font *font) {
    if (font->face) FT_Done_Face(font->face);
    free(font->path);
    free(font->bytes);
    free(font);
}

void fonts_destroy(Fonts *fonts) {
    if (!fonts) return;
    for (size_t i = 0; i < fonts->by_file.capacity; i++)
        if (fonts->by_file.entries[i].used) font_destroy(fonts->by_file.entries[i].pointer);
    map_free(&fonts->by_file);
    if (fonts->library) FT_Done_FreeType(fonts->library);
    font_catalog_destroy(fonts->catalog);
    free(fonts);
}

static const FontCatalog *catalog_of(Fonts *fonts) {
    if (!fonts->catalog) fonts->catalog = font_catalog_create();
    return fonts->catalog;
}

FontFile fonts_find(Fonts *fonts, const char *name, Text *hint) {
    return font_catalog_find(catalog_of(fonts), name, hint);
}

static uint64_t key_of(FontFile file) { return hash_bytes((uint64_t)file.index, file.path, strlen(file.path)); }

Font *fonts_opened(const Fonts *fonts, FontFile file) {
    const MapEntry *entry = map_find(&fonts->by_file, key_of(file));
    return entry ? entry->pointer : NULL;
}

// FreeType passes over the tables that a file has lost by being cut short. OpenType lists them at its start.
static bool is_cut_short(const uint8_t *bytes, size_t length) {
    enum { HEADER = 12, RECORD = 16, OFFSET_FIELD = 8, LENGTH_FIELD = 12 };
    if (length < HEADER || (memcmp(bytes, "\0\1\0\0", 4) != 0 && memcmp(bytes, "OTTO", 4) != 0)) return false;
    size_t list_end = HEADER + RECORD * (size_t)(bytes[4] << 8 | bytes[5]);
    if (list_end > length) return true;
    for (const uint8_t *record = bytes + HEADER; record < bytes + list_end; record += RECORD) {
        uint64_t end = 0;
        for (int i = 0; i < 4; i++) end = (end << 8) + record[OFFSET_FIELD + i] + record[LENGTH_FIELD + i];
        if (end > length) return true;
    }
    return false;
}

Font *fonts_add(Fonts *fonts, FontFile file, char *bytes, size_t length) {
    Font *font = mem_alloc(1, sizeof *font);
    *font = (Font){.path = mem_string(file.path)};
    font->bytes = bytes;
    const uint8_t *data = (const uint8_t *)bytes;
    if (is_cut_short(data, length) || (!fonts->library && FT_Init_FreeType(&fonts->library)) ||
        FT_New_Memory_Face(fonts->library, data, (FT_Long)length, file.index, &font->face) ||
        !FT_IS_SCALABLE(font->face) || !font->face->units_per_EM || !font->face->charmap) {
        font_destroy(font);
        return NULL;
    }
    map_insert(&fonts->by_file, key_of(file))->pointer = font;
    return font;
}

static Font *fallback_for(Fonts *fonts, const Font *font, uint32_t code) {
    FT_Long style = font->face->style_flags;
    FontFile file =
        font_catalog_cover(catalog_of(fonts), code, style & FT_STYLE_FLAG_BOLD, style & FT_STYLE_FLAG_ITALIC);
    if (!file.path) return NULL;
    Font *opened = fonts_opened(fonts, file);
    if (opened) return opened;
    size_t length;
    char *bytes = ledger_read(fonts->ledger, file.path, LARGEST_FILE, &length);
    return bytes ? fonts_add(fonts, file, bytes, length) : NULL;
}

Glyph fonts_glyph(Fonts *fonts, Font *font, uint32_t code) {
    unsigned index = FT_Get_Char_Index(font->face, code);
    Font *other = index ? NULL : fallback_for(fonts, font, code);
    return other ? (Glyph){other, FT_Get_Char_Index(other->face, code)} : (Glyph){font, index};
}

static double in_ems(const Font *font, FT_Pos length) { return (double)length / font->face->units_per_EM; }

const char *font_path(const Font *font) { return font->path; }
double font_line_height(const Font *font) { return fmax(in_ems(font, font->face->height), 1); }

double glyph_kerning(Glyph left, Glyph right) {
    FT_Vector kerning;
    if (left.font != right.font) return 0;
    if (FT_Get_Kerning(left.font->face, left.index, right.index, FT_KERNING_UNSCALED, &kerning)) return 0;
    return in_ems(left.font, kerning.x);
}

// Turns one glyph's curves into straight edges.
typedef struct {
    Outline *outline;
    Vec3 pen, last;
    double scale;
} Tracing;

static Vec3 placed(const Tracing *tracing, const FT_Vector *point) {
    return vec3_step(tracing->pen, (Vec3){(double)point->x, (double)point->y, 0}, tracing->scale);
}

static void trace_to(Tracing *tracing, Vec3 point) {
    array_push(&tracing->outline->points, (Float2){(float)point.x, (float)point.y});
    tracing->last = point;
}

// A Bezier curve of three or four points. It turns no more than its control polygon does.
static void trace_curve(Tracing *tracing, const Vec3 *controls, int count) {
    double turn = 0;
    Vec3 heading = {0, 0, 0};
    for (int i = 1; i < count; i++) {
        Vec3 leg = vec3_normalize(vec3_sub(controls[i], controls[i - 1]));
        if (vec3_length(leg) == 0) continue;
        if (vec3_length(heading) > 0) turn += atan2(vec3_length(vec3_cross(heading, leg)), vec3_dot(heading, leg));
        heading = leg;
    }
    int segments = (int)ceil(turn / TURN_PER_SEGMENT);
    for (int segment = 1; segment < segments; segment++) {
        Vec3 points[4];
        memcpy(points, controls, (size_t)count * sizeof *points);
        for (int left = count - 1; left > 0; left--)
            for (int i = 0; i < left; i++) points[i] = vec3_lerp(points[i], points[i + 1], (double)segment / segments);
        trace_to(tracing, points[0]);
    }
    trace_to(tracing, controls[count - 1]);
}

static int on_line(const FT_Vector *to, void *state) {
    trace_to(state, placed(state, to));
    return 0;
}

static int on_move(const FT_Vector *to, void *state) {
    outline_close(((Tracing *)state)->outline);
    return on_line(to, state);
}

static int on_conic(const FT_Vector *control, const FT_Vector *to, void *state) {
    Tracing *tracing = state;
    trace_curve(tracing, (Vec3[]){tracing->last, placed(tracing, control), placed(tracing, to)}, 3);
    return 0;
}

static int on_cubic(const FT_Vector *first, const FT_Vector *second, const FT_Vector *to, void *state) {
    Tracing *tracing = state;
    trace_curve(tracing, (Vec3[]){tracing->last, placed(tracing, first), placed(tracing, second), placed(tracing, to)},
                4);
    return 0;
}

bool glyph_draw(Glyph glyph, Vec3 *pen, Outline *outline) {
    static const FT_Outline_Funcs steps = {on_move, on_line, on_conic, on_cubic, UNIT_SHIFT, 0};
    FT_Face face = glyph.font->face;
    if (FT_Load_Glyph(face, glyph.index, FT_LOAD_NO_SCALE) || face->glyph->format != FT_GLYPH_FORMAT_OUTLINE)
        return false;
    // Formats differ in which way they wind, and glyphs of two fonts must not cancel where they overlap.
    FT_Outline *curves = &face->glyph->outline;
    if (FT_Outline_Get_Orientation(curves) == FT_ORIENTATION_POSTSCRIPT) FT_Outline_Reverse(curves);
    Tracing tracing = {.outline = outline, .pen = *pen, .scale = in_ems(glyph.font, 1) / (1 << UNIT_SHIFT)};
    bool is_sound = !FT_Outline_Decompose(curves, &steps, &tracing);
    outline_close(outline);
    pen->x += in_ems(glyph.font, face->glyph->advance.x);
    return is_sound;
}
