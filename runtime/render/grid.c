#include "runtime/render/grid.h"

#include "lang/base/memory.h"
#include "runtime/render/batch.h"

Grid grid_create(const int voxels[3], int width) {
    Grid grid = {.width = width};
    size_t points = 1, blocks = 1;
    for (int axis = 0; axis < 3; axis++) {
        grid.voxels[axis] = voxels[axis];
        grid.blocks[axis] = (voxels[axis] + BLOCK_SIDE - 1) / BLOCK_SIDE;
        points *= (size_t)voxels[axis] + 1;
        blocks *= (size_t)grid.blocks[axis];
    }
    grid.values = mem_alloc(points, (size_t)width * sizeof *grid.values);
    grid.ranges = mem_alloc(blocks, sizeof *grid.ranges);
    return grid;
}

static GridRange measure_block(const Grid *grid, const int block[3]) {
    int first[3], last[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = block[axis] * BLOCK_SIDE;
        last[axis] = block[axis] + 1 < grid->blocks[axis] ? first[axis] + BLOCK_SIDE : grid->voxels[axis];
    }
    GridRange range = {INFINITY, 0};
    for (int z = first[2]; z <= last[2]; z++) {
        for (int y = first[1]; y <= last[1]; y++) {
            const float *row = grid_row(grid, y, z);
            for (int i = first[0] * grid->width; i < (last[0] + 1) * grid->width; i++)
                range = (GridRange){lesser(row[i], range.least), greater(row[i], range.most)};
        }
    }
    return range;
}

static void measure_slab(void *context, size_t slab, int thread) {
    (void)thread;
    const Grid *grid = context;
    for (int y = 0; y < grid->blocks[1]; y++) {
        for (int x = 0; x < grid->blocks[0]; x++) {
            const int block[3] = {x, y, (int)slab};
            *grid_range(grid, block) = measure_block(grid, block);
        }
    }
}

void grid_measure(Grid *grid, Pool *pool) { pool_run(pool, (size_t)grid->blocks[2], measure_slab, grid); }

void grid_free(Grid *grid) {
    free(grid->values);
    free(grid->ranges);
    *grid = (Grid){0};
}
