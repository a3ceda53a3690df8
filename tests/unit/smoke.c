#include "runtime/physics/smoke_state.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// The source is given cell by cell, in place of a tape: 10 a second in a cube of 27 cells from (x, y, z).
static Smoke *smoke_with_source(int resolution, int x, int y, int z) {
    Smoke *smoke = smoke_create(smoke_box((Vec3){2, 2, 2}, resolution));
    smoke->source = mem_zeroed(smoke_box_count(&smoke->box), sizeof(float));
    for (int i = 0; i < 27; i++) {
        int cell[3] = {x + i % 3, y + i / 3 % 3, z + i / 9};
        smoke->source[smoke_box_index(&smoke->box, cell[0], cell[1], cell[2])] = 10;
        smoke_tile(smoke, cell[0] / LATTICE_TILE, cell[1] / LATTICE_TILE, cell[2] / LATTICE_TILE)->has_source = true;
    }
    return smoke;
}

static SmokeSurvey run(Smoke *smoke, int steps, int threads, const Obstacles *obstacles) {
    SmokeSettings settings = {AFFINE_IDENTITY, .buoyancy = 3, .vorticity = 2};
    Surroundings around = {
        .seconds = 1.0 / 60, .gravity = {0, -9.81, 0}, .obstacles = obstacles, .pool = pool_create(threads)};
    for (int i = 0; i < steps; i++) assert_int_equal(smoke_step(smoke, &settings, &around), SMOKE_FINE);
    pool_destroy(around.pool);
    return smoke_survey(smoke);
}

static void keeps_its_air_and_its_mass(void **state) {
    (void)state;
    Smoke *smoke = smoke_with_source(32, 15, 4, 15);
    SmokeSurvey survey = run(smoke, 40, 1, NULL);
    assert_true(smoke->memory.speed > 0.2f);
    assert_true(survey.divergence < 1.1e-3 * smoke->memory.speed);
    assert_in_range(survey.iterations, 1, 6);
    double added = 27 * pow(smoke->box.cell, 3) * 10 * 40 / 60;
    assert_float_equal(survey.mass / added, 1, 0.01);
    smoke_destroy(smoke);
}

static void leaves_far_tiles_idle(void **state) {
    (void)state;
    Smoke *smoke = smoke_with_source(128, 66, 66, 66);
    assert_int_equal(run(smoke, 2, 1, NULL).active_tiles, 27);
    smoke_destroy(smoke);
}

static void does_not_pass_a_thin_lid(void **state) {
    (void)state;
    Figure lid = {FIGURE_BOX, {5, 1e-4, 5}, .place = AFFINE_IDENTITY};
    Obstacles *obstacles = obstacles_create();
    obstacles_set(obstacles, &(Obstacle){lid, lid, .is_still = true}, 1, 1.0 / 60);
    Smoke *smoke = smoke_with_source(16, 7, 3, 7);
    run(smoke, 90, 1, obstacles);
    assert_true(smoke->density[lattice_index(&smoke->lattice, 12, 6, 8)] > 0.1f);
    for (int i = 0; i < 16 * 16 * 8; i++)
        assert_true(smoke->density[lattice_index(&smoke->lattice, i % 16, 8 + i / 256, i / 16 % 16)] == 0);
    smoke_destroy(smoke);
    obstacles_destroy(obstacles);
}

static void threads_and_checkpoints_change_no_bit(void **state) {
    (void)state;
    Smoke *first = smoke_with_source(32, 15, 12, 15), *second = smoke_with_source(32, 15, 12, 15);
    Bytes middle = {0}, ends[2] = {{0}, {0}};
    run(first, 7, 1, NULL);
    smoke_save(first, &middle);
    smoke_restore(second, middle.items);
    run(first, 8, 1, NULL);
    run(second, 8, 3, NULL);
    smoke_save(first, &ends[0]);
    smoke_save(second, &ends[1]);
    assert_int_equal(ends[0].count, ends[1].count);
    assert_memory_equal(ends[0].items, ends[1].items, ends[0].count);
    array_free(&middle);
    array_free(&ends[0]);
    array_free(&ends[1]);
    smoke_destroy(first);
    smoke_destroy(second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_its_air_and_its_mass), cmocka_unit_test(leaves_far_tiles_idle),
        cmocka_unit_test(does_not_pass_a_thin_lid), cmocka_unit_test(threads_and_checkpoints_change_no_bit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
