// Two externs: one finds the cell, and the other measures its edge from what the first found.
#include "runtime/signal/cells.h"

#include "runtime/signal/wide.h"

// Both take the seed, the jitter and the point, and the second then takes the way to the centre.
enum { SEED, JITTER, POINT };
// The first gives these, and then the way to the centre.
enum { NEAR, SECOND, ID, CENTRE };

typedef struct {
    int dimensions;
    bool measures_edge;
} Task;

static int argument_count(const Task *task) { return POINT + task->dimensions * (task->measures_edge ? 2 : 1); }
static int result_count(const Task *task) { return task->measures_edge ? 1 : CENTRE + 2 * task->dimensions; }

static void run_block(const Task *task, const CellRow *arguments, CellRow *results) {
    int dimensions = task->dimensions;
    size_t point_size = (size_t)dimensions * sizeof(CellRow);
    CellQuery query;
    memcpy(query.seed, arguments[SEED], sizeof(CellRow));
    memcpy(query.jitter, arguments[JITTER], sizeof(CellRow));
    memcpy(query.point, arguments + POINT, point_size);
    if (task->measures_edge) {
        cells_measure_edge(&query, dimensions, arguments + POINT + dimensions, results[0]);
        return;
    }
    CellsFound found;
    cells_find(&query, dimensions, &found);
    memcpy(results[NEAR], found.near, sizeof(CellRow));
    memcpy(results[SECOND], found.second, sizeof(CellRow));
    memcpy(results[ID], found.id, sizeof(CellRow));
    memcpy(results + CENTRE, found.centre, point_size);
    memcpy(results + CENTRE + dimensions, found.toward, point_size);
}

// Spare lanes repeat the last point, so that they open no more boxes.
static void load_row(CellRow row, const float *from, size_t count) {
    if (count >= CELL_LANES)
        memcpy(row, from, sizeof(CellRow));
    else
        for (size_t lane = 0; lane < CELL_LANES; lane++) row[lane] = from[lane < count ? lane : count - 1];
}

static void store_row(float *to, const CellRow row, size_t count) {
    if (count >= CELL_LANES)
        memcpy(to, row, sizeof(CellRow));
    else
        memcpy(to, row, count * sizeof *row);
}

static void run_batch(void *data, size_t count, const float *const *arguments, float *const *results) {
    const Task *task = data;
    CellRow in[MAX_EXTERN_WIDTH], out[MAX_EXTERN_WIDTH];
    for (size_t first = 0; first < count; first += CELL_LANES) {
        for (int i = 0; i < argument_count(task); i++) load_row(in[i], arguments[i] + first, count - first);
        run_block(task, (const CellRow *)in, out);
        for (int i = 0; i < result_count(task); i++) store_row(results[i] + first, out[i], count - first);
    }
}

static void run_plain(void *data, const double *arguments, double *results) {
    const Task *task = data;
    CellRow in[MAX_EXTERN_WIDTH], out[MAX_EXTERN_WIDTH];
    for (int i = 0; i < argument_count(task); i++) load_row(in[i], &(float){(float)arguments[i]}, 1);
    run_block(task, (const CellRow *)in, out);
    for (int i = 0; i < result_count(task); i++) results[i] = out[i][0];
}

static void perform(Graph *graph, const Task *task, const Scalar *arguments, Scalar *results) {
    static const ExternClass class = {.name = "cells", .plain = run_plain, .batch = run_batch};
    uint64_t digest = (uint64_t)task->dimensions * 2 + task->measures_edge;
    s_extern(graph, &(Extern){&class, (void *)task, digest, argument_count(task), result_count(task), 0}, arguments,
             results);
}

SCell s_cells(Graph *graph, const Scalar *point, int dimensions, Scalar seed, Scalar jitter) {
    static const Task finding[MAX_NOISE_DIMENSIONS] = {{1, false}, {2, false}, {3, false}, {4, false}};
    static const Task measuring[MAX_NOISE_DIMENSIONS] = {{1, true}, {2, true}, {3, true}, {4, true}};
    size_t point_size = (size_t)dimensions * sizeof *point;
    Scalar arguments[MAX_EXTERN_WIDTH] = {[SEED] = seed, [JITTER] = jitter}, found[MAX_EXTERN_WIDTH];
    memcpy(arguments + POINT, point, point_size);
    perform(graph, &finding[dimensions - 1], arguments, found);

    SCell cell = {.near = found[NEAR], .second = found[SECOND], .id = found[ID]};
    memcpy(cell.centre, found + CENTRE, point_size);
    memcpy(arguments + POINT + dimensions, found + CENTRE + dimensions, point_size);
    perform(graph, &measuring[dimensions - 1], arguments, &cell.edge);
    return cell;
}
