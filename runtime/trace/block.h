// Tracing without a hierarchy: every ray of a block meets every primitive, in vector loops. Every instruction set gives
// the same bits.
#pragma once

#include "runtime/trace/rays.h"

enum { BLOCK_RAYS = 64 };

// Some rays of a batch, and the nearest that each has hit so far.
typedef struct {
    _Alignas(64) float origin[3][BLOCK_RAYS];
    float direction[3][BLOCK_RAYS];
    float reach[BLOCK_RAYS];     // 0 for a ray that is invalid
    uint32_t target[BLOCK_RAYS]; // what a ray was last shortened by
    uint32_t enters[BLOCK_RAYS]; // set by block_test_bounds
} Block;

// A triangle or a parallelogram: the points corner + u edge_u + v edge_v.
typedef struct {
    Float3 corner, normal;
    Float3 to_u, to_v; // give u and v from an offset in the plane
    Float2 margin;     // how far u and v may stray, so that rounding leaves no crack between neighbours
    Float2 spread;     // and how much further for each metre of the ray
    float most;        // of u + v
    uint32_t target;
} Patch;

// Between two parallel planes.
typedef struct {
    Float3 normal;
    float low, high; // the heights of the planes above the origin
    uint32_t low_target, high_target;
} Slab;

// A box, perhaps sheared.
typedef struct {
    Slab slabs[3];
} Brick;

typedef struct {
    Float3 center;
    float radius;
    uint32_t target;
} Ball;

typedef struct {
    Float3 normal;
    float height; // above the origin
    uint32_t target;
} Plane;

// Loads `count` rays, at most BLOCK_RAYS, from ray `first` on. The rest of the block is invalid.
void block_load(Block *block, const Rays *rays, size_t first, size_t count);

// Each shortens the rays that hit something, and gives them its target.
void block_meet_patches(Block *block, const Patch *patches, size_t count);
void block_meet_bricks(Block *block, const Brick *bricks, size_t count);
void block_meet_balls(Block *block, const Ball *balls, size_t count);
void block_meet_planes(Block *block, const Plane *planes, size_t count);

// Sets `enters` for the rays that may reach a box.
void block_test_bounds(Block *block, const Bounds *box);

static inline Float3 block_origin(const Block *block, size_t i) {
    return (Float3){block->origin[0][i], block->origin[1][i], block->origin[2][i]};
}

static inline Float3 block_direction(const Block *block, size_t i) {
    return (Float3){block->direction[0][i], block->direction[1][i], block->direction[2][i]};
}
