// Pictures of a scene on crossed cards, to stand in for it from afar.
//
// Its box is cut into slabs along each axis. A card shows what one slab holds, seen straight from either side, and is
// bent to follow those surfaces roughly, so that it takes light as they do. The result does not depend on the threads.
#pragma once

#include "runtime/render/snapshot.h"
#include "runtime/system/pool.h"

typedef struct {
    // One world in two sets of materials: with an inherited colour of 0, and of 1.
    const Snapshot *dark, *light;
    Bounds bounds; // not empty
    int resolution, layers;
} Sitter;

// The colour is `own` plus `inherited` times the inherited colour.
typedef struct {
    Float3 own, inherited, emission;
    float coverage;
} CardTexel;

typedef struct {
    Mesh *mesh; // NULL if no ray met anything. Its uvs lie in the left half of the atlas
    // Rows from the bottom. The left half has the cards' fronts, and the right half their backs.
    CardTexel *atlas;
    int width, height;
    float means[CHANNEL_COUNT]; // over all that was seen
    bool is_unlit;              // most of it is
} Cards;

// No atlas of these settings has more texels.
double cards_most_texels(int resolution, int layers);
// The caller frees the mesh and the atlas.
Cards cards_bake(Pool *pool, const Sitter *sitter);
