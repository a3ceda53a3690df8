#include "runtime/stage/baking.h"

#include "lang/base/hash.h"
#include "runtime/render/shaders.h"

#include <stdatomic.h>

typedef struct {
    Baking *baking;
    Shader shader;
    Shaders *shaders; // by thread
    atomic_bool saw_nan;
} Oven;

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
    *baking = (Baking){.asset = {baking_destroy, recipe.formula}, .recipe = recipe};
    assets_add(&studio->assets, digest, &baking->asset);
    return baking;
}

static float coordinate(size_t point, int voxels, double size) {
    return (float)(((double)point / voxels - 0.5) * size);
}

// Evaluates `count` points of a slice, from its point `first` on.
static void bake_batch(Oven *oven, Shaders *shaders, size_t slice, size_t first, size_t count) {
    const Recipe *recipe = &oven->baking->recipe;
    const Grid *grid = &oven->baking->grid;
    size_t row_length = (size_t)grid->voxels[0] + 1, x = first % row_length, y = first / row_length;
    Float3s places;
    for (size_t i = 0; i < padded(count); i++) {
        set3(&places, i,
             (Float3){coordinate(x, grid->voxels[0], recipe->size.x), coordinate(y, grid->voxels[1], recipe->size.y),
                      coordinate(slice, grid->voxels[2], recipe->size.z)});
        if (++x == row_length) x = 0, y++;
    }
    TapeBatch batch = {.count = count, .inputs[INPUT_POS] = COLUMNS(places), .params = oven->shader.params};
    shaders_run(shaders, oven->shader.tape, &batch);

    size_t width = (size_t)grid->width;
    float *values = grid_row(grid, 0, (int)slice) + first * width, held[BATCH];
    for (size_t component = 0; component < width; component++) {
        if (shaders_take(shaders, (int)component, count, recipe->most, held) < count) oven->saw_nan = true;
        for (size_t i = 0; i < count; i++) values[i * width + component] = held[i];
    }
}

static void bake_slice(void *context, size_t slice, int thread) {
    Oven *oven = context;
    const int *voxels = oven->baking->grid.voxels;
    size_t points = ((size_t)voxels[0] + 1) * ((size_t)voxels[1] + 1);
    for (size_t first = 0; first < points; first += BATCH)
        bake_batch(oven, &oven->shaders[thread], slice, first, points - first < BATCH ? points - first : BATCH);
}

static void bake_slices(Baking *baking, Shader shader, Pool *pool) {
    Oven oven = {.baking = baking, .shader = shader, .shaders = mem_aligned((size_t)pool_size(pool), sizeof(Shaders))};
    for (int i = 0; i < pool_size(pool); i++) oven.shaders[i].scratch = tape_scratch_create();
    pool_run(pool, (size_t)baking->grid.voxels[2] + 1, bake_slice, &oven);
    for (int i = 0; i < pool_size(pool); i++) tape_scratch_destroy(oven.shaders[i].scratch);
    free(oven.shaders);
    baking->saw_nan = oven.saw_nan;
}

void baking_finish(Baking *baking, const Pass *pass) {
    if (baking->grid.values) return;
    const Recipe *recipe = &baking->recipe;
    Graph *graph = pass->vm->graph;
    int width = value_type(recipe->formula) == TYPE_VEC3 ? 3 : 1;
    Scalar outputs[3];
    value_spread(pass->vm, recipe->formula, width, outputs);
    Formula formula = formula_create(pass->studio->tapes, graph, outputs, (size_t)width);
    float *params = mem_alloc(formula.param_count + 1, sizeof *params);
    formula_params(&formula, graph, recipe->time, params);

    baking->grid = grid_create(recipe->voxels, width);
    bake_slices(baking, (Shader){formula.tape, params}, pass->studio->pool);
    grid_measure(&baking->grid, pass->studio->pool);
    free(params);
    formula_destroy(pass->studio->tapes, graph, &formula);
}
