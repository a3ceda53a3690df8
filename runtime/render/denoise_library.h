// Open Image Denoise 2, loaded at run time, so that the program neither needs it nor is built against it.
#pragma once

#include "runtime/render/denoise.h"

#include <stdbool.h>

typedef struct DenoiseLibrary DenoiseLibrary;

// NULL if it is not installed, or does not run on this processor.
DenoiseLibrary *denoise_library_open(int threads);
void denoise_library_close(DenoiseLibrary *library);
// False, with the image untouched, on any failure.
bool denoise_library_run(DenoiseLibrary *library, Image *image, const Guides *guides);
