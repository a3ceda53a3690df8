// From linear light to a picture for display: exposure, tone mapping and sRGB. Safe on any thread.
#pragma once

#include "runtime/io/image.h"
#include "runtime/render/snapshot.h"

// The caller frees the result with bitmap_free.
Bitmap develop(const Image *image, const Film *film);
