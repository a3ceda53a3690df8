// JPEG files, for pictures that must be small and quick to make. Safe on any thread.
#pragma once

#include "runtime/io/image.h"

#include <stdbool.h>
#include <stdio.h>

// Whether the format can hold the bitmap: 3 channels of 8 bits, and no side over 65,535 pixels.
bool jpeg_can_hold(const Bitmap *bitmap);
// `quality` is from 1 to 100. False on failure.
bool jpeg_save(const Bitmap *bitmap, int quality, FILE *stream);
