// The layout of arrays of cells that are worked on a tile at a time. A margin that stays zero surrounds them, so
// stencils need no tests, and the pages of tiles that are never used are never touched.
#pragma once

#include "lang/base/array.h"
#include "runtime/math/lanes.h"
#include "runtime/system/pool.h"

enum { LATTICE_TILE = 8, LATTICE_MARGIN = 2 }; // in cells

typedef struct {
    int side;            // of a tile, in cells
    ptrdiff_t stride[3]; // to the next cell along each axis
    ptrdiff_t origin;    // the index of the first cell
    size_t count;        // of an array's items
} Lattice;

// `length` tiles in a line along X, from tile (x, y, z).
typedef struct {
    int x, y, z, length;
} TileRun;

typedef ARRAY(TileRun) TileRuns;

static inline Lattice lattice_of(const int tiles[3], int side) {
    ptrdiff_t row = (ptrdiff_t)tiles[0] * side + LATTICE_TILE;
    ptrdiff_t slice = row * (tiles[1] * side + 2 * LATTICE_MARGIN);
    return (Lattice){
        side, {1, row, slice}, LATTICE_MARGIN * (row + slice), (size_t)slice * (tiles[2] * side + 2 * LATTICE_MARGIN)};
}

LANE_FUNCTION ptrdiff_t lattice_index(const Lattice *lattice, int x, int y, int z) {
    return lattice->origin + x + y * lattice->stride[1] + z * lattice->stride[2];
}

// A line of a run's cells along X, which starts at cell (x, y, z).
typedef struct {
    int x, y, z, length;
    ptrdiff_t at;
    int rows_left;
} CellRow;

LANE_FUNCTION CellRow row_first(const Lattice *lattice, TileRun run) {
    int side = lattice->side, x = run.x * side, y = run.y * side, z = run.z * side;
    return (CellRow){x, y, z, run.length * side, lattice_index(lattice, x, y, z), side * side};
}

LANE_FUNCTION void row_next(const Lattice *lattice, CellRow *row) {
    row->rows_left--;
    if (!(++row->y & (lattice->side - 1))) row->y -= lattice->side, row->z++;
    row->at = lattice_index(lattice, row->x, row->y, row->z);
}

#define FOR_ROWS(row, lattice, run)                                                                                    \
    for (CellRow row = row_first(lattice, run); (row).rows_left; row_next(lattice, &(row)))

// The indexes of a row's cells. No turn may read what another writes.
#ifdef __clang__
#define FOR_CELLS(i, row) for (ptrdiff_t i = (row).at; (i) < (row).at + (row).length; (i)++)
#else
#define FOR_CELLS(i, row) _Pragma("GCC ivdep") for (ptrdiff_t i = (row).at; (i) < (row).at + (row).length; (i)++)
#endif

// Magnitudes are compared by their bits, which vectorises, and puts NaN above all.
LANE_FUNCTION uint32_t larger_magnitude(uint32_t bits, float x) {
    uint32_t other = float_bits(fabsf(x));
    return other > bits ? other : bits;
}
