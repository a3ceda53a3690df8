// DEC's sixel format: a palette, then bands six pixels high, each painted one colour at a time.
#include "runtime/cli/pixels.h"

#include "lang/base/array.h"

#include <math.h>
#include <string.h>

enum { MOST_COLORS = 256, BIN_BITS = 6, BAND = 6 };

// The pixels whose colours agree in their top bits.
typedef struct {
    float rgb[3], count;
    float error; // the squared distance to its colour of the palette
    uint8_t color;
} Bin;

typedef ARRAY(Bin) Bins;

// Also writes each pixel's bin.
static Bins gather_bins(const Bitmap *bitmap, uint32_t *bin_of) {
    Bins bins = {0};
    uint32_t *places = mem_zeroed((size_t)1 << 3 * BIN_BITS, sizeof *places); // counted from 1
    const uint8_t *rgb = bitmap->bytes;
    for (size_t i = 0; i < (size_t)bitmap->width * (size_t)bitmap->height; i++, rgb += 3) {
        uint32_t key = 0;
        for (int c = 0; c < 3; c++) key = key << BIN_BITS | rgb[c] >> (8 - BIN_BITS);
        if (!places[key] || !bins.items) {
            array_push(&bins, (Bin){.error = 1e6f});
            places[key] = (uint32_t)bins.count;
        }
        bin_of[i] = places[key] - 1;
        Bin *bin = &bins.items[bin_of[i]];
        bin->count++;
        for (int c = 0; c < 3; c++) bin->rgb[c] += ((float)rgb[c] - bin->rgb[c]) / bin->count;
    }
    free(places);
    return bins;
}

// Each colour goes to the bin that is served worst so far, allowing for its size. Returns how many there are.
static int add_palette(Bins *bins, Text *out) {
    int color = 0;
    for (; color < MOST_COLORS; color++) {
        const Bin *worst = NULL;
        float most = 0;
        for (size_t i = 0; i < bins->count; i++) {
            float need = bins->items[i].error * sqrtf(bins->items[i].count);
            if (need <= most) continue;
            most = need;
            worst = &bins->items[i];
        }
        if (!worst) break;
        text_format(out, "#%d;2", color);
        for (int c = 0; c < 3; c++) text_format(out, ";%ld", lroundf(worst->rgb[c] * 100 / 255));
        for (size_t i = 0; i < bins->count; i++) {
            Bin *bin = &bins->items[i];
            float error = 0;
            for (int c = 0; c < 3; c++) error += (bin->rgb[c] - worst->rgb[c]) * (bin->rgb[c] - worst->rgb[c]);
            if (error >= bin->error) continue;
            bin->error = error;
            bin->color = (uint8_t)color;
        }
    }
    return color;
}

// One colour's pass over a band. `masks` has a bit for each pixel of each column.
static void add_pass(int color, const uint8_t *masks, size_t width, Text *out) {
    while (width && !masks[width - 1]) width--;
    if (!width) return;
    text_format(out, "#%d", color);
    for (size_t x = 0, run; x < width; x += run) {
        for (run = 1; x + run < width && masks[x + run] == masks[x];) run++;
        char sixel = (char)('?' + masks[x]);
        if (run > 3) text_format(out, "!%zu", run);
        for (size_t i = 0; i < (run > 3 ? 1 : run); i++) text_add_bytes(out, &sixel, 1);
    }
    text_add(out, "$");
}

void pixels_as_sixel(const Bitmap *bitmap, Text *out) {
    size_t width = (size_t)bitmap->width, height = (size_t)bitmap->height;
    uint32_t *bin_of = mem_zeroed(width * height, sizeof *bin_of);
    Bins bins = gather_bins(bitmap, bin_of);
    text_format(out, "\033P0;1;0q\"1;1;%zu;%zu", width, height);
    int colors = add_palette(&bins, out);
    uint8_t *masks = mem_alloc(MOST_COLORS, width);
    for (size_t top = 0; top < height && bins.items; top += BAND) {
        memset(masks, 0, MOST_COLORS * width);
        for (size_t y = top; y < top + BAND && y < height; y++)
            for (size_t x = 0; x < width; x++)
                masks[bins.items[bin_of[y * width + x]].color * width + x] |= (uint8_t)(1 << (y - top));
        if (top) text_add(out, "-");
        for (int color = 0; color < colors; color++) add_pass(color, masks + (size_t)color * width, width, out);
    }
    text_add(out, "\033\\");
    free(masks);
    free(bin_of);
    array_free(&bins);
}
