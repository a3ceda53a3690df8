// The overlays of one frame. Their shapes are kept apart from the world's, with looks and materials of their own.
#pragma once

#include "runtime/stage/arrangement.h"

// A zeroed Overlays is empty.
typedef struct {
    ARRAY(Overlay) shown;         // the lowest first
    Arrangement arrangement;      // of them all, in the same order
    ARRAY(OverlayFigure) figures; // by instance, once they are built
    Looks looks;
    Palette palette;
} Overlays;

// Replaces the overlays by those of the scene. `context` is its parent's. Errors go to the pass.
void overlays_gather(Overlays *overlays, const Context *context, const Node *scene);
// Arranges what was gathered for rays, and hands it to the snapshot.
void overlays_show(Overlays *overlays, Pass *pass, Span span, Snapshot *snapshot);
void overlays_free(Overlays *overlays, Vm *vm);
