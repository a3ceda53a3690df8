// Pictures in memory, rows from the top.
#pragma once

#include <stdint.h>

// Linear light: four floats a pixel, RGB and alpha. A rendered picture's colour is premultiplied by its alpha.
typedef struct {
    int width, height;
    float *pixels;
} Image;

// For display: sRGB, and straight alpha if there are 4 channels.
typedef struct {
    int width, height, channels;
    int depth; // bits a channel: 8, or 16 with the high byte first
    uint8_t *bytes;
} Bitmap;

// All zero.
Image image_create(int width, int height);
// Makes every pixel black.
void image_clear(Image *image, float alpha);
void image_free(Image *image);
Bitmap bitmap_create(int width, int height, int channels, int depth);
void bitmap_free(Bitmap *bitmap);
