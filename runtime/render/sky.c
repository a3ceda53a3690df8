#include "runtime/render/sky.h"

#include "lang/base/hash.h"
#include "lang/base/memory.h"
#include "runtime/render/sampler.h"

enum {
    SIDE = BATCH, // cells, each about 0.8 degrees across and measured at four points
    ROW_LENGTH = SIDE + 1,
};

// A sky is sampled if its mean square exceeds the square of its mean by this factor. A black ground makes that 2.
#define SAMPLED_CONTRAST 3
// A cell weighs at least this share of its neighbours, in case a bright patch reaches into it between its points.
#define SPILL 0.125f

// The point of the octahedron |x| + |y| + |z| = 1 at a place in the table, measured in cells. The zenith is its centre.
LANE_FUNCTION Float3 octahedron_point(float column, float row) {
    float x = column * (2.0f / SIDE) - 1, z = row * (2.0f / SIDE) - 1, y = 1 - fabsf(x) - fabsf(z);
    float fold = greater(-y, 0);
    return (Float3){x - copysignf(fold, x), y, z - copysignf(fold, z)};
}

// How many cells a steradian covers about a unit direction.
LANE_FUNCTION float cells_per_steradian(Float3 direction) {
    float norm = taxicab_length(direction);
    return (SIDE * SIDE / 4.0f) / (norm * norm * norm);
}

VECTORISED static void fill_with(Float3s *out, size_t count, Float3 value) { FOR_LANES(i, count) set3(out, i, value); }

void sky_radiance(const Sky *sky, Shaders *shaders, const Float3s *directions, size_t count, Float3s *out) {
    if (!sky->shader.tape) {
        fill_with(out, count, sky->color);
        return;
    }
    TapeBatch batch = {.count = count, .inputs = {[INPUT_DIR] = COLUMNS(*directions)}, .params = sky->shader.params};
    shaders_run(shaders, sky->shader.tape, &batch);
    float *channels[] = COLUMNS(*out);
    for (int i = 0; i < 3; i++)
        if (shaders_take(shaders, i, count, BRIGHTEST, channels[i]) < count)
            shaders->nan_span = first_span(shaders->nan_span, &sky->span);
}

typedef struct {
    const Sky *sky;
    Shaders *shaders;
    Floats brightness[SIDE], solid_angle[SIDE];
} Survey;

VECTORISED static void aim_along_row(float offset, float row, Float3s *directions) {
    FOR_LANES(i, SIDE) set3(directions, i, float3_normalize(octahedron_point((float)(int)i + offset, row)));
}

VECTORISED static void add_quarter(const Float3s *directions, const Float3s *radiance, Floats *brightness,
                                   Floats *solid_angle) {
    FOR_LANES(i, SIDE) {
        brightness->at[i] += average(get3(radiance, i)) / 4;
        solid_angle->at[i] += 0.25f / cells_per_steradian(get3(directions, i));
    }
}

static void survey_row(void *context, size_t row, int thread) {
    static const Float2 rotated_grid[] = {{0.125f, 0.375f}, {0.375f, 0.875f}, {0.625f, 0.125f}, {0.875f, 0.625f}};
    Survey *survey = context;
    Float3s directions, radiance;
    for (size_t i = 0; i < COUNT_OF(rotated_grid); i++) {
        aim_along_row(rotated_grid[i].x, (float)row + rotated_grid[i].y, &directions);
        sky_radiance(survey->sky, &survey->shaders[thread], &directions, SIDE, &radiance);
        add_quarter(&directions, &radiance, &survey->brightness[row], &survey->solid_angle[row]);
    }
}

// Whether the sky has contrast enough to be sampled.
static bool measure_contrast(const Survey *survey, float *mean) {
    double sum = 0, squares = 0;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++) {
            double brightness = survey->brightness[row].at[column];
            double share = survey->solid_angle[row].at[column] / (4 * PI);
            sum += brightness * share;
            squares += brightness * brightness * share;
        }
    *mean = (float)sum;
    return squares > SAMPLED_CONTRAST * sum * sum;
}

static float cell_weight(const Survey *survey, int row, int column, float mean) {
    float around = 0;
    for (int y = row > 0 ? row - 1 : 0; y <= row + 1 && y < SIDE; y++)
        for (int x = column > 0 ? column - 1 : 0; x <= column + 1 && x < SIDE; x++)
            around = greater(around, survey->brightness[y].at[x]);
    float brightness = greater(survey->brightness[row].at[column], SPILL * around);
    return greater(brightness - mean, 0) * survey->solid_angle[row].at[column];
}

// Turns SIDE weights into running shares, and returns their sum.
static float accumulate(float *values) {
    double total = 0, running = 0;
    for (int i = 0; i < SIDE; i++) total += values[i];
    for (int i = 0; i < SIDE; i++) {
        double weight = values[i];
        values[i] = total > 0 ? (float)(running / total) : 0;
        running += weight;
    }
    values[SIDE] = 1;
    return (float)total;
}

static void tabulate(SkyTable *table, const Survey *survey, float mean) {
    table->cells = mem_alloc((size_t)SIDE * ROW_LENGTH, sizeof(float));
    table->rows = mem_alloc(ROW_LENGTH, sizeof(float));
    for (int row = 0; row < SIDE; row++) {
        float *cells = &table->cells[(size_t)row * ROW_LENGTH];
        for (int column = 0; column < SIDE; column++) cells[column] = cell_weight(survey, row, column, mean);
        table->rows[row] = accumulate(cells);
    }
    table->sampled = accumulate(table->rows) > 0;
}

void sky_table_prepare(SkyTable *table, const Sky *sky, Pool *pool, Shaders *shaders) {
    const Shader *shader = &sky->shader;
    uint64_t digest =
        shader->tape ? hash_bytes(tape_digest(shader->tape), shader->params, sky->param_count * sizeof(float)) : 0;
    if (digest == table->digest) return;
    sky_table_free(table);
    table->digest = digest;
    if (!shader->tape) return;

    Survey *survey = mem_aligned(1, sizeof *survey);
    survey->sky = sky;
    survey->shaders = shaders;
    pool_run(pool, SIDE, survey_row, survey);
    float mean;
    if (measure_contrast(survey, &mean)) tabulate(table, survey, mean);
    free(survey);
}

void sky_table_free(SkyTable *table) {
    free(table->cells);
    free(table->rows);
    *table = (SkyTable){0};
}

// Chooses one of SIDE intervals by its width. Multiplies `chance` by that, and leaves in `u` the place within it.
static int pick(const float *shares, float *u, float *chance) {
    int index = 0;
    for (int step = SIDE / 2; step > 0; step /= 2) index += shares[index + step] <= *u ? step : 0;
    float width = shares[index + 1] - shares[index];
    *u = lesser((*u - shares[index]) / width, BELOW_ONE);
    *chance *= width;
    return index;
}

// On entry the densities are the chances of the cells.
VECTORISED static void aim_at_places(const Float2s *places, size_t count, LightSamples *out) {
    FOR_LANES(i, count) {
        Float3 direction = float3_normalize(octahedron_point(places->x.at[i], places->y.at[i]));
        set3(&out->direction, i, direction);
        out->density.at[i] *= cells_per_steradian(direction);
        out->reach.at[i] = INFINITY;
    }
}

VECTORISED static void divide_by_density(size_t count, LightSamples *out) {
    FOR_LANES(i, count) set3(&out->weight, i, float3_scale(get3(&out->weight, i), ratio(1, out->density.at[i])));
}

void sky_sample(const SkyTable *table, const Sky *sky, Shaders *shaders, const Float2s *u, size_t count,
                LightSamples *out) {
    Float2s places = *u;
    for (size_t i = 0; i < count; i++) {
        out->density.at[i] = 1;
        int row = pick(table->rows, &places.y.at[i], &out->density.at[i]);
        int column = pick(&table->cells[(size_t)row * ROW_LENGTH], &places.x.at[i], &out->density.at[i]);
        places.x.at[i] += (float)column;
        places.y.at[i] += (float)row;
    }
    aim_at_places(&places, count, out);
    sky_radiance(sky, shaders, &out->direction, count, &out->weight);
    divide_by_density(count, out);
}

static size_t cell_at(float coordinate) { return (size_t)lesser(greater((coordinate + 1) * SIDE / 2, 0), SIDE - 1); }

float sky_density(const SkyTable *table, Float3 direction) {
    Float3 point = float3_scale(direction, 1 / taxicab_length(direction));
    float fold = greater(-point.y, 0);
    size_t row = cell_at(point.z + copysignf(fold, point.z));
    const float *cell = &table->cells[row * ROW_LENGTH + cell_at(point.x + copysignf(fold, point.x))];
    return (table->rows[row + 1] - table->rows[row]) * (cell[1] - cell[0]) * cells_per_steradian(direction);
}
