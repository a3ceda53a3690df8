// Flat pictures that are formulas of their position. The result is the same on any number of threads.
#pragma once

#include "runtime/render/renderer.h"

// Lays the snapshot's canvases over `image`, the first lowest, and notes any NaN in `report`. With one sample a pixel
// is the colour at its centre. `progress` may be NULL. False if it was stopped.
bool canvas_draw(Pool *pool, const Snapshot *snapshot, Image *image, RenderReport *report, RenderProgress *progress,
                 void *context);
