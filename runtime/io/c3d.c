// C3D: blocks of 512 bytes, numbered from 1, that hold a header, groups of parameters, and the frames. A frame has four
// numbers for each marker (x, y, z, and one that is negative in a gap) and then analog samples, which are skipped.
#include "lang/base/array.h"
#include "runtime/io/marker_file.h"

#include <stdio.h>
#include <string.h>

enum { BLOCK = 512 };
enum { INTEL = 84, DEC = 85, MIPS = 86 };
enum { AT_POINTS = 2, AT_ANALOG = 4, AT_FIRST = 6, AT_LAST = 8, AT_SCALE = 12, AT_DATA = 16, AT_RATE = 20 };
// A parameter's type is the bytes in an element, but negative for text.
enum { CHARACTERS = -1, BYTES = 1, INTEGERS = 2, FLOATS = 4 };

// A group, whose id is negative, or a parameter, which has its group's id made positive.
typedef struct {
    Word name;
    int id, type;
    size_t offset, count; // of its elements
    size_t row;           // its first dimension
} Entry;

typedef struct {
    MarkerReading *reading;
    const uint8_t *bytes;
    int processor;
    ARRAY(Entry) entries;
} C3d;

static bool problem(const C3d *c3d, size_t offset, const char *format, ...) PRINTF_LIKE(3);
static bool problem(const C3d *c3d, size_t offset, const char *format, ...) {
    text_format(&c3d->reading->problem, "offset %zu: ", offset);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&c3d->reading->problem, format, arguments);
    va_end(arguments);
    return false;
}

static int signed_byte(const C3d *c3d, size_t offset) { return (c3d->bytes[offset] ^ 0x80) - 0x80; }

static uint32_t word_at(const C3d *c3d, size_t offset) {
    bool is_big_endian = c3d->processor == MIPS;
    return (uint32_t)c3d->bytes[offset + !is_big_endian] << 8 | c3d->bytes[offset + is_big_endian];
}

// A DEC float has its high word first, an exponent that is greater by 2, and no infinities or subnormals.
static double float_at(const C3d *c3d, size_t offset) {
    uint32_t first = word_at(c3d, offset), second = word_at(c3d, offset + 2);
    uint32_t bits = c3d->processor == INTEL ? second << 16 | first : first << 16 | second;
    if (c3d->processor == DEC) {
        int exponent = (int)(bits >> 23 & 0xff);
        return exponent ? ldexp((bits & 0x7fffff) | 0x800000, exponent - 152) * (bits >> 31 ? -1 : 1) : 0;
    }
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

// From a parameter's type, at `offset`, to its elements.
static bool read_layout(const C3d *c3d, size_t offset, Entry *entry) {
    size_t length = c3d->reading->length;
    if (offset + 2 > length || offset + 2 + c3d->bytes[offset + 1] > length)
        return problem(c3d, offset, "the file is cut short in its parameters");
    entry->type = signed_byte(c3d, offset);
    if (entry->type != CHARACTERS && entry->type != BYTES && entry->type != INTEGERS && entry->type != FLOATS)
        return problem(c3d, offset, "a parameter has the unknown type %d", entry->type);
    size_t dimensions = c3d->bytes[offset + 1];
    double count = 1;
    for (size_t i = 0; i < dimensions; i++) count *= c3d->bytes[offset + 2 + i];
    entry->row = dimensions ? c3d->bytes[offset + 2] : 1;
    entry->offset = offset + 2 + dimensions;
    if (!(count * abs(entry->type) <= (double)(length - entry->offset)))
        return problem(c3d, offset, "a parameter runs past the end of the file, which may be cut short");
    entry->count = (size_t)count;
    return true;
}

static bool read_entries(C3d *c3d) {
    size_t length = c3d->reading->length, start = (size_t)(c3d->bytes[0] - 1) * BLOCK;
    if (length < BLOCK || start + 4 > length) return problem(c3d, length, "the file is cut short in its header");
    c3d->processor = c3d->bytes[start + 3];
    if (c3d->processor < INTEL || c3d->processor > MIPS)
        return problem(c3d, start + 3, "the processor type is %d, not 84 (Intel), 85 (DEC) or 86 (MIPS)",
                       c3d->processor);
    // Writers miscount the blocks of parameters, and may not mark the last entry, so the frames are the bound.
    size_t data = (word_at(c3d, AT_DATA) - (size_t)1) * BLOCK, end = data > start ? data : SIZE_MAX;
    for (size_t at = start + 4; at + 4 < end;) {
        if (at + 2 > length) return problem(c3d, length, "the file is cut short in its parameters");
        Entry entry = {{c3d->reading->bytes + at + 2, (size_t)abs(signed_byte(c3d, at))},
                       .id = signed_byte(c3d, at + 1)};
        if (!entry.name.length || !entry.id) break;
        size_t link = at + 2 + entry.name.length;
        if (link + 2 > length) return problem(c3d, length, "the file is cut short in its parameters");
        if (entry.id > 0 && !read_layout(c3d, link + 2, &entry)) return false;
        array_push(&c3d->entries, entry);
        if (!word_at(c3d, link)) break;
        at = link + word_at(c3d, link);
    }
    return true;
}

// NULL if it is missing or empty.
static const Entry *find(const C3d *c3d, const char *group, const char *name, bool is_text) {
    const Entry *entries = c3d->entries.items;
    int id = 0;
    for (size_t i = 0; i < c3d->entries.count && !id; i++)
        if (entries[i].id < 0 && word_is(entries[i].name, group)) id = -entries[i].id;
    for (size_t i = 0; i < c3d->entries.count; i++)
        if (entries[i].id == id && word_is(entries[i].name, name))
            return entries[i].count && (entries[i].type == CHARACTERS) == is_text ? &entries[i] : NULL;
    return NULL;
}

static double point_number(const C3d *c3d, const char *name, double otherwise) {
    const Entry *entry = find(c3d, "POINT", name, false);
    if (!entry) return otherwise;
    if (entry->type == FLOATS) return float_at(c3d, entry->offset);
    return entry->type == INTEGERS ? word_at(c3d, entry->offset) : c3d->bytes[entry->offset];
}

static Word text_row(const C3d *c3d, const Entry *entry, size_t row) {
    const char *chars = c3d->reading->bytes + entry->offset + row * entry->row;
    Word word = {chars, strnlen(chars, entry->row)};
    while (word.length && word.chars[word.length - 1] == ' ') word.length--;
    while (word.length && word.chars[0] == ' ') word = (Word){word.chars + 1, word.length - 1};
    return word;
}

// A parameter holds 255 labels at most, so they go on in LABELS2, LABELS3 and so on.
static void read_names(const C3d *c3d, size_t count) {
    Markers *markers = &c3d->reading->markers;
    char name[32] = "LABELS";
    for (int part = 2; markers->count < count; part++) {
        const Entry *labels = find(c3d, "POINT", name, true);
        if (!labels) break;
        for (size_t row = 0; row < labels->count / labels->row && markers->count < count; row++)
            markers_add(markers, word_string(text_row(c3d, labels, row)));
        snprintf(name, sizeof name, "LABELS%d", part);
    }
    while (markers->count < count) markers_add(markers, mem_string(""));
}

static double trial_field(const C3d *c3d, const char *name) {
    const Entry *entry = find(c3d, "TRIAL", name, false);
    if (!entry || entry->type != INTEGERS || entry->count < 2) return NAN;
    return word_at(c3d, entry->offset) + 65536.0 * word_at(c3d, entry->offset + 2);
}

// The header counts to 65535, and longer takes say their length in one of three other ways.
static double count_frames(const C3d *c3d) {
    double last = word_at(c3d, AT_LAST), frames = last - word_at(c3d, AT_FIRST) + 1;
    double trial = trial_field(c3d, "ACTUAL_END_FIELD") - trial_field(c3d, "ACTUAL_START_FIELD") + 1;
    if (last < UINT16_MAX) return trial > frames && fmod(trial - frames, 65536) == 0 ? trial : frames;
    return floor(fmax(fmax(frames, trial), fmax(point_number(c3d, "LONG_FRAMES", 0), point_number(c3d, "FRAMES", 0))));
}

// A negative scale means that the numbers are floats, which it does not apply to.
static Float3 read_point(const C3d *c3d, size_t offset, double scale, double metres) {
    double n[4];
    for (size_t i = 0; i < 4; i++)
        n[i] = scale < 0 ? float_at(c3d, offset + 4 * i) : scale * (int16_t)word_at(c3d, offset + 2 * i);
    Vec3 place = {n[0], n[1], n[2]};
    return n[3] >= 0 && vec3_length(place) < 1e15 ? to_float3(vec3_scale(place, metres)) : MARKER_GAP;
}

static bool read_units(const C3d *c3d, double *metres) {
    const Entry *units = find(c3d, "POINT", "UNITS", true);
    *metres = units && text_row(c3d, units, 0).length ? metres_in_unit(text_row(c3d, units, 0)) : 0.001;
    return *metres > 0 || !units || problem(c3d, units->offset, "POINT:UNITS is not mm, cm, m, in or ft");
}

static bool read_frames(const C3d *c3d) {
    Markers *markers = &c3d->reading->markers;
    size_t count = word_at(c3d, AT_POINTS), block = word_at(c3d, AT_DATA), length = c3d->reading->length;
    double scale = point_number(c3d, "SCALE", float_at(c3d, AT_SCALE)), frames = count_frames(c3d), metres = 0;
    markers->rate = point_number(c3d, "RATE", float_at(c3d, AT_RATE));
    if (!count || count > MOST_MARKERS) return problem(c3d, AT_POINTS, "there are %zu markers", count);
    if (frames < 1) return problem(c3d, AT_LAST, "there are no frames");
    if (!isfinite(scale) || scale == 0) return problem(c3d, AT_SCALE, "the scale is %g", scale);
    if (block < 2) return problem(c3d, AT_DATA, "the frames cannot start in block %zu", block);
    if (!(markers->rate >= 1e-3 && markers->rate <= 1e6))
        return problem(c3d, AT_RATE, "the frame rate is %g", markers->rate);
    if (!read_units(c3d, &metres)) return false;
    size_t size = scale < 0 ? 4 : 2, stride = (4 * count + word_at(c3d, AT_ANALOG)) * size;
    size_t start = (block - 1) * BLOCK, present = length > start ? (length - start) / stride : 0;
    if ((double)present < frames)
        return problem(c3d, length, "the file is cut short, after %zu of %.0f frames", present, frames);
    if (frames * (double)(count * sizeof(Float3)) > c3d->reading->most_bytes)
        return problem(c3d, AT_LAST, "%.0f frames are more than the limit on memory allows", frames);
    read_names(c3d, count);
    markers->frame_count = (size_t)frames;
    markers->points = mem_alloc(markers->frame_count * count, sizeof(Float3));
    for (size_t frame = 0; frame < markers->frame_count; frame++)
        for (size_t i = 0; i < count; i++)
            *marker_at(markers, frame, i) = read_point(c3d, start + frame * stride + 4 * size * i, scale, metres);
    return true;
}

bool c3d_read(MarkerReading *reading) {
    C3d c3d = {.reading = reading, .bytes = (const uint8_t *)reading->bytes};
    bool ok = read_entries(&c3d) && read_frames(&c3d);
    array_free(&c3d.entries);
    return ok;
}
