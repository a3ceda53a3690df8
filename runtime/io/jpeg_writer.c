#include "runtime/io/jpeg_writer.h"

#include <stb/stb_image_write.h>

bool jpeg_can_hold(const Bitmap *bitmap) {
    return bitmap->channels == 3 && bitmap->depth == 8 && bitmap->width <= UINT16_MAX && bitmap->height <= UINT16_MAX;
}

static void write_bytes(void *stream, void *bytes, int length) { fwrite(bytes, 1, (size_t)length, stream); }

bool jpeg_save(const Bitmap *bitmap, int quality, FILE *stream) {
    return stbi_write_jpg_to_func(write_bytes, stream, bitmap->width, bitmap->height, 3, bitmap->bytes, quality) &&
           !ferror(stream);
}
