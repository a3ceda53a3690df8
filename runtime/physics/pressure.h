// The pressure that makes a flow incompressible, on some of a lattice's tiles: conjugate gradients, preconditioned by
// a multigrid cycle. The results are the same at any thread count.
#pragma once

#include "runtime/physics/lattice.h"

// The pressure is zero in an open cell, and nothing flows into a solid one.
enum { CELL_OPEN, CELL_FLUID, CELL_SOLID };

typedef struct PressureSolver PressureSolver;

PressureSolver *pressure_create(const int tiles[3]);
void pressure_destroy(PressureSolver *solver);
// Must be told of tiles that were among the runs, and no longer are.
void pressure_forget(PressureSolver *solver, TileRun run);

// The arrays have the layout of lattice_of(tiles, LATTICE_TILE), and are zero outside the runs.
typedef struct {
    const TileRuns *runs;
    const unsigned char *kinds;
    float *inflow;   // what each fluid cell gains, and zero in the others; left as what it gains under the pressure
    float *pressure; // a first guess, and then the answer: its drop across a face is added to the flow there
    float tolerance; // of any cell's inflow
} PressureProblem;

// Gives the number of iterations.
int pressure_solve(PressureSolver *solver, const PressureProblem *problem, Pool *pool);
