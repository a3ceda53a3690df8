// Which tiles are active, and what the source, the wind and the obstacles put in their cells.
#include "lang/base/hash.h"
#include "runtime/geometry/field.h"
#include "runtime/physics/smoke_state.h"

enum { STEPS_A_SECOND = 60, FIELD_COUNT = 16, TILE_CELLS = LATTICE_TILE * LATTICE_TILE * LATTICE_TILE };

static const double EARTH_GRAVITY = 9.81;
static const float FAINTEST = 1e-4f; // share of the highest density yet that keeps a tile active
static const float DENSEST = 1e12f;

SmokeBox smoke_box(Vec3 size, int resolution) {
    const double sides[3] = {size.x, size.y, size.z};
    SmokeBox box = {.cell = fmax(size.x, fmax(size.y, size.z)) / (resolution - 1)};
    for (int axis = 0; axis < 3; axis++) box.cells[axis] = 1 + (int)fmax(round(sides[axis] / box.cell), 2);
    return box;
}

Vec3 smoke_box_size(const SmokeBox *box) {
    return vec3_scale((Vec3){box->cells[0] - 1, box->cells[1] - 1, box->cells[2] - 1}, box->cell);
}

size_t smoke_box_count(const SmokeBox *box) { return (size_t)box->cells[0] * box->cells[1] * box->cells[2]; }

size_t smoke_stride(double rate) { return (size_t)fmax(round(rate / STEPS_A_SECOND), 1); }

static float **field_of(Smoke *smoke, int index) {
    float **const triples[] = {smoke->velocity, smoke->wind, smoke->solid_velocity, smoke->flow};
    float **const singles[] = {&smoke->density, &smoke->pressure, &smoke->spare[0], &smoke->spare[1]};
    return index < 12 ? triples[index / 3] + index % 3 : singles[index - 12];
}

Smoke *smoke_create(SmokeBox box) {
    Smoke *smoke = mem_zeroed(1, sizeof *smoke);
    smoke->box = box;
    smoke->tile_count = 1;
    for (int axis = 0; axis < 3; axis++) {
        smoke->tile_counts[axis] = (box.cells[axis] + LATTICE_TILE - 1) / LATTICE_TILE;
        smoke->tile_count *= (size_t)smoke->tile_counts[axis];
    }
    smoke->lattice = lattice_of(smoke->tile_counts, LATTICE_TILE);
    smoke->tiles = mem_zeroed(smoke->tile_count, sizeof *smoke->tiles);
    for (int i = 0; i < FIELD_COUNT; i++) *field_of(smoke, i) = mem_zeroed(smoke->lattice.count, sizeof(float));
    smoke->is_solid = mem_zeroed(smoke->lattice.count, 1);
    smoke->kinds = mem_zeroed(smoke->lattice.count, 1);
    smoke->solver = pressure_create(smoke->tile_counts);
    return smoke;
}

void smoke_destroy(Smoke *smoke) {
    if (!smoke) return;
    for (int i = 0; i < FIELD_COUNT; i++) free(*field_of(smoke, i));
    free(smoke->tiles);
    free(smoke->is_solid);
    free(smoke->kinds);
    free(smoke->source);
    array_free(&smoke->runs);
    pressure_destroy(smoke->solver);
    free(smoke);
}

typedef struct {
    Smoke *smoke;
    const SmokeSettings *settings;
    const Surroundings *surroundings;
    Affine outward;   // from a cell's indexes to the simulation's space
    Affine inward;    // from metres a second there to cells a step
    uint64_t scenery; // a digest of the obstacles if all are still, or 0
    float *results;   // one for each run
} Step;

static Affine cells_to_box(const SmokeBox *box) {
    return (Affine){{box->cell, 0, 0}, {0, box->cell, 0}, {0, 0, box->cell}, vec3_scale(smoke_box_size(box), -0.5)};
}

static void fill_box_places(const void *context, size_t first, size_t count, FieldBatch *batch) {
    const SmokeBox *box = context;
    Vec3 corner = cells_to_box(box).origin;
    for (size_t lane = 0; lane < count;) {
        size_t row = (first + lane) / box->cells[0], slice = row / box->cells[1];
        float y = (float)(corner.y + (double)(row % box->cells[1]) * box->cell);
        float z = (float)(corner.z + (double)slice * box->cell);
        for (int x = (int)((first + lane) % box->cells[0]); x < box->cells[0] && lane < count; x++)
            field_set(batch, INPUT_POS, lane++, (Float3){(float)(corner.x + x * box->cell), y, z});
    }
}

// How many cells at the start of a row are in the box.
static int length_in_box(const SmokeBox *box, CellRow row) {
    if (row.y >= box->cells[1] || row.z >= box->cells[2]) return 0;
    return row.x + row.length <= box->cells[0] ? row.length : box->cells[0] - row.x;
}

static void find_source_tiles(void *context, size_t first, size_t end) {
    const Smoke *smoke = context;
    for (size_t tile = first; tile < end; tile++) {
        bool has_source = false;
        FOR_ROWS (row, &smoke->lattice, smoke_tile_run(smoke->tile_counts, tile)) {
            size_t start = smoke_box_index(&smoke->box, row.x, row.y, row.z);
            for (int i = length_in_box(&smoke->box, row); i-- > 0;) has_source |= smoke->source[start + i] > 0;
        }
        smoke->tiles[tile].has_source = has_source;
    }
}

static bool evaluate_source(Smoke *smoke, const SmokeSettings *settings, Pool *pool) {
    if (smoke->source && !settings->source_changes) return true;
    FieldPoints places = {smoke_box_count(&smoke->box), .fill = fill_box_places, .context = &smoke->box};
    if (!smoke->source) smoke->source = mem_alloc(places.count, sizeof(float));
    if (field_run(pool, settings->source, &places, 1, smoke->source) < places.count) return false;
    pool_run_ranges(pool, smoke->tile_count, find_source_tiles, smoke);
    return true;
}

static void clear_tile(Smoke *smoke, size_t tile) {
    TileRun run = smoke_tile_run(smoke->tile_counts, tile);
    FOR_ROWS (row, &smoke->lattice, run) {
        for (int i = 0; i < FIELD_COUNT; i++) memset(*field_of(smoke, i) + row.at, 0, LATTICE_TILE * sizeof(float));
        memset(smoke->kinds + row.at, CELL_OPEN, LATTICE_TILE);
    }
    pressure_forget(smoke->solver, run);
    smoke->tiles[tile].scenery = 0;
}

// For each tile, whether it is within `reach` tiles of smoke or of the source.
static bool *wanted_tiles(const Smoke *smoke, int reach) {
    bool *wanted = mem_alloc(smoke->tile_count, sizeof *wanted);
    for (size_t i = 0; i < smoke->tile_count; i++) wanted[i] = smoke->tiles[i].has_smoke || smoke->tiles[i].has_source;
    size_t stride = 1;
    for (int axis = 0; axis < 3; stride *= (size_t)smoke->tile_counts[axis++]) {
        bool *grown = mem_zeroed(smoke->tile_count, sizeof *grown);
        int count = smoke->tile_counts[axis];
        for (size_t i = 0; i < smoke->tile_count; i++) {
            int at = (int)(i / stride % count);
            for (int other = at > reach ? at - reach : 0; wanted[i] && other <= at + reach && other < count; other++)
                grown[i - at * stride + other * stride] = true;
        }
        free(wanted);
        wanted = grown;
    }
    return wanted;
}

static void choose_tiles(Smoke *smoke) {
    // The smoke must not reach the edge of the active tiles within the step, even if it gains a little speed.
    bool *wanted = wanted_tiles(smoke, 1 + (int)(smoke->memory.speed + 2) / LATTICE_TILE);
    smoke->runs.count = 0;
    for (size_t i = 0; i < smoke->tile_count; i++) {
        if (smoke->tiles[i].is_active && !wanted[i]) clear_tile(smoke, i);
        smoke->tiles[i].is_active = wanted[i];
        if (!wanted[i]) continue;
        TileRun run = smoke_tile_run(smoke->tile_counts, i);
        if (run.x > 0 && wanted[i - 1])
            array_last(&smoke->runs).length++;
        else
            array_push(&smoke->runs, run);
    }
    free(wanted);
}

static void set_vector(float *const fields[3], ptrdiff_t at, Vec3 value) {
    fields[0][at] = (float)value.x, fields[1][at] = (float)value.y, fields[2][at] = (float)value.z;
}

// A cell is solid if its centre is within half a cell of an obstacle, so that the thinnest sheet is airtight.
static void find_solids(const Step *step, TileRun tile) {
    const Smoke *smoke = step->smoke;
    const Obstacles *obstacles = step->surroundings->obstacles;
    double reach = 0.501 * affine_stretch(&step->outward);
    Bounds box = BOUNDS_EMPTY;
    for (int corner = 0; corner < 8; corner++) {
        Vec3 tiles = {tile.x + (corner & 1), tile.y + (corner >> 1 & 1), tile.z + (corner >> 2)};
        bounds_include(&box, affine_point(&step->outward, vec3_scale(tiles, LATTICE_TILE)));
    }
    box = (Bounds){vec3_sub(box.min, (Vec3){reach, reach, reach}), vec3_add(box.max, (Vec3){reach, reach, reach})};
    bool is_near = obstacles && obstacles_near(obstacles, &box);
    FOR_ROWS (row, &smoke->lattice, tile) {
        memset(smoke->is_solid + row.at, 0, LATTICE_TILE);
        for (int axis = 0; axis < 3; axis++)
            memset(smoke->solid_velocity[axis] + row.at, 0, LATTICE_TILE * sizeof(float));
        for (int i = 0; is_near && i < length_in_box(&smoke->box, row); i++) {
            Vec3 point = affine_point(&step->outward, (Vec3){row.x + i, row.y, row.z});
            Touch touch;
            if (!obstacles_nearest(obstacles, point, reach, &touch, 1) &&
                !obstacles_contain(obstacles, point, &touch.velocity))
                continue;
            smoke->is_solid[row.at + i] = true;
            set_vector(smoke->solid_velocity, row.at + i, affine_vector(&step->inward, touch.velocity));
        }
    }
}

// The cells on the box's faces are open. So is the last layer before an idle tile, which would hold its upper faces.
static void classify_tile(const Smoke *smoke, TileRun tile) {
    const int at[3] = {tile.x, tile.y, tile.z};
    int ends[3];
    for (int axis = 0; axis < 3; axis++) {
        ends[axis] = smoke->box.cells[axis] - 1;
        if (at[axis] + 1 < smoke->tile_counts[axis] &&
            !smoke_tile(smoke, tile.x + (axis == 0), tile.y + (axis == 1), tile.z + (axis == 2))->is_active)
            ends[axis] = (at[axis] + 1) * LATTICE_TILE - 1;
    }
    FOR_ROWS (row, &smoke->lattice, tile) {
        bool is_inner = row.y > 0 && row.y < ends[1] && row.z > 0 && row.z < ends[2];
        unsigned char kinds[LATTICE_TILE];
        for (int i = 0; i < LATTICE_TILE; i++)
            kinds[i] = smoke->is_solid[row.at + i] ? CELL_SOLID : is_inner & (row.x + i > 0) & (row.x + i < ends[0]);
        memcpy(smoke->kinds + row.at, kinds, sizeof kinds);
    }
}

static bool find_wind(const Step *step, TileRun run) {
    const Smoke *smoke = step->smoke;
    const Surroundings *surroundings = step->surroundings;
    if (!surroundings->wind_shader.tape) {
        Float3 wind = to_float3(affine_vector(&step->inward, surroundings->wind));
        const float parts[3] = {wind.x, wind.y, wind.z};
        for (int axis = 0; axis < 3; axis++) {
            float *values = smoke->wind[axis], part = parts[axis];
            FOR_ROWS (row, &smoke->lattice, run)
                FOR_CELLS (i, row) values[i] = part;
        }
        return vec3_is_finite(surroundings->wind);
    }
    size_t count = (size_t)run.length * TILE_CELLS, next = 0;
    Float3 *places = mem_alloc(2 * count, sizeof *places), *winds = places + count;
    FOR_ROWS (row, &smoke->lattice, run)
        for (int i = 0; i < row.length; i++) {
            const int *cells = smoke->box.cells;
            Vec3 cell = vec3_min((Vec3){row.x + i, row.y, row.z}, (Vec3){cells[0] - 1, cells[1] - 1, cells[2] - 1});
            places[next++] = to_float3(affine_point(&step->outward, cell));
        }
    FieldPoints points = {count, .positions = places};
    bool is_finite = field_run3(surroundings->pool, surroundings->wind_shader, &points, winds) == count;
    FOR_ROWS (row, &smoke->lattice, run)
        for (int i = 0; i < row.length; i++)
            set_vector(smoke->wind, row.at + i, affine_vector(&step->inward, to_vec3(*winds++)));
    free(places);
    return is_finite;
}

static void add_source(const Step *step, TileRun tile) {
    const Smoke *smoke = step->smoke;
    float seconds = (float)step->surroundings->seconds;
    FOR_ROWS (row, &smoke->lattice, tile) {
        size_t start = smoke_box_index(&smoke->box, row.x, row.y, row.z);
        for (int i = length_in_box(&smoke->box, row); i-- > 0;) {
            float rate = smoke->source[start + i], *density = &smoke->density[row.at + i];
            if (rate > 0 && smoke->kinds[row.at + i] == CELL_FLUID)
                *density = fminf(*density + rate * seconds, DENSEST);
        }
    }
}

// Its result is whether the wind is finite.
static void prepare_run(void *context, size_t index, int thread) {
    (void)thread;
    const Step *step = context;
    TileRun run = step->smoke->runs.items[index];
    for (TileRun one = {run.x, run.y, run.z, 1}; one.x < run.x + run.length; one.x++) {
        SmokeTile *tile = smoke_tile(step->smoke, one.x, one.y, one.z);
        if (!step->scenery || tile->scenery != step->scenery) find_solids(step, one);
        tile->scenery = step->scenery;
        classify_tile(step->smoke, one);
        if (tile->has_source) add_source(step, one);
    }
    step->results[index] = find_wind(step, run);
}

// Fades the smoke, and drops what has left the fluid. Its result is the highest density.
VECTORISED static void smoke_finish_run(void *context, size_t index, int thread) {
    (void)thread;
    const Step *step = context;
    const Smoke smoke = *step->smoke;
    TileRun run = smoke.runs.items[index];
    float kept = lane_exp((float)(-step->settings->fade * step->surroundings->seconds));
    step->results[index] = 0;
    FOR_ROWS (row, &smoke.lattice, run)
        FOR_CELLS (i, row) smoke.density[i] *= smoke.kinds[i] == CELL_FLUID ? kept : 0;
    for (TileRun one = {run.x, run.y, run.z, 1}; one.x < run.x + run.length; one.x++) {
        uint32_t densest = 0;
        FOR_ROWS (row, &smoke.lattice, one)
            FOR_CELLS (i, row) densest = larger_magnitude(densest, smoke.density[i]);
        smoke_tile(&smoke, one.x, one.y, one.z)->has_smoke = float_from_bits(densest) > FAINTEST * smoke.memory.densest;
        step->results[index] = fmaxf(step->results[index], float_from_bits(densest));
    }
}

static uint64_t scenery_of(const Affine *place, const Obstacles *obstacles) {
    size_t count = 0;
    const Obstacle *list = obstacles ? obstacles_list(obstacles, &count) : NULL;
    uint64_t digest = hash_bytes(count, place, sizeof *place);
    for (size_t i = 0; i < count; i++) {
        if (!list[i].is_still) return 0;
        digest = hash_bytes(digest, &list[i].identity, sizeof list[i].identity);
    }
    return digest;
}

static SmokeFault run_step(Step *step) {
    Smoke *smoke = step->smoke;
    const Surroundings *surroundings = step->surroundings;
    pool_run(surroundings->pool, smoke->runs.count, prepare_run, step);
    for (size_t i = 0; i < smoke->runs.count; i++)
        if (step->results[i] == 0) return SMOKE_BAD_WIND;
    Vec3 lift = vec3_scale(affine_vector(&step->inward, surroundings->gravity),
                           -step->settings->buoyancy / EARTH_GRAVITY * surroundings->seconds);
    if (!smoke_flow(smoke, lift, (float)(step->settings->vorticity * surroundings->seconds), surroundings->pool))
        return SMOKE_TOO_FAST;
    pool_run(surroundings->pool, smoke->runs.count, smoke_finish_run, step);
    for (size_t i = 0; i < smoke->runs.count; i++)
        smoke->memory.densest = fmaxf(smoke->memory.densest, step->results[i]);
    return SMOKE_FINE;
}

SmokeFault smoke_step(Smoke *smoke, const SmokeSettings *settings, const Surroundings *surroundings) {
    if (!evaluate_source(smoke, settings, surroundings->pool)) return SMOKE_BAD_SOURCE;
    Affine cells = cells_to_box(&smoke->box);
    Step step = {smoke, settings, surroundings, .outward = affine_mul(&settings->place, &cells)};
    step.inward = affine_inverse(&step.outward);
    step.inward = affine_scaled(&step.inward, vec3_scale((Vec3){1, 1, 1}, surroundings->seconds));
    step.scenery = scenery_of(&settings->place, surroundings->obstacles);
    choose_tiles(smoke);
    if (!smoke->runs.count) return SMOKE_FINE;
    step.results = mem_alloc(smoke->runs.count, sizeof *step.results);
    SmokeFault fault = run_step(&step);
    free(step.results);
    return fault;
}

SmokeSurvey smoke_survey(const Smoke *smoke) {
    SmokeSurvey survey = {.tiles = smoke->tile_count, .iterations = smoke->iterations};
    for (size_t run = 0; run < smoke->runs.count; run++) {
        survey.active_tiles += (size_t)smoke->runs.items[run].length;
        FOR_ROWS (row, &smoke->lattice, smoke->runs.items[run])
            for (ptrdiff_t i = row.at; i < row.at + row.length; i++) {
                if (smoke->kinds[i] != CELL_FLUID) continue;
                double outflow = 0;
                for (int axis = 0; axis < 3; axis++)
                    outflow += smoke->flow[axis][i + smoke->lattice.stride[axis]] - smoke->flow[axis][i];
                survey.divergence = fmax(survey.divergence, fabs(outflow));
                survey.mass += smoke->density[i];
            }
    }
    survey.mass *= pow(smoke->box.cell, 3);
    return survey;
}
