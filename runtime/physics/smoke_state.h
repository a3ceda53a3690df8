// What the smoke's own files share. Lengths are in cells and times in steps. A velocity along an axis belongs to its
// cell's lower face on that axis. Every array of cells is zero outside the active tiles.
#pragma once

#include "runtime/physics/pressure.h"
#include "runtime/physics/smoke.h"

typedef struct {
    bool is_active, has_source, has_smoke;
    uint64_t scenery; // a digest of the still obstacles that `is_solid` was found for, or 0
} SmokeTile;

// The part of the state that is not by cell.
typedef struct {
    float densest; // ever
    float speed;   // the highest along an axis, in the last step
    size_t sweeps; // of advection so far
} SmokeMemory;

struct Smoke {
    SmokeBox box;
    Lattice lattice;
    int tile_counts[3];
    size_t tile_count;
    SmokeTile *tiles;
    TileRuns runs; // of the active tiles
    SmokeMemory memory;
    float *density, *pressure;
    float *velocity[3]; // less the wind
    float *wind[3], *solid_velocity[3];
    float *flow[3]; // with the wind, and free of divergence: it carries all else
    float *spare[2];
    unsigned char *is_solid, *kinds;
    float *source; // for the cells of the box alone, without margins; NULL until it has been evaluated
    PressureSolver *solver;
    int iterations;
};

static inline SmokeTile *smoke_tile(const Smoke *smoke, int x, int y, int z) {
    return &smoke->tiles[((size_t)z * smoke->tile_counts[1] + y) * smoke->tile_counts[0] + x];
}

static inline TileRun smoke_tile_run(const int counts[3], size_t tile) {
    return (TileRun){(int)(tile % counts[0]), (int)(tile / counts[0] % counts[1]), (int)(tile / counts[0] / counts[1]),
                     1};
}

static inline size_t smoke_box_index(const SmokeBox *box, int x, int y, int z) {
    return ((size_t)z * box->cells[1] + y) * box->cells[0] + x;
}

// Moves the air and the smoke through a step, once the cells' kinds, the wind and the source have been applied. `lift`
// is the acceleration at density 1, and `swirl` the vorticity's. False if the air is too fast to follow.
bool smoke_flow(Smoke *smoke, Vec3 lift, float swirl, Pool *pool);
