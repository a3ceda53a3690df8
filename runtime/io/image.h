// Pictures in memory, rows from the top.
#pragma once

#include <stdint.h>

// Linear light: four floats a pixel, RGB and alpha. A rendered picture's colour is premultiplied by its alpha.
typedef struct {
    int width, height;
    float *pixels;
} Image;

// For display: sRGB, `channels` bytes a pixel.
typedef struct {
    int width, height, channels;
    uint8_t *bytes;
} Bitmap;

// All zero.
Image image_create(int width, int height);
void image_free(Image *image);
Bitmap bitmap_create(int width, int height, int channels);
void bitmap_free(Bitmap *bitmap);
