// Cellular noise, against closed forms and against a search of every centre.
#include "runtime/math/cells.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Coordinates below 8 are good to 5e-7 as floats, and a border between close centres magnifies that.
static const float TOLERANCE = 1e-4f;

typedef struct {
    CellQuery query;
    CellsFound found;
    CellRow edge;
} Block;

static void look_up(Block *block, int dimensions) {
    cells_find(&block->query, dimensions, &block->found);
    cells_measure_edge(&block->query, dimensions, (const CellRow *)block->found.toward, block->edge);
}

// Points scattered from `low` to `low + width` on every axis.
static Block random_block(int number, int dimensions, float jitter, float low, float width) {
    Block block = {0};
    for (int lane = 0; lane < CELL_LANES; lane++) {
        block.query.jitter[lane] = jitter;
        for (int axis = 0; axis < dimensions; axis++)
            block.query.point[axis][lane] =
                low + width * random_unit((float[]){(float)number, (float)lane}, 2, 0, (uint32_t)axis);
    }
    look_up(&block, dimensions);
    return block;
}

static void no_jitter_gives_a_square_grid(void **state) {
    (void)state;
    for (int dimensions = 1; dimensions <= MAX_NOISE_DIMENSIONS; dimensions++) {
        Block block = random_block(0, dimensions, 0, -5, 10);
        for (int lane = 0; lane < CELL_LANES; lane++) {
            double squared = 0, widest = 0;
            for (int axis = 0; axis < dimensions; axis++) {
                double x = block.query.point[axis][lane], middle = floor(x) + 0.5;
                assert_true(block.found.centre[axis][lane] == middle);
                squared += (x - middle) * (x - middle);
                widest = fmax(widest, fabs(x - middle));
            }
            assert_float_equal(block.found.near[lane], sqrt(squared), TOLERANCE);
            assert_float_equal(block.found.second[lane], sqrt(squared + 1 - 2 * widest), TOLERANCE);
            assert_float_equal(block.edge[lane], (0.5 - widest), TOLERANCE);
        }
    }
}

// The centres of the boxes from -4 up to 4 on every axis.
enum { SIDE = 8, MOST_CENTRES = SIDE * SIDE * SIDE * SIDE };
typedef struct {
    double at[MOST_CENTRES][MAX_NOISE_DIMENSIONS];
    int count, dimensions;
} Centres;

// With slight jitter the middle of a box is in its own cell, and centres stray in proportion to the jitter.
static void list_centres(Centres *centres, int dimensions) {
    const float slight = 0.25f;
    centres->dimensions = dimensions;
    centres->count = (int)pow(SIDE, dimensions);
    for (int i = 0; i < centres->count; i++) {
        Block block = {.query.jitter = {slight}};
        for (int axis = 0, rest = i; axis < dimensions; axis++, rest /= SIDE)
            block.query.point[axis][0] = (float)(rest % SIDE) - (SIDE - 1) * 0.5f;
        look_up(&block, dimensions);
        for (int axis = 0; axis < dimensions; axis++)
            centres->at[i][axis] = (double)block.query.point[axis][0] + block.found.toward[axis][0] / slight;
    }
}

static double distance_to(const Centres *centres, int index, const double *point) {
    double squared = 0;
    for (int axis = 0; axis < centres->dimensions; axis++) squared += pow(centres->at[index][axis] - point[axis], 2);
    return sqrt(squared);
}

static void compare_with_every_centre(const Centres *centres, const Block *block, int lane) {
    double point[MAX_NOISE_DIMENSIONS] = {0}, near = INFINITY, second = INFINITY, edge = INFINITY;
    for (int axis = 0; axis < centres->dimensions; axis++) point[axis] = block->query.point[axis][lane];
    int nearest = 0;
    for (int i = 0; i < centres->count; i++) {
        double distance = distance_to(centres, i, point);
        if (distance < near) nearest = i;
        near = fmin(near, distance);
    }
    for (int i = 0; i < centres->count; i++) {
        if (i == nearest) continue;
        double distance = distance_to(centres, i, point);
        second = fmin(second, distance);
        edge = fmin(edge, (distance * distance - near * near) / (2 * distance_to(centres, i, centres->at[nearest])));
    }
    assert_float_equal(block->found.near[lane], near, TOLERANCE);
    assert_float_equal(block->found.second[lane], second, TOLERANCE);
    assert_float_equal(block->edge[lane], edge, TOLERANCE);
    for (int axis = 0; axis < centres->dimensions; axis++)
        assert_float_equal(block->found.centre[axis][lane], centres->at[nearest][axis], TOLERANCE);
}

static void the_search_misses_no_centre(void **state) {
    (void)state;
    Centres *centres = test_malloc(sizeof *centres);
    for (int dimensions = 1; dimensions <= MAX_NOISE_DIMENSIONS; dimensions++) {
        list_centres(centres, dimensions);
        for (int number = 0; number < (dimensions < 4 ? 200 : 20); number++) {
            Block block = random_block(number, dimensions, 1, -2, 4);
            for (int lane = 0; lane < CELL_LANES; lane++) compare_with_every_centre(centres, &block, lane);
        }
    }
    test_free(centres);
}

static void a_centre_is_in_its_own_cell(void **state) {
    (void)state;
    for (int number = 0; number < 200; number++) {
        Block block = random_block(number, 3, 1, -500, 1000), again = block;
        memcpy(again.query.point, block.found.centre, 3 * sizeof(CellRow));
        look_up(&again, 3);
        assert_memory_equal(again.found.id, block.found.id, sizeof(CellRow));
        assert_memory_equal(again.found.centre, block.found.centre, 3 * sizeof(CellRow));
    }
}

static void a_point_that_is_not_finite_spoils_only_itself(void **state) {
    (void)state;
    Block block = random_block(0, 3, 1, -5, 10), spoilt = block;
    spoilt.query.point[0][0] = NAN;
    spoilt.query.point[2][1] = -INFINITY;
    look_up(&spoilt, 3);
    for (int lane = 0; lane < CELL_LANES; lane++) {
        if (lane < 2)
            assert_true(isnan(spoilt.found.near[lane]) && isnan(spoilt.edge[lane]));
        else
            assert_true(spoilt.found.second[lane] == block.found.second[lane] && spoilt.edge[lane] == block.edge[lane]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_jitter_gives_a_square_grid),
        cmocka_unit_test(the_search_misses_no_centre),
        cmocka_unit_test(a_centre_is_in_its_own_cell),
        cmocka_unit_test(a_point_that_is_not_finite_spoils_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
