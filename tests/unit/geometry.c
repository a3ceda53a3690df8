#include "lang/base/hash.h"
#include "lang/base/memory.h"
#include "runtime/geometry/primitives.h"
#include "runtime/geometry/shape.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static double draw(uint64_t *seed) { return (double)((*seed = hash_mix(*seed, 0)) >> 11) * 0x1p-53; }

static Vec3 corner_of(const Mesh *mesh, size_t triangle, int corner) {
    return to_vec3(mesh->points[mesh->triangles[triangle].corners[corner % 3]]);
}

static Vec3 area_vector(const Mesh *mesh, size_t triangle) {
    Vec3 a = corner_of(mesh, triangle, 0), b = corner_of(mesh, triangle, 1), c = corner_of(mesh, triangle, 2);
    return vec3_scale(vec3_cross(vec3_sub(b, a), vec3_sub(c, a)), 0.5);
}

// A triangle that strays outside its polygon, or overlaps another, makes this too large.
static double area(const Mesh *mesh) {
    double sum = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++) sum += vec3_length(area_vector(mesh, i));
    return sum;
}

static double outline_length(const Mesh *mesh) {
    double sum = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int edge = 0; edge < 3; edge++)
            if (!(mesh->inner_edges[i] >> edge & 1))
                sum += vec3_length(vec3_sub(corner_of(mesh, i, edge), corner_of(mesh, i, edge + 1)));
    return sum;
}

static Mesh *polygon(const Float3 *points, uint32_t count, uint32_t start) {
    uint32_t *corners = mem_alloc(count, sizeof *corners);
    for (uint32_t i = 0; i < count; i++) corners[i] = (start + i) % count;
    Mesh *mesh = mesh_from_faces(points, count, (Faces){&count, corners, 1});
    free(corners);
    assert_int_equal(mesh->triangle_count, count - 2);
    return mesh;
}

static void check_from_every_corner(const Float3 *points, uint32_t count, double expected_area) {
    for (uint32_t start = 0; start < count; start++) {
        Mesh *mesh = polygon(points, count, start);
        assert_float_equal(area(mesh), expected_area, 1e-6);
        mesh_destroy(mesh);
    }
}

static void stars_keep_their_area_and_outline(void **state) {
    (void)state;
    static const Affine planes[] = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}},
                                    {{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}, {5, 0, 0}},
                                    {{0.6, 0, 0.8}, {0.8, 0, -0.6}, {0, 1, 0}, {0, 2, 1}},
                                    {{0.6, 0, 0.8}, {0, -1, 0}, {0.8, 0, -0.6}, {1, 1, 1}}};
    uint64_t seed = 1;
    for (int trial = 0; trial < 400; trial++) {
        const Affine *plane = &planes[trial % 4];
        uint32_t count = trial ? 4 + (uint32_t)(60 * draw(&seed)) : 3000;
        Float3 *points = mem_alloc(count, sizeof *points);
        double step = 2 * PI / count, first = 0.1 + draw(&seed), radius = first, expected = 0, perimeter = 0;
        for (uint32_t i = 0; i < count; i++) {
            points[i] = to_float3(affine_point(plane, (Vec3){radius * cos(i * step), radius * sin(i * step), 0}));
            double next = i + 1 < count ? 0.1 + draw(&seed) : first;
            expected += radius * next * sin(step) / 2;
            perimeter += sqrt(radius * radius + next * next - 2 * radius * next * cos(step));
            radius = next;
        }
        Mesh *mesh = polygon(points, count, 0);
        assert_float_equal(area(mesh), expected, 1e-4);
        assert_float_equal(outline_length(mesh) / perimeter, 1, 1e-5);
        for (size_t i = 0; i < mesh->triangle_count; i++) assert_true(vec3_dot(area_vector(mesh, i), plane->z) > -1e-7);
        mesh_destroy(mesh);
        free(points);
    }
}

static void corners_may_repeat_or_lie_in_a_line(void **state) {
    (void)state;
    static const Float3 ell[] = {{0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {2, 0, 0}, {2, 1, 0},
                                 {1, 1, 0}, {1, 1, 0}, {1, 2, 0}, {0, 2, 0}, {0, 1, 0}};
    check_from_every_corner(ell, COUNT_OF(ell), 3);
    static const Float3 line[] = {{0, 0, 0}, {1, 1, 1}, {3, 3, 3}, {2, 2, 2}};
    check_from_every_corner(line, COUNT_OF(line), 0);
}

static void a_bridge_leads_to_a_hole(void **state) {
    (void)state;
    static const Float3 frame[] = {{0, 0, 0}, {3, 0, 0}, {3, 3, 0}, {0, 3, 0}, {0, 0, 0},
                                   {1, 1, 0}, {1, 2, 0}, {2, 2, 0}, {2, 1, 0}, {1, 1, 0}};
    check_from_every_corner(frame, COUNT_OF(frame), 8);
}

static void a_bent_dart_folds_along_its_inner_diagonal(void **state) {
    (void)state;
    static const Float3 dart[] = {{0, 0, 0}, {3, -1, 4}, {0, 1, 0}, {-3, -1, 4}};
    check_from_every_corner(dart, COUNT_OF(dart), 5);
}

static void tangles_get_all_their_triangles(void **state) {
    (void)state;
    uint64_t seed = 2;
    Float3 points[40];
    for (int trial = 0; trial < 200; trial++) {
        for (size_t i = 0; i < COUNT_OF(points); i++)
            points[i] = (Float3){floorf((float)(4 * draw(&seed))), (float)draw(&seed), (float)draw(&seed)};
        Mesh *mesh = polygon(points, COUNT_OF(points), 0);
        uint64_t used = 0;
        for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
            used |= (uint64_t)1 << mesh->triangles[i / 3].corners[i % 3];
        assert_int_equal(used, ((uint64_t)1 << COUNT_OF(points)) - 1);
        mesh_destroy(mesh);
    }
}

static void smooth_normals_ignore_how_faces_are_split(void **state) {
    (void)state;
    Float3 points[8];
    for (int i = 0; i < 8; i++) points[i] = (Float3){i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1};
    static const uint32_t sizes[] = {4, 4, 4, 4, 4, 4};
    static const uint32_t corners[] = {0, 2, 3, 1, 4, 5, 7, 6, 0, 1, 5, 4, 2, 6, 7, 3, 0, 4, 6, 2, 1, 3, 7, 5};
    Mesh *cube = mesh_from_faces(points, 8, (Faces){sizes, corners, 6});
    mesh_smooth(cube);
    for (int i = 0; i < 8; i++) assert_float_equal(float3_dot(cube->normals[i], points[i]), sqrt(3), 1e-6);
    mesh_destroy(cube);
}

static void bounds_are_tight(void **state) {
    (void)state;
    Affine m = {{3, 0, 0}, {4, 1, 0}, {0, 0, -2}, {10, 0, 0}};
    Mesh *box = mesh_box();
    Bounds round = shape_bounds((Shape){SHAPE_SPHERE, .mesh = NULL}, &m),
           square = shape_bounds((Shape){SHAPE_MESH, .mesh = box}, &m);
    assert_float_equal(round.max.x, 15, 1e-6);
    assert_float_equal(round.min.z, -2, 1e-6);
    assert_float_equal(square.min.x, 6.5, 1e-6);
    Bounds endless = shape_bounds((Shape){.type = SHAPE_PLANE}, &m);
    assert_true(bounds_is_empty(&endless));
    mesh_destroy(box);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stars_keep_their_area_and_outline),
        cmocka_unit_test(corners_may_repeat_or_lie_in_a_line),
        cmocka_unit_test(a_bridge_leads_to_a_hole),
        cmocka_unit_test(a_bent_dart_folds_along_its_inner_diagonal),
        cmocka_unit_test(tangles_get_all_their_triangles),
        cmocka_unit_test(smooth_normals_ignore_how_faces_are_split),
        cmocka_unit_test(bounds_are_tight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
