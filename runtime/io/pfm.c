#include "runtime/io/pfm.h"

#include "lang/base/memory.h"

#include <string.h>

bool pfm_save(const Image *image, FILE *stream) {
    // The sign of the scale tells the byte order, and rows run from the bottom.
    const char *scale = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "-1.0" : "1.0";
    bool done = fprintf(stream, "PF\n%d %d\n%s\n", image->width, image->height, scale) > 0;
    size_t width = (size_t)image->width;
    float(*row)[3] = mem_alloc(width, sizeof *row);
    for (size_t y = (size_t)image->height; done && y-- > 0;) {
        for (size_t x = 0; x < width; x++) memcpy(row[x], &image->pixels[4 * (y * width + x)], sizeof *row);
        done = fwrite(row, sizeof *row, width, stream) == width;
    }
    free(row);
    return done;
}
