// Pictures read from PNG, JPEG and Radiance HDR files, kept as compactly as the files have them. Safe on any thread.
#pragma once

#include "lang/base/text.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TEXELS_8,    // a uint8_t for each channel
    TEXELS_16,   // a uint16_t for each channel
    TEXELS_RGBE, // four bytes: three mantissas, each to be multiplied by 2^(the fourth - 136), or by 0 if that is 0
} TexelFormat;

// Rows from the top. Values are as stored: no gamma or colour profile is applied, and alpha is straight.
typedef struct {
    int width, height;
    int channels; // grey; grey and alpha; RGB; RGB and alpha, or RGBE
    TexelFormat format;
    void *texels;
} Picture;

// A file on its way to being a picture. The caller sets the first three fields and zeroes the rest.
typedef struct {
    const uint8_t *bytes;
    size_t length;
    double most_pixels;
    Picture picture;       // after success, for picture_free
    Text problem;          // after failure, for text_free: a clause such as "the PNG is cut short"
    double refused_pixels; // not 0 if the problem is that there are more than most_pixels
} Decoding;

// Tells the format from the content.
bool picture_decode(Decoding *decoding);
size_t picture_bytes(const Picture *picture);
void picture_free(Picture *picture);
