// Removes the noise from a rendered picture. The result depends on its inputs alone.
#pragma once

#include "runtime/io/image.h"
#include "runtime/system/pool.h"

#include <stdbool.h>

// What each pixel saw, averaged over its samples as its colour was. Both have the picture's size.
typedef struct {
    // Of the first surface that is not a clear mirror or glass, or the sky's colour held to 1. Alpha is the variance of
    // a channel's mean.
    Image albedo;
    // That surface's shading normal, or 0 for the sky. Alpha is the variance of the pixel's mean luminance.
    Image normal;
} Guides;

// Keeps Open Image Denoise loaded, where it is installed, from frame to frame.
typedef struct Denoiser Denoiser;

// Whether a denoiser would use Open Image Denoise, whose pixels differ from those of the built-in filter.
bool denoiser_has_library(void);
Denoiser *denoiser_create(Pool *pool);
void denoiser_destroy(Denoiser *denoiser);
// In place. Leaves alpha as it is.
void denoise(Denoiser *denoiser, Image *image, const Guides *guides);
