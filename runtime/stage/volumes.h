// The volumes of one frame.
#pragma once

#include "runtime/render/volume.h"
#include "runtime/stage/baking.h"

// A grid of one of the volumes that varies with @pos.
typedef struct {
    size_t volume;
    const Node *node;
    PropertyId property;
    Baking *baking;
} VaryingGrid;

// A Smoke's density. It scales its volume's density and emission, once those are baked.
typedef struct {
    size_t volume;
    Grid amount, density, emission;
} SmokeGrids;

// A zeroed Volumes is empty.
typedef struct {
    ARRAY(Volume) all;
    ARRAY(VaryingGrid) varying;
    ARRAY(SmokeGrids) smokes;
    ARRAY(Affine) paths; // of each volume in turn
    Holds holds;
    double voxels; // in the bakings that it holds
    bool any_moves, has_warned;
} Volumes;

// Replaces the volumes by those of the tree, and checks them. `context` is its parent's. Nothing is baked, but
// smoke is simulated up to the time.
void volumes_gather(Volumes *volumes, const Context *context, const Node *tree);
// Gives a path to those that move while the shutter is open, for `open` seconds.
void volumes_follow(Volumes *volumes, const Context *context, const Node *tree, double open);
// Bakes what they still need. The first NaN of a run earns a warning. The result lasts until the next gathering.
Medium volumes_finish(Volumes *volumes, const Pass *pass);
void volumes_free(Volumes *volumes);
