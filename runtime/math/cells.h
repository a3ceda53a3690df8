// Cellular noise: each unit box of a lattice holds one centre, and a point belongs to the cell of the nearest centre.
// The search is exact, so distances are continuous everywhere. It runs on a block of points at a time, in floats, and
// what a point gets does not depend on the others in its block. Pure, and safe on any thread.
#pragma once

#include "runtime/math/noise.h"

enum { CELL_LANES = 16 };

// One number for each point of a block.
typedef float CellRow[CELL_LANES];

typedef struct {
    CellRow seed;
    CellRow jitter; // how far centres stray from the middle of their boxes, from 0 to 1; clamped
    CellRow point[MAX_NOISE_DIMENSIONS];
} CellQuery;

// The distances and the id are NaN where a coordinate is not finite.
typedef struct {
    CellRow near, second;                 // the distances to the two nearest centres
    CellRow id;                           // in [0, 1), the same all over a cell
    CellRow centre[MAX_NOISE_DIMENSIONS]; // likewise the same, to the last bit
    CellRow toward[MAX_NOISE_DIMENSIONS]; // from the point to the centre, precise even far from the origin
} CellsFound;

void cells_find(const CellQuery *query, int dimensions, CellsFound *found);
// The distance from each point to the border of its cell. `toward` is what cells_find gave for the same query.
void cells_measure_edge(const CellQuery *query, int dimensions, const CellRow *toward, CellRow edge);
