// The pieces of a layer that blocks of rays meet directly. For up to some dozens of faces, boxes and balls that is
// several times faster than Embree; and planes fit in no hierarchy.
#pragma once

#include "lang/base/array.h"
#include "runtime/trace/block.h"
#include "runtime/trace/piece.h"

// What a primitive, or one side of a brick, stands for.
typedef struct {
    Hit hit;           // all that is the same for every ray
    Float3 corner;     // of a face, or the centre of a ball
    Float3 to_u, to_v; // as in Patch, or zero
    bool is_pair;      // this triangle and the next are abd and cdb of a parallelogram abcd
} Target;

// A zeroed Sweep is empty.
typedef struct {
    ARRAY(Patch) patches;
    ARRAY(Brick) bricks;
    ARRAY(Ball) balls;
    ARRAY(Plane) planes;
    ARRAY(Target) targets;
} Sweep;

// Takes the planes, and the small meshes and the balls if there are few of them, and marks them `is_swept`.
// The pieces must stay where they are.
void sweep_gather(Sweep *sweep, Piece *pieces, size_t count);
void sweep_release(Sweep *sweep);

// Shortens the rays that hit something, and sets every ray's `target`: an index of `targets`, or NO_HIT.
void sweep_block(const Sweep *sweep, Block *block);
