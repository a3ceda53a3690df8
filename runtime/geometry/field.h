// Runs a shader over many points, on all cores. The results are the same at any thread count.
#pragma once

#include "runtime/math/vec.h"
#include "runtime/signal/tape.h"
#include "runtime/system/pool.h"

enum { FIELD_MOST_OUTPUTS = 12 };

// The inputs of one batch: a row for each component.
typedef struct {
    float rows[INPUT_COUNT][MAX_INPUT_WIDTH][TAPE_BATCH];
} FieldBatch;

// Writes the inputs of the `count` points from `first` on, to the start of the rows. Called on any thread.
typedef void FieldFill(const void *context, size_t first, size_t count, FieldBatch *batch);

// Where the inputs come from. Any of the pointers may be NULL, and an input that nothing gives reads as zero.
typedef struct {
    size_t count;
    const Float3 *positions; // @pos
    const Float3 *normals;   // @normal
    const Float2 *uvs;       // @uv
    FieldFill *fill;
    const void *context; // for `fill`
} FieldPoints;

static inline void field_set(FieldBatch *batch, int input, size_t lane, Float3 value) {
    batch->rows[input][0][lane] = value.x;
    batch->rows[input][1][lane] = value.y;
    batch->rows[input][2][lane] = value.z;
}

// Writes the shader's `width` outputs side by side for each point. Returns the first point that has NaN or infinity
// among them, or the count of points. May be called from inside a task of the pool, and then stays on that thread.
size_t field_run(Pool *pool, Shader shader, const FieldPoints *points, int width, float *results);

// The same for a shader of three outputs.
static inline size_t field_run3(Pool *pool, Shader shader, const FieldPoints *points, Float3 *results) {
    return field_run(pool, shader, points, 3, (float *)results);
}
