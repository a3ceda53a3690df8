// The built-in denoiser. The result is the same on any number of threads.
#pragma once

#include "runtime/render/denoise.h"

// In place. Leaves alpha, and pixels whose alpha is 0, as they are.
void denoise_filter(Pool *pool, Image *image, const Guides *guides);
