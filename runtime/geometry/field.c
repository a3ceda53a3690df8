#include "runtime/geometry/field.h"

#include "lang/base/aligned.h"
#include "lang/base/memory.h"

#include <assert.h>
#include <float.h>

enum { POINTS_PER_TASK = 8 * TAPE_BATCH };

// What one thread works with.
typedef struct {
    FieldBatch inputs;
    float outputs[FIELD_MOST_OUTPUTS][TAPE_BATCH];
    TapeScratch *scratch;
    size_t first_fault;
} Bench;

typedef struct {
    Shader shader;
    const FieldPoints *points;
    size_t width;
    float *results;
    Bench **benches; // by thread; NULL until the thread has a task
} Run;

static void gather(const Run *run, size_t first, size_t count, FieldBatch *batch) {
    const FieldPoints *points = run->points;
    Inputs wanted = tape_inputs(run->shader.tape);
    if (points->positions && (wanted & READS(POS)))
        for (size_t i = 0; i < count; i++) field_set(batch, INPUT_POS, i, points->positions[first + i]);
    if (points->normals && (wanted & READS(NORMAL)))
        for (size_t i = 0; i < count; i++) field_set(batch, INPUT_NORMAL, i, points->normals[first + i]);
    if (points->uvs && (wanted & READS(UV)))
        for (size_t i = 0; i < count; i++)
            field_set(batch, INPUT_UV, i, (Float3){points->uvs[first + i].x, points->uvs[first + i].y, 0});
    if (points->fill) points->fill(points->context, first, count, batch);
}

static void scatter(const Run *run, size_t first, size_t count, Bench *bench) {
    float *results = run->results + first * run->width;
    int faults = 0;
    for (size_t component = 0; component < run->width; component++) {
        const float *row = bench->outputs[component];
        for (size_t i = 0; i < count; i++) results[i * run->width + component] = row[i];
        for (size_t i = 0; i < count; i++) faults += !(fabsf(row[i]) <= FLT_MAX);
    }
    if (!faults || first > bench->first_fault) return;
    size_t index = 0;
    while (isfinite(results[index])) index++;
    bench->first_fault = first + index / run->width;
}

static Bench *bench_of(const Run *run, int thread) {
    if (run->benches[thread]) return run->benches[thread];
    Bench *bench = run->benches[thread] = aligned_zeroed(1, sizeof *bench);
    bench->scratch = tape_scratch_create();
    bench->first_fault = run->points->count;
    return bench;
}

static void run_task(void *context, size_t task, int thread) {
    const Run *run = context;
    Bench *bench = bench_of(run, thread);
    TapeBatch batch = {.params = run->shader.params};
    for (int input = 0; input < INPUT_COUNT; input++)
        for (int i = 0; i < MAX_INPUT_WIDTH; i++) batch.inputs[input][i] = bench->inputs.rows[input][i];
    float *outputs[FIELD_MOST_OUTPUTS];
    for (int i = 0; i < FIELD_MOST_OUTPUTS; i++) outputs[i] = bench->outputs[i];

    size_t end = (task + 1) * POINTS_PER_TASK < run->points->count ? (task + 1) * POINTS_PER_TASK : run->points->count;
    for (size_t first = task * POINTS_PER_TASK; first < end; first += TAPE_BATCH) {
        batch.count = end - first < TAPE_BATCH ? end - first : TAPE_BATCH;
        gather(run, first, batch.count, &bench->inputs);
        tape_run(run->shader.tape, bench->scratch, &batch, outputs);
        scatter(run, first, batch.count, bench);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): written through Run
size_t field_run(Pool *pool, Shader shader, const FieldPoints *points, int width, float *results) {
    assert(width > 0 && width <= FIELD_MOST_OUTPUTS);
    Run run = {shader, points, (size_t)width, results, mem_zeroed((size_t)pool_size(pool), sizeof(Bench *))};
    pool_run(pool, (points->count + POINTS_PER_TASK - 1) / POINTS_PER_TASK, run_task, &run);
    size_t first_fault = points->count;
    for (int thread = 0; thread < pool_size(pool); thread++) {
        Bench *bench = run.benches[thread];
        if (!bench) continue;
        if (bench->first_fault < first_fault) first_fault = bench->first_fault;
        tape_scratch_destroy(bench->scratch);
        aligned_free(bench);
    }
    free(run.benches);
    return first_fault;
}
