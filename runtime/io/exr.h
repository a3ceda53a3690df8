// OpenEXR files. Safe on any thread.
#pragma once

#include "runtime/io/image.h"

#include <stdbool.h>
#include <stdio.h>

// Writes 32-bit RGBA, premultiplied as the format expects, and compressed without loss. False with errno set on
// failure.
bool exr_save(const Image *image, FILE *stream);
