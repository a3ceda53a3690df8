#include "runtime/render/sky.h"

#include "lang/base/aligned.h"
#include "lang/base/hash.h"
#include "lang/base/memory.h"
#include "runtime/render/sampler.h"

enum {
    SIDE_BITS = 8,
    SIDE = 1 << SIDE_BITS, // cells, each about 0.8 degrees across
    CELLS = SIDE * SIDE,
    ROW_LENGTH = SIDE + 1,
    PART_SIDE = 1 << SIDE_BITS / 2, // a divided cell has SIDE parts
    MOST_DIVIDED = UINT8_MAX,       // a cell is divided if it has more than this share of the weight
    FEWEST_POINTS = 4,
    MOST_POINTS = 512,
};
_Static_assert((int)SIDE <= (int)BATCH, "a row of cells is measured in one batch");

// A sky is sampled if its mean square exceeds the square of its mean by this factor. A black ground makes that 2.
#define SAMPLED_CONTRAST 3
// A cell weighs at least this share of its neighbours, in case a bright patch reaches into it between its points.
#define SPILL 0.125f
// This share of a divided cell's weight is spread over all its parts, in case they miss what the cell found.
#define SPREAD 0.02f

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

// SIDE squares of the table, in rows of 2^row_bits: one row of cells, or the parts of one cell.
typedef struct {
    Float2 corner; // in cells, as is the size
    float size;
    int row_bits;
    int points; // at which each square is measured
} Squares;

typedef struct {
    const Sky *sky;
    Shaders *shaders;
    SkyTable *table;
    int points; // in each cell
    float mean;
    float brightness[CELLS], solid_angle[CELLS];
    size_t divided[MOST_DIVIDED], divided_count; // as row * SIDE + column
} Survey;

VECTORISED static void aim_into_squares(Squares squares, Float2 offset, Float3s *directions) {
    FOR_LANES(i, SIDE) {
        int down = (int)i >> squares.row_bits, across = (int)i - (down << squares.row_bits);
        Float3 point = octahedron_point(squares.corner.x + ((float)across + offset.x) * squares.size,
                                        squares.corner.y + ((float)down + offset.y) * squares.size);
        set3(directions, i, float3_normalize(point));
    }
}

VECTORISED static void add_brightness(const Float3s *radiance, float share, float *brightness) {
    FOR_LANES(i, SIDE) brightness[i] += average(get3(radiance, i)) * share;
}

VECTORISED static void find_solid_angles(const Float3s *directions, float cells, float *solid_angle) {
    FOR_LANES(i, SIDE) solid_angle[i] = cells / cells_per_steradian(get3(directions, i));
}

// `brightness` starts at zero.
static void measure(const Survey *survey, int thread, Squares squares, float *brightness, float *solid_angle) {
    const float golden_ratio = 1.618034f, share = 1 / (float)squares.points;
    Float3s directions, radiance;
    for (int i = 0; i < squares.points; i++) {
        float middle = (float)i + 0.5f;
        aim_into_squares(squares, (Float2){middle * share, fmodf(middle * golden_ratio, 1)}, &directions);
        sky_radiance(survey->sky, &survey->shaders[thread], &directions, SIDE, &radiance);
        add_brightness(&radiance, share, brightness);
    }
    aim_into_squares(squares, (Float2){0.5f, 0.5f}, &directions);
    find_solid_angles(&directions, square(squares.size), solid_angle);
}

static void survey_row(void *context, size_t row, int thread) {
    Survey *survey = context;
    Squares cells = {.corner = {0, (float)row}, .size = 1, .row_bits = SIDE_BITS, .points = survey->points};
    measure(survey, thread, cells, &survey->brightness[row * SIDE], &survey->solid_angle[row * SIDE]);
}

// Finds the mean, and whether the sky has contrast enough to be sampled.
static bool measure_contrast(Survey *survey) {
    double sum = 0, squares = 0;
    for (size_t cell = 0; cell < CELLS; cell++) {
        double brightness = survey->brightness[cell], share = survey->solid_angle[cell] / (4 * PI);
        sum += brightness * share;
        squares += brightness * brightness * share;
    }
    survey->mean = (float)sum;
    return squares > SAMPLED_CONTRAST * sum * sum;
}

// How far a square rises above the mean, in a grid of `side` by `side` brightnesses.
static float excess(const float *grid, size_t side, size_t index, float mean) {
    size_t row = index / side, column = index % side;
    float around = 0;
    for (size_t y = row > 0 ? row - 1 : 0; y <= row + 1 && y < side; y++)
        for (size_t x = column > 0 ? column - 1 : 0; x <= column + 1 && x < side; x++)
            around = greater(around, grid[y * side + x]);
    return greater(greater(grid[index], SPILL * around) - mean, 0);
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

static float *cell_entry(const SkyTable *table, size_t cell) {
    return &table->cells[cell / SIDE * ROW_LENGTH + cell % SIDE];
}

// The running shares of a cell's parts, or NULL if it is not divided.
static float *parts_of(const SkyTable *table, size_t cell) {
    return table->divisions[cell] ? &table->parts[(table->divisions[cell] - (size_t)1) * ROW_LENGTH] : NULL;
}

// Returns the sum of the weights.
static double weigh_cells(const Survey *survey) {
    double total = 0;
    for (size_t cell = 0; cell < CELLS; cell++) {
        float weight = excess(survey->brightness, SIDE, cell, survey->mean) * survey->solid_angle[cell];
        *cell_entry(survey->table, cell) = weight;
        total += weight;
    }
    return total;
}

// Replaces a cell's weight by the closer measure that its parts give.
static void divide_cell(void *context, size_t index, int thread) {
    const Survey *survey = context;
    size_t cell = survey->divided[index], row = cell / SIDE;
    Squares squares = {{(float)(cell % SIDE), (float)row}, 1.0f / PART_SIDE, SIDE_BITS / 2, FEWEST_POINTS};
    float brightness[SIDE] = {0}, solid_angle[SIDE];
    measure(survey, thread, squares, brightness, solid_angle);
    float *weight = cell_entry(survey->table, cell), *parts = parts_of(survey->table, cell);
    for (size_t i = 0; i < SIDE; i++)
        parts[i] = excess(brightness, PART_SIDE, i, survey->mean) * solid_angle[i] + *weight * (SPREAD / SIDE);
    *weight = accumulate(parts);
}

static void tabulate(Survey *survey, Pool *pool) {
    SkyTable *table = survey->table;
    table->cells = mem_alloc((size_t)SIDE * ROW_LENGTH, sizeof(float));
    table->rows = mem_alloc(ROW_LENGTH, sizeof(float));
    table->divisions = mem_zeroed(CELLS, sizeof *table->divisions);
    double heavy = weigh_cells(survey) / MOST_DIVIDED;
    for (size_t cell = 0; cell < CELLS && survey->divided_count < MOST_DIVIDED; cell++) {
        if (*cell_entry(table, cell) <= heavy) continue;
        survey->divided[survey->divided_count++] = cell;
        table->divisions[cell] = (uint8_t)survey->divided_count;
    }
    table->parts = mem_alloc(survey->divided_count * ROW_LENGTH, sizeof(float));
    pool_run(pool, survey->divided_count, divide_cell, survey);
    for (size_t row = 0; row < SIDE; row++) table->rows[row] = accumulate(&table->cells[row * ROW_LENGTH]);
    table->sampled = accumulate(table->rows) > 0;
}

// About as many points in all as the sky's images have texels, so that a sun of one texel is found.
static int points_per_cell(const Tape *tape) {
    size_t points = tape_resolution(tape) / CELLS;
    return points < FEWEST_POINTS ? FEWEST_POINTS : points > MOST_POINTS ? MOST_POINTS : (int)points;
}

void sky_table_prepare(SkyTable *table, const Sky *sky, Pool *pool, Shaders *shaders) {
    const Shader *shader = &sky->shader;
    uint64_t digest =
        shader->tape ? hash_bytes(tape_digest(shader->tape), shader->params, sky->param_count * sizeof(float)) : 0;
    if (digest == table->digest) return;
    sky_table_free(table);
    table->digest = digest;
    if (!shader->tape) return;

    Survey *survey = aligned_zeroed(1, sizeof *survey);
    survey->sky = sky;
    survey->shaders = shaders;
    survey->table = table;
    survey->points = points_per_cell(shader->tape);
    pool_run(pool, SIDE, survey_row, survey);
    if (measure_contrast(survey)) tabulate(survey, pool);
    aligned_free(survey);
}

void sky_table_free(SkyTable *table) {
    free(table->cells);
    free(table->rows);
    free(table->divisions);
    free(table->parts);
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

// Turns two random numbers into a place in the table, and gives its density there, per cell.
static float pick_place(const SkyTable *table, float *x, float *y) {
    float density = 1;
    int row = pick(table->rows, y, &density);
    int column = pick(&table->cells[(size_t)row * ROW_LENGTH], x, &density);
    const float *parts = parts_of(table, (size_t)row * SIDE + (size_t)column);
    if (parts) {
        int part = pick(parts, y, &density), down = part / PART_SIDE;
        *x = ((float)(part % PART_SIDE) + *x) / PART_SIDE;
        *y = ((float)down + *y) / PART_SIDE;
        density *= SIDE;
    }
    *x += (float)column;
    *y += (float)row;
    return density;
}

// On entry the densities are per cell.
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
    for (size_t i = 0; i < count; i++) out->density.at[i] = pick_place(table, &places.x.at[i], &places.y.at[i]);
    aim_at_places(&places, count, out);
    sky_radiance(sky, shaders, &out->direction, count, &out->weight);
    divide_by_density(count, out);
}

// Counts in parts of cells.
static size_t part_at(float coordinate) {
    return (size_t)lesser(greater((coordinate + 1) * SIDE * PART_SIDE / 2, 0), SIDE * PART_SIDE - 1);
}

static float share_at(const float *running) { return running[1] - running[0]; }

float sky_density(const SkyTable *table, Float3 direction) {
    Float3 point = float3_scale(direction, 1 / taxicab_length(direction));
    float fold = greater(-point.y, 0);
    size_t x = part_at(point.x + copysignf(fold, point.x)), y = part_at(point.z + copysignf(fold, point.z));
    size_t row = y / PART_SIDE, cell = row * SIDE + x / PART_SIDE;
    float density = share_at(&table->rows[row]) * share_at(cell_entry(table, cell)) * cells_per_steradian(direction);
    const float *parts = parts_of(table, cell);
    return parts ? density * SIDE * share_at(&parts[y % PART_SIDE * PART_SIDE + x % PART_SIDE]) : density;
}
