// From linear light to a picture for display: exposure, tone mapping and sRGB. Safe on any thread.
#pragma once

#include "runtime/io/image.h"
#include "runtime/render/snapshot.h"

// Applies only exposure and tone mapping, in place, so that more can be drawn on top without them.
void develop_tones(Image *image, const Film *film);
// Gives the film's depth, and alpha if it is transparent. `has_tones` says that the image needs no exposure or tone
// mapping. The caller frees the result with bitmap_free.
Bitmap develop(const Image *image, const Film *film, bool has_tones);
