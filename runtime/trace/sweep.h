// Tracing without a hierarchy: every ray of a block meets every primitive, in vector loops. For planes, and for up to
// some dozens of faces and balls, this is several times faster than Embree. Every instruction set gives the same bits.
#pragma once

#include "lang/base/array.h"
#include "runtime/trace/piece.h"
#include "runtime/trace/rays.h"

enum { BLOCK_RAYS = 64 };

// Some rays of a batch, and the nearest that each has hit so far.
typedef struct {
    _Alignas(64) float origin[3][BLOCK_RAYS];
    float direction[3][BLOCK_RAYS];
    float reach[BLOCK_RAYS];     // 0 for a ray that is unused or invalid
    uint32_t target[BLOCK_RAYS]; // in the latest sweep, or NO_HIT
    float u[BLOCK_RAYS], v[BLOCK_RAYS];
    int32_t enters[BLOCK_RAYS]; // set by block_test_box
} Block;

// A triangle, or two that make a parallelogram: corner + u edge_u + v edge_v.
typedef struct {
    Float3 corner, normal;
    Float3 to_u, to_v;        // give u and v from an offset in the plane
    float margin;             // how far u and v may stray, so that rounding leaves no crack between neighbours
    float margin_u, margin_v; // and how much further for each metre of the ray
    float most;               // of u + v
} Patch;

typedef struct {
    Float3 center;
    float radius;
} Ball;

typedef struct {
    Float3 normal;
    float height; // of the plane above the origin
} Plane;

typedef struct {
    uint32_t piece, triangle;
    bool is_pair;
} Target;

// A zeroed Sweep is empty.
typedef struct {
    ARRAY(Patch) patches;
    ARRAY(Ball) balls;
    ARRAY(Plane) planes;
    ARRAY(Target) targets; // for the patches, then the balls, then the planes
} Sweep;

// Takes the planes, and the small meshes and the balls if there are few of them, and marks them `is_swept`.
void sweep_gather(Sweep *sweep, Piece *pieces, size_t count);
void sweep_release(Sweep *sweep);

// Loads `count` rays, at most BLOCK_RAYS, from ray `first` on.
void block_load(Block *block, const Rays *rays, size_t first, size_t count);
// Shortens the rays that hit something, and says what in `target`, `u` and `v`.
void block_sweep(Block *block, const Sweep *sweep);
// Sets `enters` for the rays that may reach a box and start within `farthest` of the origin on each axis.
void block_test_box(Block *block, const Bounds *box, float farthest);
