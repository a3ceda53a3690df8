// Reads Radiance HDR files. Undoing their run lengths is the only way to know that one is whole, and leaves texels a
// third of the size of the floats that a library would give.
#include "lang/base/memory.h"
#include "runtime/io/decoders.h"

#include <string.h>

enum { RGBE = 4, LONGEST_LINE = 128 };

typedef struct {
    Decoding *decoding;
    const uint8_t *next, *end;
} Reader;

static bool cut_short(Reader *reader) { return decoding_fail(reader->decoding, "the HDR image is cut short"); }
static bool damaged(Reader *reader) { return decoding_fail(reader->decoding, "the HDR image is damaged"); }

// NULL, with the problem recorded, if there are not that many bytes left.
static const uint8_t *take(Reader *reader, size_t count) {
    if (count > (size_t)(reader->end - reader->next)) {
        cut_short(reader);
        return NULL;
    }
    reader->next += count;
    return reader->next - count;
}

// Keeps only the start of a long line.
static bool read_line(Reader *reader, char line[LONGEST_LINE]) {
    size_t length = 0;
    for (const uint8_t *byte; (byte = take(reader, 1));) {
        line[length] = '\0';
        if (*byte == '\n') return true;
        if (*byte != '\r' && length + 1 < LONGEST_LINE) line[length++] = (char)*byte;
    }
    return false;
}

typedef struct {
    char sign, name;
    uint32_t length;
} Axis;

// Reads such as "-Y 512".
static bool parse_axis(char **text, Axis *axis) {
    char *start = *text + strspn(*text, " ");
    if ((start[0] != '+' && start[0] != '-') || (start[1] != 'X' && start[1] != 'Y')) return false;
    unsigned long long length = strtoull(start + 2, text, 10);
    *axis = (Axis){start[0], start[1], (uint32_t)length};
    return length <= UINT32_MAX;
}

static bool read_header(Reader *reader, Orientation *orientation) {
    char line[LONGEST_LINE];
    do {
        if (!read_line(reader, line)) return false;
        if (strstr(line, "FORMAT=") == line && !strstr(line, "32-bit_rle_rgbe"))
            return decoding_fail(reader->decoding, "only HDR images in RGBE format are supported");
    } while (line[0]);

    if (!read_line(reader, line)) return false;
    char *text = line;
    Axis slow, fast;
    if (!parse_axis(&text, &slow) || !parse_axis(&text, &fast) || slow.name == fast.name) return damaged(reader);
    bool by_columns = slow.name == 'X';
    Axis x = by_columns ? slow : fast, y = by_columns ? fast : slow;
    *orientation = (Orientation){.transpose = by_columns, .mirror_x = x.sign == '-', .mirror_y = y.sign == '+'};
    return decoding_set_size(reader->decoding, fast.length, slow.length);
}

// One channel of a row, as runs of one byte and stretches of different ones.
static bool read_channel(Reader *reader, uint8_t *channel, size_t width) {
    for (size_t x = 0; x < width;) {
        const uint8_t *code = take(reader, 1);
        if (!code) return false;
        bool is_run = *code > 128;
        size_t count = is_run ? *code - 128u : *code;
        if (count == 0 || count > width - x) return damaged(reader);
        const uint8_t *bytes = take(reader, is_run ? 1 : count);
        if (!bytes) return false;
        for (size_t i = 0; i < count; i++) channel[RGBE * x++] = bytes[is_run ? 0 : i];
    }
    return true;
}

// Whole texels. One of (1, 1, 1, n) repeats the last n times, and more such after it give the count's higher bytes.
static bool read_texels(Reader *reader, uint8_t *row, size_t width) {
    int shift = 0;
    for (size_t x = 0; x < width;) {
        const uint8_t *texel = take(reader, RGBE);
        if (!texel) return false;
        bool repeats = x > 0 && memcmp(texel, "\1\1\1", 3) == 0;
        size_t count = repeats ? (size_t)texel[3] << shift : 1;
        shift = repeats ? shift + 8 : 0;
        if (count > width - x || shift > 24) return damaged(reader);
        if (repeats) texel = row + RGBE * (x - 1);
        for (size_t i = 0; i < count; i++) memcpy(row + RGBE * x++, texel, RGBE);
    }
    return true;
}

static bool read_row(Reader *reader, uint8_t *row, size_t width) {
    const uint8_t *start = reader->next;
    bool by_channel = width >= 8 && width < 0x8000 && reader->end - start >= RGBE && start[0] == 2 && start[1] == 2 &&
                      start[2] < 0x80;
    if (!by_channel) return read_texels(reader, row, width);
    if ((size_t)(start[2] << 8 | start[3]) != width) return damaged(reader);
    reader->next += RGBE;
    for (int channel = 0; channel < RGBE; channel++)
        if (!read_channel(reader, row + channel, width)) return false;
    return true;
}

bool hdr_decode(Decoding *decoding) {
    Reader reader = {decoding, decoding->bytes, decoding->bytes + decoding->length};
    Orientation orientation = {0};
    if (!read_header(&reader, &orientation)) return false;
    Picture *picture = &decoding->picture;
    size_t width = (size_t)picture->width, height = (size_t)picture->height;
    picture->channels = RGBE;
    picture->format = TEXELS_RGBE;
    picture->texels = mem_alloc(width * height, RGBE);
    for (size_t y = 0; y < height; y++)
        if (!read_row(&reader, (uint8_t *)picture->texels + y * width * RGBE, width)) return false;
    picture_orient(picture, orientation);
    return true;
}
