// A number or a colour that varies through a box: values at the points of a lattice, and trilinear between them. The
// outermost points lie on the box's faces, and a voxel is the space between eight neighbouring points.
#pragma once

#include "runtime/math/vec.h"
#include "runtime/system/pool.h"

enum { BLOCK_SIDE = 8 }; // in voxels

// Of every component, everywhere in a block.
typedef struct {
    float least, most;
} GridRange;

// With no values it is the same everywhere, and only `constant` is set.
typedef struct {
    Float3 constant;   // a number is in x
    int width;         // 1 or 3 floats a point
    int voxels[3];     // along each axis; there is one more point
    int blocks[3];     // the same, in blocks
    float *values;     // X fastest, then Y; finite and not negative
    GridRange *ranges; // by block, in the same order: lets a ray skip what is empty or even
} Grid;

// Fill in its values, then call grid_measure.
Grid grid_create(const int voxels[3], int width);
// Works out the ranges.
void grid_measure(Grid *grid, Pool *pool);
void grid_free(Grid *grid);

// The values of the points along X.
static inline float *grid_row(const Grid *grid, int y, int z) {
    size_t row = (size_t)z * (size_t)(grid->voxels[1] + 1) + (size_t)y;
    return grid->values + row * (size_t)(grid->voxels[0] + 1) * (size_t)grid->width;
}

static inline GridRange *grid_range(const Grid *grid, const int block[3]) {
    size_t row = (size_t)block[2] * (size_t)grid->blocks[1] + (size_t)block[1];
    return grid->ranges + row * (size_t)grid->blocks[0] + (size_t)block[0];
}

// Splits a coordinate into a voxel and the share of the way through it.
static inline int grid_locate(float place, int voxels, float *share) {
    float held = place > 0 ? (place < 1 ? place : 1) * (float)voxels : 0;
    int voxel = (int)held < voxels ? (int)held : voxels - 1;
    *share = held - (float)voxel;
    return voxel;
}

// One component of a grid that has values. `place` runs from 0 to 1 across the box, and is held inside it.
static inline float grid_component(const Grid *grid, Float3 place, int component) {
    Float3 share;
    int x = grid_locate(place.x, grid->voxels[0], &share.x), y = grid_locate(place.y, grid->voxels[1], &share.y),
        z = grid_locate(place.z, grid->voxels[2], &share.z);
    size_t across = (size_t)grid->width, up = across * (size_t)(grid->voxels[0] + 1);
    const float *corner = grid_row(grid, y, z) + across * (size_t)x + component;
    float faces[2];
    for (int face = 0; face < 2; face++) {
        const float *p = corner + (size_t)face * up * (size_t)(grid->voxels[1] + 1);
        float low = p[0] + (p[across] - p[0]) * share.x, high = p[up] + (p[up + across] - p[up]) * share.x;
        faces[face] = low + (high - low) * share.y;
    }
    return faces[0] + (faces[1] - faces[0]) * share.z;
}

static inline float grid_number(const Grid *grid, Float3 place) {
    return grid->values ? grid_component(grid, place, 0) : grid->constant.x;
}

// A grid of numbers gives a grey.
static inline Float3 grid_color(const Grid *grid, Float3 place) {
    if (!grid->values) return grid->constant;
    float first = grid_component(grid, place, 0);
    if (grid->width == 1) return (Float3){first, first, first};
    return (Float3){first, grid_component(grid, place, 1), grid_component(grid, place, 2)};
}
