// Shapes drawn unlit over a picture. The result is the same on any number of threads, and whatever the film's samples.
#pragma once

#include "runtime/render/renderer.h"

// Lays the snapshot's overlays over `image`, the first lowest, and adds its rays and any NaN to `report`. `progress`
// may be NULL. False if it was stopped.
bool overlay_draw(Pool *pool, const Snapshot *snapshot, Image *image, RenderReport *report, RenderProgress *progress,
                  void *context);
