// The part of a ray that is inside one volume, and walks along it through the blocks or voxels of a grid.
#pragma once

#include "runtime/render/batch.h"
#include "runtime/render/volume.h"

typedef struct {
    Float3 origin, direction; // in the world; the direction has unit length
    float reach;              // may be infinite
    float moment;             // as in Rays
} Segment;

// Distances along it are in metres from its entry, which keeps them precise however far away the ray began.
typedef struct {
    Float3 entry, heading; // in the box's space
    float start;           // the entry's distance along the ray
    float length;
} Passage;

// Visits the cells that a passage crosses, in order.
typedef struct {
    float from, to; // the stretch in the cell at hand
    int cell[3];
    float end, borders[3], spacing[3];
    int steps[3], counts[3];
} CellWalk;

// False if the segment misses the volume.
bool passage_find(const Volume *volume, const Segment *segment, Passage *passage);

static inline Float3 passage_place(const Passage *passage, float distance) {
    return float3_step(passage->entry, passage->heading, distance);
}

// How many of a grid's voxels a metre of the passage spans.
static inline float passage_voxel_rate(const Passage *passage, const Grid *grid) {
    Float3 voxels = {(float)grid->voxels[0], (float)grid->voxels[1], (float)grid->voxels[2]};
    return float3_length(float3_mul(passage->heading, voxels));
}

// Starts in the first cell between two distances. Cells are `side` voxels long. A constant grid has one cell.
CellWalk cell_walk_begin(const Passage *passage, const Grid *grid, int side, float from, float end);

// False when the walk is over.
static inline bool cell_walk_next(CellWalk *walk) {
    if (walk->to >= walk->end) return false;
    int axis = walk->borders[0] <= walk->borders[1] ? 0 : 1;
    axis = walk->borders[axis] <= walk->borders[2] ? axis : 2;
    walk->cell[axis] += walk->steps[axis];
    if (walk->cell[axis] < 0 || walk->cell[axis] >= walk->counts[axis]) return false;
    walk->borders[axis] += walk->spacing[axis];
    walk->from = walk->to;
    walk->to =
        greater(lesser(lesser(walk->borders[0], walk->borders[1]), lesser(walk->borders[2], walk->end)), walk->from);
    return true;
}

// Of the block at hand, in a walk by blocks.
static inline GridRange cell_walk_range(const CellWalk *walk, const Grid *grid) {
    return grid->values ? *grid_range(grid, walk->cell) : (GridRange){grid->constant.x, largest(grid->constant)};
}

// The integral of a grid of numbers over a stretch inside one voxel. There it is a cubic, so two Gauss points are
// exact.
static inline float passage_voxel_integral(const Passage *passage, const Grid *grid, float from, float to) {
    float half = (to - from) / 2, middle = from + half, offset = half * 0.57735027f;
    return half * (grid_component(grid, passage_place(passage, middle - offset), 0) +
                   grid_component(grid, passage_place(passage, middle + offset), 0));
}

// The exact optical depth between two distances, or OPAQUE_DEPTH or more if it is that deep.
float passage_depth(const Passage *passage, const Grid *density, float from, float to);

#define OPAQUE_DEPTH 40.0f // lets through less than 1e-17
