#include "runtime/io/exr.h"

#include "lang/base/memory.h"

#include <errno.h>
#include <tinyexr.h>

enum { CHANNELS = 4 };

// Gives the file's size, or 0. The caller frees `bytes`.
static size_t encode(const Image *image, unsigned char **bytes) {
    // The format wants its channels in alphabetical order, which is a pixel's backwards.
    EXRChannelInfo channels[CHANNELS] = {{.name = "A"}, {.name = "B"}, {.name = "G"}, {.name = "R"}};
    size_t count = (size_t)image->width * (size_t)image->height;
    float *values = mem_alloc(count, CHANNELS * sizeof(float));
    unsigned char *planes[CHANNELS];
    int types[CHANNELS];
    for (size_t c = 0; c < CHANNELS; c++) {
        float *plane = values + c * count;
        for (size_t i = 0; i < count; i++) plane[i] = image->pixels[CHANNELS * i + CHANNELS - 1 - c];
        planes[c] = (unsigned char *)plane;
        types[c] = TINYEXR_PIXELTYPE_FLOAT;
    }
    EXRImage picture = {.images = planes, .width = image->width, .height = image->height, .num_channels = CHANNELS};
    EXRHeader header = {.channels = channels,
                        .num_channels = CHANNELS,
                        .pixel_types = types,
                        .requested_pixel_types = types,
                        .compression_type = TINYEXR_COMPRESSIONTYPE_ZIP};
    size_t size = SaveEXRImageToMemory(&picture, &header, bytes, NULL);
    free(values);
    return size;
}

bool exr_save(const Image *image, FILE *stream) {
    unsigned char *bytes = NULL;
    size_t size = encode(image, &bytes);
    if (size == 0) errno = ENOMEM;
    bool done = size > 0 && fwrite(bytes, 1, size, stream) == size;
    free(bytes);
    return done;
}
