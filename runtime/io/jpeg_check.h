// stb_image trusts a JPEG's tables, and makes up whatever data is missing. This goes through a file before it does.
#pragma once

#include "runtime/io/decoders.h"

typedef struct {
    const uint8_t *bytes;
    size_t length;
} JpegSegment;

// Whether the file is whole and of a kind that stb_image reads. Sets the picture's size, and `exif` to the TIFF
// structure in the file, if there is one. The scans that refine a progressive file are not decoded.
bool jpeg_check(Decoding *decoding, JpegSegment *exif);
