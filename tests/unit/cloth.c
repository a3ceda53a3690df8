#include "runtime/physics/cloth.h"
#include "runtime/physics/fabric.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { SIDE = 21, POINTS = SIDE * SIDE };

static const ClothSettings cotton = {0, 0.65, 0.3, 1, 0.01, 0.5, true};

// A level square metre.
static Mesh *square(void) {
    Mesh *mesh = mesh_create(POINTS, (size_t)2 * (SIDE - 1) * (SIDE - 1));
    Triangle *next = mesh->triangles;
    for (uint32_t i = 0; i < POINTS; i++) {
        uint32_t column = i % SIDE, row = i / SIDE;
        mesh->points[i] = (Float3){(float)column / (SIDE - 1), 0, (float)row / (SIDE - 1)};
        if (column == SIDE - 1 || row == SIDE - 1) continue;
        *next++ = (Triangle){{i, i + SIDE, i + SIDE + 1}};
        *next++ = (Triangle){{i, i + SIDE + 1, i + 1}};
    }
    return mesh;
}

// By two corners.
static void hang(Cloth *cloth, const Mesh *mesh, int threads, int first, int end) {
    const bool is_pinned[POINTS] = {[0] = true, [SIDE - 1] = true};
    Surroundings around = {.seconds = 1 / 240.0, .gravity = {0, -9.81, 0}, .wind = {1, 0, 0}};
    around.pool = pool_create(threads);
    for (int step = first; step < end; step++) {
        around.time = step * around.seconds;
        assert_int_equal(cloth_step(cloth, &cotton, &around, is_pinned, mesh->points), CLOTH_STEPPED);
    }
    pool_destroy(around.pool);
}

static void tethers_on_a_flat_sheet_are_straight(void **state) {
    (void)state;
    Mesh *mesh = square();
    Fabric fabric = fabric_create(mesh);
    Tethers tethers = {0};
    fabric_tether(&fabric, (bool[POINTS]){[7] = true}, &tethers);
    assert_int_equal(tethers.count, POINTS - 1);
    for (size_t i = 0; i < tethers.count; i++) {
        double straight = vec3_length(vec3_sub(fabric.rest[tethers.items[i].point], fabric.rest[7]));
        assert_float_equal(tethers.items[i].length / straight, 1.005, 0.006); // within the tethers' slack
    }
    array_free(&tethers);
    fabric_destroy(&fabric);
    mesh_destroy(mesh);
}

static void no_edge_stretches_by_five_percent(void **state) {
    (void)state;
    Mesh *mesh = square();
    Cloth *cloth = cloth_create(mesh);
    Float3 points[POINTS];
    for (int step = 0; step < 240; step += 20) {
        hang(cloth, mesh, 1, step, step + 20);
        cloth_points(cloth, points);
        for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
            uint32_t a = mesh->triangles[i / 3].corners[i % 3], b = mesh->triangles[i / 3].corners[(i + 1) % 3];
            float rest = float3_length(float3_sub(mesh->points[a], mesh->points[b]));
            assert_in_range(1000 * float3_length(float3_sub(points[a], points[b])) / rest, 0, 1049);
        }
    }
    assert_true(points[POINTS - 1].y < -0.7);
    cloth_destroy(cloth);
    mesh_destroy(mesh);
}

static void threads_and_checkpoints_change_no_bit(void **state) {
    (void)state;
    Mesh *mesh = square();
    Cloth *whole = cloth_create(mesh), *begun = cloth_create(mesh), *resumed = cloth_create(mesh);
    Bytes halfway = {0}, expected = {0}, actual = {0};
    hang(whole, mesh, 1, 0, 80);
    hang(begun, mesh, 3, 0, 40);
    cloth_save(begun, &halfway);
    assert_false(cloth_restore(resumed, halfway.items, halfway.count - 1));
    assert_true(cloth_restore(resumed, halfway.items, halfway.count));
    hang(resumed, mesh, 2, 40, 80);
    cloth_save(whole, &expected);
    cloth_save(resumed, &actual);
    assert_memory_equal(actual.items, expected.items, expected.count);
    array_free(&halfway);
    array_free(&expected);
    array_free(&actual);
    cloth_destroy(whole);
    cloth_destroy(begun);
    cloth_destroy(resumed);
    mesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tethers_on_a_flat_sheet_are_straight),
        cmocka_unit_test(no_edge_stretches_by_five_percent),
        cmocka_unit_test(threads_and_checkpoints_change_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
