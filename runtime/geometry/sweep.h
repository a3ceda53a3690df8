// Sweeps a circle along a line of knots, carrying it round each bend without twisting. The result is watertight.
#pragma once

#include "runtime/geometry/builder.h"

typedef struct {
    Vec3 point;
    double radius;
} SweepKnot;

typedef enum { SWEEP_ROUND_ENDS, SWEEP_FLAT_ENDS, SWEEP_CLOSED } SweepEnds;

typedef struct {
    const SweepKnot *knots; // neighbours may coincide
    const SweepKnot *plan;  // as many, from which the topology is chosen; often the same array
    size_t count;           // at least 1
    uint32_t sides;         // at least 3
    SweepEnds ends;
} Sweep;

// No fewer than it has.
double sweep_triangles(const Sweep *sweep);
// Gentle corners are mitred and sharp ones rounded. u runs round the circle, and v from 0 to 1 along the line.
void sweep_build(MeshBuilder *builder, const Sweep *sweep);
