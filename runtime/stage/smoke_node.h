// A Smoke node: its simulation, and the density that it has at a time.
#pragma once

#include "runtime/physics/smoke.h"
#include "runtime/render/grid.h"
#include "runtime/stage/context.h"

// A simulated cell takes about this many times the memory of a voxel, and counts so against the limit.
enum { VOXELS_A_SMOKE_CELL = 8 };

SmokeBox smoke_node_box(const Node *node);
// `context` is the node's own. The grid has a point for each cell, is not measured, and is the caller's to free. After
// an error, which fails the pass, it has no values.
Grid smoke_node_density(const Context *context, const Node *node);
// A new, measured grid: `density` times `factor`, held below `most`. The factor is constant, or has the same voxels.
Grid smoke_grid_times(const Grid *density, const Grid *factor, int width, float most, Pool *pool);
