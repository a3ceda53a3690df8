// The readers that picture_decode chooses among, and what they share.
#pragma once

#include "runtime/io/picture.h"

// Each is given a file with its signature. After a failure it may leave texels for the caller to free.
bool png_decode(Decoding *decoding);
bool jpeg_decode(Decoding *decoding);
bool hdr_decode(Decoding *decoding);

// Records the problem. Always returns false.
bool decoding_fail(Decoding *decoding, const char *format, ...) PRINTF_LIKE(2);
// Sets the picture's size, or fails if it is empty or too large. Allocates nothing.
bool decoding_set_size(Decoding *decoding, uint32_t width, uint32_t height);

// How stored texels are to be shown: first rows become columns, and then the result is mirrored.
typedef struct {
    bool transpose, mirror_x, mirror_y;
} Orientation;

void picture_orient(Picture *picture, Orientation orientation);
