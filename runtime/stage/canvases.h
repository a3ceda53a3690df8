// The canvases of one frame.
#pragma once

#include "runtime/render/snapshot.h"
#include "runtime/stage/context.h"

// A zeroed Canvases is empty.
typedef struct {
    ARRAY(Canvas) shown;        // the lowest first
    ARRAY(struct Sheet) sheets; // what each owns. Those past the shown ones keep their tapes for a later frame.
    bool is_opaque;             // nothing beneath them shows
    const Node *lasting_cover;  // an opaque one that is there at all times, or NULL
} Canvases;

// Empties the list, ready for a new pass.
void canvases_rewind(Canvases *canvases);
// `context` is the node's.
void canvases_add(Canvases *canvases, const Context *context, const Node *node);
// Hands them to the snapshot, and warns if they hide the shapes of `scene` for good.
void canvases_show(const Canvases *canvases, Vm *vm, const Node *scene, Snapshot *snapshot);
void canvases_free(Canvases *canvases, Vm *vm);
