// The inside of a layer, for the files of this folder that trace it.
#pragma once

#include "runtime/trace/hierarchy.h"
#include "runtime/trace/sweep.h"

// Where an instance went: into a copy, or else into the layer's own pieces, one for each part. Planes are always
// pieces.
typedef struct {
    uint32_t copy; // or NO_HIT
    uint32_t first_piece;
} Slot;

struct Layer {
    const Instance *instances;
    size_t instance_count;
    Slot *slots; // by instance
    Hierarchy hierarchy;
    ARRAY(Copy) copies;
    Sweep sweep;
    float farthest_origin; // of a ray that Embree can take into the space of every copy
};

// The hierarchy whose pieces a hit's `piece` counts.
static inline const Hierarchy *layer_hierarchy(const Layer *layer, uint32_t copy) {
    return copy == NO_HIT ? &layer->hierarchy : layer->copies.items[copy].hierarchy;
}
