#include "runtime/io/image.h"

#include "lang/base/memory.h"

Image image_create(int width, int height) {
    return (Image){width, height, mem_zeroed((size_t)width * (size_t)height, 4 * sizeof(float))};
}

void image_clear(Image *image, float alpha) {
    float *end = image->pixels + 4 * (size_t)image->width * (size_t)image->height;
    for (float *pixel = image->pixels; pixel < end; pixel += 4) pixel[0] = pixel[1] = pixel[2] = 0, pixel[3] = alpha;
}

void image_free(Image *image) {
    free(image->pixels);
    *image = (Image){0};
}

Bitmap bitmap_create(int width, int height, int channels, int depth) {
    size_t pixel_size = (size_t)(channels * depth / 8);
    return (Bitmap){width, height, channels, depth, mem_zeroed((size_t)width * (size_t)height, pixel_size)};
}

void bitmap_free(Bitmap *bitmap) {
    free(bitmap->bytes);
    *bitmap = (Bitmap){0};
}
