#include "runtime/cli/pixels.h"

#include "lang/base/memory.h"
#include "runtime/io/png.h"

#include <string.h>

enum { KITTY_CHUNK = 3072 }; // bytes, which make the 4096 characters that one command may carry

static void add_base64(Text *out, const char *bytes, size_t length) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < length; i += 3) {
        uint32_t bits = 0;
        char group[] = "====";
        for (size_t j = 0; j < 3; j++) bits = bits << 8 | (i + j < length ? (uint8_t)bytes[i + j] : 0);
        for (size_t j = 0; j < 4 && i + j <= length; j++) group[j] = digits[bits >> (18 - 6 * j) & 63];
        text_add_bytes(out, group, 4);
    }
}

// For free(); NULL on failure.
static char *png_of(const Bitmap *bitmap, size_t *length) {
    char *bytes = NULL;
    FILE *stream = open_memstream(&bytes, length);
    if (!stream) return NULL;
    bool saved = png_save(bitmap, stream);
    if (fclose(stream) == 0 && saved) return bytes;
    free(bytes);
    return NULL;
}

bool pixels_as_kitty(const Bitmap *bitmap, int rows, unsigned id, Text *out) {
    size_t length;
    char *png = png_of(bitmap, &length);
    if (!png) return false;
    for (size_t start = 0; start < length; start += KITTY_CHUNK) {
        bool has_more = length - start > KITTY_CHUNK;
        text_add(out, "\033_G");
        if (!start) text_format(out, "a=T,f=100,C=1,r=%d,", rows);
        if (!start && id) text_format(out, "i=%u,p=1,", id);
        text_format(out, "q=2,m=%d;", has_more);
        add_base64(out, png + start, has_more ? KITTY_CHUNK : length - start);
        text_add(out, "\033\\");
    }
    free(png);
    return true;
}

bool pixels_as_iterm(const Bitmap *bitmap, int rows, Text *out) {
    size_t length;
    char *png = png_of(bitmap, &length);
    if (!png) return false;
    text_format(out, "\033]1337;File=inline=1;size=%zu;height=%d;preserveAspectRatio=1:", length, rows);
    add_base64(out, png, length);
    text_add(out, "\a");
    free(png);
    return true;
}

// Cells

static int squared_distance(const uint8_t *rgb, int r, int g, int b) {
    return (rgb[0] - r) * (rgb[0] - r) + (rgb[1] - g) * (rgb[1] - g) + (rgb[2] - b) * (rgb[2] - b);
}

// Among xterm's cube of 6 x 6 x 6 colours and its 24 greys.
static int nearest_of_256(const uint8_t *rgb) {
    static const int levels[] = {0, 95, 135, 175, 215, 255};
    int cube[3];
    for (int i = 0; i < 3; i++) cube[i] = rgb[i] < 48 ? 0 : rgb[i] < 115 ? 1 : (rgb[i] - 35) / 40;
    int mean = (rgb[0] + rgb[1] + rgb[2]) / 3, step = mean > 238 ? 23 : (mean - 3) / 10, grey = 8 + 10 * step;
    // The cube is so coarse that its tints look worse on a dull colour than a grey that is a little further off.
    bool is_grey = squared_distance(rgb, grey, grey, grey) <
                   3 * squared_distance(rgb, levels[cube[0]], levels[cube[1]], levels[cube[2]]);
    return is_grey ? 232 + step : 16 + 36 * cube[0] + 6 * cube[1] + cube[2];
}

enum { FOREGROUND = 38, BACKGROUND = 48 };

// `current` is the layer's colour so far, or NULL.
static void set_color(Text *out, Graphics graphics, int layer, const uint8_t *rgb, const uint8_t **current) {
    if (*current && memcmp(*current, rgb, 3) == 0) return;
    *current = rgb;
    if (graphics == GRAPHICS_256)
        text_format(out, "\033[%d;5;%dm", layer, nearest_of_256(rgb));
    else
        text_format(out, "\033[%d;2;%d;%d;%dm", layer, rgb[0], rgb[1], rgb[2]);
}

static char shade(const uint8_t *upper, const uint8_t *lower) {
    static const char ramp[] = " .:-=+*#%@";
    int luma = (2 * (upper[0] + lower[0]) + 7 * (upper[1] + lower[1]) + upper[2] + lower[2]) / 20;
    return ramp[luma * (int)(sizeof ramp - 1) / 256];
}

// Anything but printable ASCII becomes `?`, so that a cell is always one column.
static void letter_row(char *letters, int width, int row, const Caption *captions, size_t count) {
    memset(letters, 0, (size_t)width);
    for (size_t i = 0; i < count; i++) {
        int column = captions[i].column;
        for (const char *c = captions[i].text; captions[i].row == row && *c && column < width; c++) {
            if ((*c & 0xc0) == 0x80) continue;
            if (column >= 0) letters[column] = (char)(*c >= ' ' && *c <= '~' ? *c : '?');
            column++;
        }
    }
}

void pixels_as_cells(const Bitmap *bitmap, Graphics graphics, const Caption *captions, size_t caption_count,
                     Text *out) {
    static const uint8_t ink[3] = {213, 217, 226};
    size_t stride = 3 * (size_t)bitmap->width;
    char *letters = mem_alloc((size_t)bitmap->width, 1);
    for (int y = 0; y < bitmap->height; y += 2) {
        letter_row(letters, bitmap->width, y / 2, captions, caption_count);
        const uint8_t *upper = bitmap->bytes + (size_t)y * stride, *front = NULL, *back = NULL;
        for (int x = 0; x < bitmap->width; x++, upper += 3) {
            const uint8_t *lower = y + 1 < bitmap->height ? upper + stride : upper;
            if (graphics == GRAPHICS_TEXT) {
                // A shade beside a number would read as its point or its sign.
                bool is_margin = (x > 0 && letters[x - 1]) || (x + 1 < bitmap->width && letters[x + 1]);
                text_format(out, "%c", letters[x] ? letters[x] : is_margin ? ' ' : shade(upper, lower));
                continue;
            }
            set_color(out, graphics, FOREGROUND, letters[x] ? ink : upper, &front);
            set_color(out, graphics, BACKGROUND, lower, &back);
            if (letters[x])
                text_add_bytes(out, &letters[x], 1);
            else
                text_add(out, "▀");
        }
        text_add(out, graphics == GRAPHICS_TEXT ? "\n" : "\033[0m\n");
    }
    free(letters);
}
