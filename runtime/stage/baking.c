#include "runtime/stage/baking.h"

#include "lang/base/hash.h"
#include "runtime/geometry/field.h"
#include "runtime/stage/timed_shader.h"

#include <float.h>

static void baking_destroy(Vm *vm, Asset *asset) {
    (void)vm;
    grid_free(&((Baking *)asset)->grid);
}

Baking *baking_of(Studio *studio, Recipe recipe) {
    if (!(value_inputs(recipe.formula) & READS(TIME))) recipe.time = 0;
    const double numbers[] = {recipe.time, recipe.size.x, recipe.size.y, recipe.size.z, recipe.most};
    uint64_t digest = hash_bytes(hash_pointer(KIND_Volume, recipe.formula.object), numbers, sizeof numbers);
    digest = hash_bytes(digest, recipe.voxels, sizeof recipe.voxels);
    Baking *baking = assets_find(&studio->assets, digest);
    if (baking) return baking;
    baking = mem_alloc(1, sizeof *baking);
    *baking = (Baking){.asset = {.destroy = baking_destroy, .source = recipe.formula}, .recipe = recipe};
    assets_add(&studio->assets, digest, &baking->asset);
    return baking;
}

static float coordinate(size_t point, int voxels, double size) {
    return (float)(((double)point / voxels - 0.5) * size);
}

static void fill_places(const void *context, size_t first, size_t count, FieldBatch *batch) {
    const Recipe *recipe = context;
    const int *voxels = recipe->voxels;
    size_t row_length = (size_t)voxels[0] + 1, rows = (size_t)voxels[1] + 1;
    for (size_t lane = 0; lane < count;) {
        size_t row = (first + lane) / row_length;
        float y = coordinate(row % rows, voxels[1], recipe->size.y),
              z = coordinate(row / rows, voxels[2], recipe->size.z);
        for (size_t x = (first + lane) % row_length; x < row_length && lane < count; x++)
            field_set(batch, INPUT_POS, lane++, (Float3){coordinate(x, voxels[0], recipe->size.x), y, z});
    }
}

static size_t slice_points(const Grid *grid) { return ((size_t)grid->voxels[0] + 1) * ((size_t)grid->voxels[1] + 1); }

static void hold_slice(void *context, size_t slice, int thread) {
    (void)thread;
    const Baking *baking = context;
    float *values = grid_row(&baking->grid, 0, (int)slice), most = baking->recipe.most;
    size_t count = slice_points(&baking->grid) * (size_t)baking->grid.width;
    for (size_t i = 0; i < count; i++) {
        float value = values[i] > 0 && values[i] <= FLT_MAX ? values[i] : 0;
        values[i] = value < most ? value : most;
    }
}

void baking_finish(Baking *baking, const Pass *pass) {
    if (baking->grid.values) return;
    const Recipe *recipe = &baking->recipe;
    Pool *pool = pass->studio->pool;
    int width = value_type(recipe->formula) == TYPE_VEC3 ? 3 : 1;
    baking->grid = grid_create(recipe->voxels, width);
    size_t slices = (size_t)recipe->voxels[2] + 1;
    FieldPoints places = {slices * slice_points(&baking->grid), .fill = fill_places, .context = recipe};

    TimedShader timed = timed_shader_create(pass, recipe->formula, width, recipe->time);
    baking->saw_nan = field_run(pool, timed.shader, &places, width, baking->grid.values) < places.count;
    timed_shader_destroy(pass, &timed);
    pool_run(pool, slices, hold_slice, baking);
    grid_measure(&baking->grid, pool);
}
