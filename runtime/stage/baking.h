// A formula of @pos as a Grid: an asset that is evaluated once, on all threads, when a picture first needs it.
#pragma once

#include "runtime/render/grid.h"
#include "runtime/stage/context.h"

// All that a grid's values depend on.
typedef struct {
    Value formula; // a signal of @pos, and perhaps of time
    double time;
    Vec3 size; // of the box, which is centred on @pos = 0
    int voxels[3];
    float most; // values are held between 0 and this
} Recipe;

typedef struct {
    Asset asset;
    Recipe recipe;
    Grid grid;    // has no values until it is baked
    bool saw_nan; // the formula gave NaN or infinity, and the grid has 0 there
} Baking;

// Finds the studio's asset for a recipe, or adds one that is not baked yet.
Baking *baking_of(Studio *studio, Recipe recipe);
// Bakes it, unless that has been done.
void baking_finish(Baking *baking, const Pass *pass);
