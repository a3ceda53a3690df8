// Several moments of a scene in one picture: what moves fades with age, over a background that is clear of it.
// The result does not depend on the number of threads.
#pragma once

#include "runtime/render/renderer.h"

enum { MOST_EXPOSURES = 256 };

// One moment. All those of a picture have one size and one camera.
typedef struct {
    Image image;   // opaque, and tone mapped
    float *depths; // from ghost_depths
} Exposure;

// How far away the scene is, at a few places in each pixel of the snapshot's film. For free().
float *ghost_depths(Pool *pool, const Snapshot *snapshot);
// Fills `image` from 1 to MOST_EXPOSURES exposures, the oldest first. The newest is solid.
void ghost_blend(Pool *pool, const Exposure *exposures, size_t count, Image *image);
