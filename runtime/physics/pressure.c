#include "runtime/physics/pressure.h"

enum { LEVELS = 4, MOST_ITERATIONS = 60, FEWEST_SHARED_CELLS = 16384 }; // at the last level a tile is one cell

static const float DAMPING = 6.0f / 7;
static const float LEAK = 1e-5f; // gives a sealed pocket of air a solution too

typedef struct {
    Lattice lattice;
    unsigned char *kinds;
    float *diagonal, *relaxation; // zero but in fluid cells
    float *wanted, *guess, *spare;
} Level;

typedef struct {
    double sum;
    uint32_t largest;
} Tally;

struct PressureSolver {
    Level levels[LEVELS];
    int coarsest_sweeps;
    float *direction;
    ARRAY(Tally) tallies; // by run
    const PressureProblem *problem;
    Pool *pool;
    size_t tiles;
};

typedef struct Sweep Sweep;
typedef Tally SweepKernel(const Sweep *sweep, TileRun run);

struct Sweep {
    PressureSolver *solver;
    const Level *level;
    SweepKernel *kernel;
    const float *from;
    float *to, factor;
};

PressureSolver *pressure_create(const int tiles[3]) {
    PressureSolver *solver = mem_zeroed(1, sizeof *solver);
    for (int depth = 0; depth < LEVELS; depth++) {
        Level *level = &solver->levels[depth];
        level->lattice = lattice_of(tiles, LATTICE_TILE >> depth);
        size_t count = level->lattice.count;
        level->kinds = mem_zeroed(count, 1);
        level->diagonal = mem_zeroed(count, sizeof(float));
        level->relaxation = mem_zeroed(count, sizeof(float));
        level->wanted = depth ? mem_zeroed(count, sizeof(float)) : NULL;
        level->guess = mem_zeroed(count, sizeof(float));
        level->spare = mem_zeroed(count, sizeof(float));
    }
    solver->direction = mem_zeroed(solver->levels[0].lattice.count, sizeof(float));
    solver->coarsest_sweeps = 1 + (tiles[0] + tiles[1] + tiles[2]) / 6;
    return solver;
}

void pressure_destroy(PressureSolver *solver) {
    if (!solver) return;
    for (int depth = 0; depth < LEVELS; depth++) {
        Level *level = &solver->levels[depth];
        free(level->kinds);
        free(level->diagonal);
        free(level->relaxation);
        if (depth) free(level->wanted);
        free(level->guess);
        free(level->spare);
    }
    free(solver->direction);
    array_free(&solver->tallies);
    free(solver);
}

void pressure_forget(PressureSolver *solver, TileRun run) {
    for (int depth = 0; depth < LEVELS; depth++) {
        const Level *level = &solver->levels[depth];
        FOR_ROWS (row, &level->lattice, run)
            FOR_CELLS (i, row) {
                level->kinds[i] = CELL_OPEN;
                level->guess[i] = level->spare[i] = 0;
                if (!depth) solver->direction[i] = 0;
            }
    }
}

static void sweep_one(void *context, size_t index, int thread) {
    (void)thread;
    const Sweep *sweep = context;
    sweep->solver->tallies.items[index] = sweep->kernel(sweep, sweep->solver->problem->runs->items[index]);
}

static void sweep_all(void *context, size_t index, int thread) {
    const Sweep *sweep = context;
    for (index = 0; index < sweep->solver->problem->runs->count; index++) sweep_one(context, index, thread);
}

static Tally run_sweep(Sweep sweep) {
    const PressureSolver *solver = sweep.solver;
    size_t count = solver->problem->runs->count, side = (size_t)sweep.level->lattice.side;
    bool is_shared = solver->tiles * side * side * side >= FEWEST_SHARED_CELLS;
    pool_run(solver->pool, is_shared ? count : 1, is_shared ? sweep_one : sweep_all, &sweep);
    Tally total = {0};
    for (size_t i = 0; i < count; i++) {
        total.sum += solver->tallies.items[i].sum;
        total.largest = larger_magnitude(total.largest, float_from_bits(solver->tallies.items[i].largest));
    }
    return total;
}

// What a pressure drives out of a cell.
LANE_FUNCTION float outflow(const Level *level, const float *p, ptrdiff_t i) {
    ptrdiff_t y = level->lattice.stride[1], z = level->lattice.stride[2];
    float around = (p[i - 1] + p[i + 1]) + (p[i - y] + p[i + y]) + (p[i - z] + p[i + z]);
    return level->diagonal[i] > 0 ? level->diagonal[i] * p[i] - around : 0;
}

// On the finest level. The order of the sum is fixed, whatever the width of the processor's vectors.
LANE_FUNCTION double run_dot(const Lattice *lattice, TileRun run, const float *a, const float *b) {
    typedef float Lanes __attribute__((vector_size(LATTICE_TILE * sizeof(float)), aligned(sizeof(float)), may_alias));
    Lanes sums = {0};
    FOR_ROWS (row, lattice, run)
        for (ptrdiff_t i = row.at; i < row.at + row.length; i += LATTICE_TILE)
            sums += *(const Lanes *)(a + i) * *(const Lanes *)(b + i);
    double sum = 0;
    for (int lane = 0; lane < LATTICE_TILE; lane++) sum += sums[lane];
    return sum;
}

// A coarse cell is open if any of its eight is, and else fluid if any is.
VECTORISED static Tally pressure_classify(const Sweep *sweep, TileRun run) {
    const Level level = *sweep->level;
    if (sweep->level == sweep->solver->levels) {
        FOR_ROWS (row, &level.lattice, run)
            memcpy(level.kinds + row.at, sweep->solver->problem->kinds + row.at, (size_t)row.length);
        return (Tally){0};
    }
    const Level fine = sweep->level[-1];
    FOR_ROWS (row, &level.lattice, run) {
        const unsigned char *kinds = fine.kinds + lattice_index(&fine.lattice, 2 * row.x, 2 * row.y, 2 * row.z);
        FOR_CELLS (i, row) {
            unsigned char least = CELL_SOLID;
            UNROLLED_FOR(int k = 0; k < 8; k++) {
                unsigned char kind = kinds[2 * (i - row.at) + (k & 1) + (k >> 1 & 1) * fine.lattice.stride[1] +
                                           (k >> 2) * fine.lattice.stride[2]];
                least = kind < least ? kind : least;
            }
            level.kinds[i] = least;
        }
    }
    return (Tally){0};
}

VECTORISED static Tally pressure_weigh(const Sweep *sweep, TileRun run) {
    const Level level = *sweep->level;
    FOR_ROWS (row, &level.lattice, run)
        FOR_CELLS (i, row) {
            int faces = 0;
            UNROLLED_FOR(int axis = 0; axis < 3; axis++) {
                ptrdiff_t stride = level.lattice.stride[axis];
                faces += (level.kinds[i - stride] != CELL_SOLID) + (level.kinds[i + stride] != CELL_SOLID);
            }
            bool is_fluid = (level.kinds[i] == CELL_FLUID) & (faces > 0);
            level.diagonal[i] = is_fluid ? (float)faces + LEAK : 0;
            level.relaxation[i] = is_fluid ? DAMPING / ((float)faces + LEAK) : 0;
        }
    return (Tally){0};
}

VECTORISED static Tally pressure_first_guess(const Sweep *sweep, TileRun run) {
    const Level level = *sweep->level;
    float *to = sweep->to;
    FOR_ROWS (row, &level.lattice, run)
        FOR_CELLS (i, row) to[i] = level.relaxation[i] * level.wanted[i];
    return (Tally){0};
}

VECTORISED static Tally pressure_relax(const Sweep *sweep, TileRun run) {
    const Level level = *sweep->level;
    const float *from = sweep->from;
    float *to = sweep->to;
    FOR_ROWS (row, &level.lattice, run)
        FOR_CELLS (i, row) to[i] = from[i] + level.relaxation[i] * (level.wanted[i] - outflow(&level, from, i));
    return (Tally){0};
}

// What the guess leaves undone becomes the next level's problem.
VECTORISED static Tally pressure_restrict(const Sweep *sweep, TileRun run) {
    const Level fine = *sweep->level, coarse = sweep->level[1];
    FOR_ROWS (row, &fine.lattice, run)
        FOR_CELLS (i, row) fine.spare[i] = fine.wanted[i] - outflow(&fine, fine.guess, i);
    ptrdiff_t y = fine.lattice.stride[1], z = fine.lattice.stride[2];
    FOR_ROWS (row, &coarse.lattice, run) {
        const float *rest = fine.spare + lattice_index(&fine.lattice, 2 * row.x, 2 * row.y, 2 * row.z);
        FOR_CELLS (i, row) {
            const float *r = rest + 2 * (i - row.at);
            float sum = (r[0] + r[y] + r[z] + r[y + z]) + (r[1] + r[y + 1] + r[z + 1] + r[y + z + 1]);
            coarse.wanted[i] = coarse.diagonal[i] > 0 ? sum / 2 : 0;
        }
    }
    return (Tally){0};
}

VECTORISED static Tally pressure_prolong(const Sweep *sweep, TileRun run) {
    const Level fine = *sweep->level, coarse = sweep->level[1];
    FOR_ROWS (row, &fine.lattice, run) {
        const float *restrict change = coarse.guess + lattice_index(&coarse.lattice, row.x / 2, row.y / 2, row.z / 2);
        const float *restrict diagonal = fine.diagonal + row.at;
        float *restrict guess = fine.guess + row.at;
        for (ptrdiff_t i = 0; i < row.length / 2; i++) {
            float amount = change[i];
            guess[2 * i] += diagonal[2 * i] > 0 ? amount : 0;
            guess[2 * i + 1] += diagonal[2 * i + 1] > 0 ? amount : 0;
        }
    }
    return (Tally){0};
}

static void relax_twice(PressureSolver *solver, const Level *level) {
    run_sweep((Sweep){solver, level, pressure_relax, .from = level->guess, .to = level->spare});
    run_sweep((Sweep){solver, level, pressure_relax, .from = level->spare, .to = level->guess});
}

// Leaves a rough answer to `wanted` in `guess`. It is symmetric, as conjugate gradients need.
static void cycle(PressureSolver *solver, int depth) {
    const Level *level = &solver->levels[depth];
    run_sweep((Sweep){solver, level, pressure_first_guess, .to = level->spare});
    run_sweep((Sweep){solver, level, pressure_relax, .from = level->spare, .to = level->guess});
    if (depth == LEVELS - 1) {
        for (int i = 0; i < solver->coarsest_sweeps; i++) relax_twice(solver, level);
        return;
    }
    run_sweep((Sweep){solver, level, .kernel = pressure_restrict});
    cycle(solver, depth + 1);
    run_sweep((Sweep){solver, level, .kernel = pressure_prolong});
    relax_twice(solver, level);
}

VECTORISED static Tally pressure_mask(const Sweep *sweep, TileRun run) {
    const Level level = *sweep->level;
    float *pressure = sweep->to;
    FOR_ROWS (row, &level.lattice, run)
        FOR_CELLS (i, row) {
            pressure[i] = level.diagonal[i] > 0 ? pressure[i] : 0;
            level.wanted[i] = level.diagonal[i] > 0 ? level.wanted[i] : 0;
        }
    return (Tally){0};
}

VECTORISED static Tally pressure_start(const Sweep *sweep, TileRun run) {
    const Level level = *sweep->level;
    const float *pressure = sweep->from;
    float *direction = sweep->solver->direction;
    uint32_t largest = 0;
    FOR_ROWS (row, &level.lattice, run)
        FOR_CELLS (i, row) {
            level.wanted[i] -= outflow(&level, pressure, i);
            largest = larger_magnitude(largest, level.wanted[i]);
            direction[i] = 0;
        }
    return (Tally){.largest = largest};
}

VECTORISED static Tally pressure_agreement(const Sweep *sweep, TileRun run) {
    return (Tally){.sum = run_dot(&sweep->level->lattice, run, sweep->level->wanted, sweep->level->guess)};
}

VECTORISED static Tally pressure_turn(const Sweep *sweep, TileRun run) {
    const Level level = *sweep->level;
    float *direction = sweep->solver->direction, kept = sweep->factor;
    FOR_ROWS (row, &level.lattice, run)
        FOR_CELLS (i, row) direction[i] = level.guess[i] + kept * direction[i];
    return (Tally){0};
}

VECTORISED static Tally pressure_curvature(const Sweep *sweep, TileRun run) {
    const Level level = *sweep->level;
    const float *direction = sweep->solver->direction;
    FOR_ROWS (row, &level.lattice, run)
        FOR_CELLS (i, row) level.spare[i] = outflow(&level, direction, i);
    return (Tally){.sum = run_dot(&level.lattice, run, direction, level.spare)};
}

VECTORISED static Tally pressure_descend(const Sweep *sweep, TileRun run) {
    const Level level = *sweep->level;
    const float *direction = sweep->solver->direction;
    float *pressure = sweep->to, length = sweep->factor;
    uint32_t largest = 0;
    FOR_ROWS (row, &level.lattice, run)
        FOR_CELLS (i, row) {
            pressure[i] += length * direction[i];
            level.wanted[i] -= length * level.spare[i];
            largest = larger_magnitude(largest, level.wanted[i]);
        }
    return (Tally){.largest = largest};
}

int pressure_solve(PressureSolver *solver, const PressureProblem *problem, Pool *pool) {
    solver->problem = problem;
    solver->pool = pool;
    solver->tiles = 0;
    for (size_t i = 0; i < problem->runs->count; i++) solver->tiles += (size_t)problem->runs->items[i].length;
    array_reserve(&solver->tallies, problem->runs->count);
    Level *top = solver->levels;
    top->wanted = problem->inflow;
    for (int depth = 0; depth < LEVELS; depth++) {
        run_sweep((Sweep){solver, top + depth, .kernel = pressure_classify});
        run_sweep((Sweep){solver, top + depth, .kernel = pressure_weigh});
    }
    run_sweep((Sweep){solver, top, pressure_mask, .to = problem->pressure});
    Tally rest = run_sweep((Sweep){solver, top, pressure_start, .from = problem->pressure});

    int iterations = 0;
    for (double before = INFINITY; float_from_bits(rest.largest) > problem->tolerance && iterations < MOST_ITERATIONS;
         iterations++) {
        cycle(solver, 0);
        double agreement = run_sweep((Sweep){solver, top, .kernel = pressure_agreement}).sum;
        run_sweep((Sweep){solver, top, pressure_turn, .factor = (float)(agreement / before)});
        double curvature = run_sweep((Sweep){solver, top, .kernel = pressure_curvature}).sum;
        if (!(agreement > 0 && curvature > 0)) break;
        float length = (float)(agreement / curvature);
        rest = run_sweep((Sweep){solver, top, pressure_descend, .to = problem->pressure, .factor = length});
        before = agreement;
    }
    return iterations;
}
