// PNG files. Safe on any thread.
#pragma once

#include "runtime/io/image.h"

#include <stdbool.h>
#include <stdio.h>

// Writes a bitmap of 3 or 4 channels, tagged as sRGB. False with errno set on failure.
bool png_save(const Bitmap *bitmap, FILE *stream);
// Reads back what png_save wrote, as 4 channels of 8 bits. It has no bytes on failure.
Bitmap png_load_rgba(FILE *stream);
