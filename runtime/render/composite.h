// A whole frame: the traced picture, the canvases over it, and the overlays over those.
#pragma once

#include "runtime/render/renderer.h"

// Whether a frame drawn for display has its exposure and tone mapping already: the `has_tones` of develop.
static inline bool composite_has_tones(const Snapshot *snapshot) {
    return snapshot->canvas_count > 0 || snapshot->overlay_count > 0;
}

// Fills `image`, which has the film's size, and `report`. Without `for_display` the traced picture stays linear light.
// `progress` may be NULL; its share starts again with each layer. False if it was stopped.
bool composite_draw(Renderer *renderer, const Snapshot *snapshot, bool for_display, Image *image, RenderReport *report,
                    RenderProgress *progress, void *context);
