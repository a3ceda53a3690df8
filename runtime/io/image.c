#include "runtime/io/image.h"

#include "lang/base/memory.h"

Image image_create(int width, int height) {
    return (Image){width, height, mem_zeroed((size_t)width * (size_t)height, 4 * sizeof(float))};
}

void image_free(Image *image) {
    free(image->pixels);
    *image = (Image){0};
}

Bitmap bitmap_create(int width, int height, int channels) {
    return (Bitmap){width, height, channels, mem_zeroed((size_t)width * (size_t)height, (size_t)channels)};
}

void bitmap_free(Bitmap *bitmap) {
    free(bitmap->bytes);
    *bitmap = (Bitmap){0};
}
