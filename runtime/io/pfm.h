// Portable float maps: linear RGB, uncompressed. Safe on any thread.
#pragma once

#include "runtime/io/image.h"

#include <stdbool.h>
#include <stdio.h>

// Alpha is left out. False with errno set on failure.
bool pfm_save(const Image *image, FILE *stream);
