// PNG files. Safe on any thread.
#pragma once

#include "runtime/io/image.h"

#include <stdbool.h>
#include <stdio.h>

// Writes a bitmap of 3 or 4 channels, tagged as sRGB. False with errno set on failure.
bool png_save(const Bitmap *bitmap, FILE *stream);
