#include "runtime/geometry/subdivide.h"

#include "tests/unit/mesh_measures.h"

static Mesh *cube(void) {
    Float3 points[8];
    for (int i = 0; i < 8; i++) points[i] = (Float3){i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1};
    static const uint32_t sizes[] = {4, 4, 4, 4, 4, 4};
    static const uint32_t corners[] = {0, 4, 6, 2, 1, 3, 7, 5, 0, 1, 5, 4, 2, 6, 7, 3, 0, 2, 3, 1, 4, 5, 7, 6};
    return mesh_from_faces(points, 8, (Faces){sizes, corners, 6});
}

// Frees the cage.
static Mesh *subdivided(Mesh *cage, int levels) {
    Mesh *mesh = mesh_subdivide(cage, levels);
    assert_true(mesh_subdivided_triangles(cage, levels) == (double)mesh->triangle_count);
    mesh_destroy(cage);
    return mesh;
}

static void one_level_of_a_cube(void **state) {
    (void)state;
    Mesh *mesh = subdivided(cube(), 1);
    assert_int_equal(mesh->point_count, 8 + 12 + 6);
    for (size_t i = 0; i < mesh->point_count; i++) {
        double exact = i < 8 ? 5 / 9.0 * sqrt(3) : i < 20 ? 0.75 * sqrt(2) : 1;
        expect_near("distance from the centre", float3_length(mesh->points[i]), exact, 1e-6);
    }
    mesh_destroy(mesh);
}

// The limit of a point of valence n is (n^2 p + 4 sum(neighbours) + sum(diagonals)) / (n (n + 5)).
static void a_cube_nears_its_limit_points(void **state) {
    (void)state;
    Mesh *mesh = subdivided(cube(), 6);
    expect_near("corner", mesh->points[7].x, 0.5, 1e-4);
    expect_near("its normal", mesh->normals[7].x, sqrt(1 / 3.0), 1e-3);
    expect_near("middle of a face", float3_length(mesh->points[20]), 68 / 81.0, 1e-3);
    Measures measures = measure_mesh(mesh);
    assert_int_equal(measures.euler, 2);
    assert_int_equal(measures.open + measures.crowded, 0);
    assert_true(measures.volume > 0);
    mesh_destroy(mesh);
}

// A cubic B-spline passes through (a + 4 b + c) / 6, and the corners of single faces stay.
static void borders_are_splines_and_attributes_follow(void **state) {
    (void)state;
    static const Float3 points[] = {{0, 0, 0}, {1, -3, 0}, {2, 0, 0}, {2, 1, 0}, {1, 1, 0}, {0, 1, 0}};
    Mesh *cage = mesh_from_faces(points, 6, (Faces){(uint32_t[]){4, 4}, (uint32_t[]){0, 1, 4, 5, 1, 2, 3, 4}, 2});
    cage->colors = mem_copy(points, 6, sizeof *points);
    cage->rest = mem_copy(points, 6, sizeof *points);
    cage->uvs = mem_alloc(6, sizeof *cage->uvs);
    for (int i = 0; i < 6; i++) cage->uvs[i] = (Float2){points[i].x, points[i].y};
    Mesh *mesh = subdivided(cage, 6);
    expect_near("border", mesh->points[1].y, -2, 1e-3);
    assert_memory_equal(&mesh->points[2], &points[2], sizeof *points);
    assert_memory_equal(mesh->colors, mesh->points, mesh->point_count * sizeof *points);
    assert_memory_equal(mesh->rest, mesh->points, mesh->point_count * sizeof *points);
    for (size_t i = 0; i < mesh->point_count; i++) assert_memory_equal(&mesh->uvs[i], &mesh->points[i], sizeof(Float2));
    mesh_destroy(mesh);
}

// Faces that repeat points, share edges three ways and turn either way; points that no face has.
static void any_faces_stay_within_their_cage(void **state) {
    (void)state;
    enum { POINTS = 9, FACES = 8, MOST_CORNERS = 7 };
    for (uint64_t trial = 0; trial < 300; trial++) {
        uint64_t seed = trial;
        Float3 points[POINTS];
        uint32_t sizes[FACES], corners[FACES * MOST_CORNERS];
        for (int i = 0; i < POINTS; i++) points[i] = draw_direction(&seed);
        for (int i = 0; i < FACES; i++) sizes[i] = 3 + (uint32_t)(draw_unit(&seed) * (MOST_CORNERS - 2));
        for (size_t i = 0; i < COUNT_OF(corners); i++) corners[i] = (uint32_t)(draw_unit(&seed) * POINTS);
        Mesh *mesh = subdivided(mesh_from_faces(points, POINTS, (Faces){sizes, corners, trial % (FACES + 1)}), 2);
        for (size_t i = 0; i < mesh->point_count; i++) assert_true(float3_length(mesh->points[i]) < 1.0001f);
        mesh_destroy(mesh);
    }
}

static void a_dent_in_the_cage_changes_no_triangle(void **state) {
    (void)state;
    Mesh *meshes[2];
    for (int i = 0; i < 2; i++) {
        const Float3 points[] = {{0, 0, 0}, {2, i ? 1.5f : -1, 0}, {4, 0, 0}, {3, 3, 0}, {1, 3, 0}};
        meshes[i] = subdivided(mesh_from_faces(points, 5, (Faces){(uint32_t[]){5}, (uint32_t[]){0, 1, 2, 3, 4}, 1}), 2);
    }
    assert_int_equal(meshes[0]->triangle_count, 40);
    assert_memory_equal(meshes[0]->triangles, meshes[1]->triangles, 40 * sizeof(Triangle));
    mesh_destroy(meshes[0]);
    mesh_destroy(meshes[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_level_of_a_cube),
        cmocka_unit_test(a_cube_nears_its_limit_points),
        cmocka_unit_test(borders_are_splines_and_attributes_follow),
        cmocka_unit_test(any_faces_stay_within_their_cage),
        cmocka_unit_test(a_dent_in_the_cage_changes_no_triangle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
