// The inside of a layer, for the files of this folder that trace it.
#pragma once

#include "runtime/trace/hierarchy.h"
#include "runtime/trace/sweep.h"

// Where an instance went: into a copy, into the layer's own pieces (one for each part), or nowhere.
typedef struct {
    uint32_t copy;        // or NO_HIT
    uint32_t first_piece; // or NO_HIT
} Slot;

struct Layer {
    const Instance *instances;
    size_t instance_count;
    Slot *slots; // by instance
    Hierarchy hierarchy;
    Sweep sweep;
    // If it moves, its hierarchy has a mover for each instance, and it has no slots but:
    ARRAY(MovingPlane) planes;
    ARRAY(Prototype *) deformed; // its own
};
