// Nearest points, sweeps and containment against closed forms, and the hierarchies against plain search.
#include "runtime/physics/obstacles.h"

#include "runtime/geometry/primitives.h"
#include "runtime/math/quat.h"
#include "tests/unit/render_support.h"

static const double STEP = 0.5, CLOSE = 1e-7; // a sweep stops within 1e-8 of the surface

static void expect_vector(const char *what, Vec3 found, Vec3 exact) {
    expect_near(what, vec3_length(vec3_sub(found, exact)), 0, CLOSE);
}

static Vec3 draw_point(uint64_t *seed, double half) {
    Float2 two = draw_square(seed);
    return vec3_scale((Vec3){two.x - 0.5, two.y - 0.5, draw_unit(seed) - 0.5}, 2 * half);
}

static Affine placed(Vec3 origin, Vec3 turn) { return trs_to_affine(&(Trs){origin, quat_from_turn(turn), {1, 1, 1}}); }

static Obstacle still(FigureForm form, Vec3 size, const Mesh *mesh) {
    Figure figure = {form, size, mesh, (uintptr_t)mesh, AFFINE_IDENTITY};
    return (Obstacle){.before = figure, .after = figure};
}

static Obstacles *only(Obstacle obstacle) {
    Obstacles *obstacles = obstacles_create();
    obstacles_set(obstacles, &obstacle, 1, STEP);
    return obstacles;
}

static Touch sweep(Obstacle obstacle, Vec3 from, Vec3 to, double radius) {
    Obstacles *obstacles = only(obstacle);
    Touch touch;
    if (!obstacles_sweep(obstacles, from, to, radius, &touch)) touch = (Touch){.share = -1};
    obstacles_destroy(obstacles);
    return touch;
}

static void exact_forms_have_their_distances(void **state) {
    (void)state;
    static const struct {
        FigureForm form;
        Vec3 point, normal;
        double distance;
    } cases[] = {
        {FIGURE_SPHERE, {3, 4, 0}, {0.6, 0.8, 0}, 4},    {FIGURE_SPHERE, {0, 0, 0.25}, {0, 0, 1}, -0.75},
        {FIGURE_BOX, {4, 0, -7}, {0.6, 0, -0.8}, 5},     {FIGURE_BOX, {0, -1.5, 2}, {0, -1, 0}, -0.5},
        {FIGURE_CAPSULE, {0, -6, 3}, {0, -0.8, 0.6}, 4}, {FIGURE_CAPSULE, {0.5, 1, 0}, {1, 0, 0}, -0.5},
        {FIGURE_CYLINDER, {0, 6, 4}, {0, 0.8, 0.6}, 5},  {FIGURE_CYLINDER, {0.5, 1.9, 0}, {0, 1, 0}, -0.1},
        {FIGURE_PLANE, {900, 2, 0}, {0, 1, 0}, 2},       {FIGURE_PLANE, {0, -50, 0}, {0, 1, 0}, -50},
    };
    Affine place = placed((Vec3){5, -2, 1}, (Vec3){0.3, 1, -2});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Obstacle obstacle = still(cases[i].form, (Vec3){1, 2, 3}, NULL);
        obstacle.before.place = obstacle.after.place = place;
        Obstacles *obstacles = only(obstacle);
        Vec3 point = affine_point(&place, cases[i].point), normal = affine_vector(&place, cases[i].normal), velocity;
        Touch touch;
        assert_int_equal(obstacles_nearest(obstacles, point, cases[i].distance - 0.01, &touch, 1), 0);
        assert_int_equal(obstacles_nearest(obstacles, point, cases[i].distance + 0.01, &touch, 1), 1);
        expect_near("distance", touch.distance, cases[i].distance, CLOSE);
        expect_vector("normal", touch.normal, normal);
        expect_vector("point", touch.point, vec3_step(point, normal, -cases[i].distance));
        assert_int_equal(obstacles_contain(obstacles, point, &velocity), cases[i].distance < 0);
        obstacles_destroy(obstacles);
    }
}

static void a_ball_meets_a_sphere_off_centre(void **state) {
    (void)state;
    Obstacle sphere = still(FIGURE_SPHERE, (Vec3){4, 0, 0}, NULL);
    Touch touch = sweep(sphere, (Vec3){-10, 3, 0}, (Vec3){10, 3, 0}, 1);
    expect_near("share", touch.share, 0.3, CLOSE);
    expect_vector("point", touch.point, (Vec3){-3.2, 2.4, 0});
    assert_true(sweep(sphere, (Vec3){-10, 4.9999, 0}, (Vec3){10, 4.9999, 0}, 1).share > 0);
    assert_true(sweep(sphere, (Vec3){-10, 3.6, 3.6}, (Vec3){10, 3.6, 3.6}, 1).share < 0);
    assert_true(sweep(sphere, (Vec3){-10, 3, 0}, (Vec3){-4.001, 3, 0}, 1).share < 0);
}

static void a_touch_counts_only_when_closing(void **state) {
    (void)state;
    Mesh *rect = mesh_rect();
    Obstacle floors[] = {still(FIGURE_PLANE, (Vec3){0}, NULL), still(FIGURE_BOX, (Vec3){1, 0, 1}, NULL),
                         still(FIGURE_MESH, (Vec3){2, 1, 2}, rect)};
    for (size_t i = 0; i < COUNT_OF(floors); i++) {
        Vec3 from = {-0.5, 0.1, 0.1};
        assert_true(sweep(floors[i], from, (Vec3){0.5, 0.09, 0}, 0.1).share == 0);
        assert_true(sweep(floors[i], from, (Vec3){0.5, 0.11, 0}, 0.1).share < 0);
        assert_true(sweep(floors[i], from, (Vec3){-0.4, 0.1, 0.1}, 0.1).share < 0);
    }
    mesh_destroy(rect);
}

static void a_fast_thin_sheet_catches_a_point(void **state) {
    (void)state;
    Mesh *rect = mesh_rect();
    Obstacle sheet = still(FIGURE_MESH, (Vec3){1, 1, 1}, rect);
    sheet.before.place.origin.y = 30;
    sheet.after.place.origin.y = -10;
    Touch touch = sweep(sheet, (Vec3){0, 0, 0}, (Vec3){0, 0, 0}, 0);
    expect_near("share", touch.share, 0.75, CLOSE);
    expect_vector("point", touch.point, (Vec3){0, -10, 0});
    expect_vector("normal", touch.normal, (Vec3){0, -1, 0});
    expect_vector("velocity", touch.velocity, (Vec3){0, -40 / STEP, 0});
    mesh_destroy(rect);
}

static void a_blade_catches_what_is_outside_both_its_ends(void **state) {
    (void)state;
    Obstacle blade = still(FIGURE_BOX, (Vec3){2, 0, 1}, NULL);
    blade.before.place = placed((Vec3){0}, (Vec3){0, 0, -1});
    blade.after.place = placed((Vec3){0}, (Vec3){0, 0, 1});
    Vec3 point = {1.9 * cos(0.2), 1.9 * sin(0.2), 0};
    Touch touch = sweep(blade, point, point, 0);
    expect_near("share", touch.share, 0.6, 1e-4); // the arc is followed in chords
    expect_vector("normal", touch.normal, (Vec3){-sin(1), cos(1), 0});
    expect_near("speed", vec3_dot(touch.velocity, touch.normal), 1.9 * 2 / STEP, 0.01);
}

static void a_growing_sphere_pushes(void **state) {
    (void)state;
    Obstacle sphere = still(FIGURE_SPHERE, (Vec3){1, 0, 0}, NULL);
    sphere.after.size.x = 5;
    Touch touch = sweep(sphere, (Vec3){0, 0, 2.5}, (Vec3){0, 0, 2.5}, 0.5);
    expect_near("share", touch.share, 0.25, CLOSE);
    expect_vector("point", touch.point, (Vec3){0, 0, 5});
    expect_vector("velocity", touch.velocity, (Vec3){0, 0, 4 / STEP});
}

static void a_deforming_sheet_catches_a_point(void **state) {
    (void)state;
    Mesh *flat = mesh_rect(), *tilted = mesh_rect();
    for (size_t i = 0; i < tilted->point_count; i++) tilted->points[i].y = 1 + tilted->points[i].x;
    Obstacle sheet = still(FIGURE_MESH, (Vec3){1, 1, 1}, flat);
    sheet.after = still(FIGURE_MESH, (Vec3){1, 1, 1}, tilted).after;
    Vec3 point = {0.25, 0.5, 0.125};
    Touch touch = sweep(sheet, point, point, 0);
    expect_near("share", touch.share, 0.4, CLOSE);
    expect_vector("point", touch.point, (Vec3){0.25, 1.25, 0.125});
    expect_vector("normal", touch.normal, (Vec3){-sqrt(0.5), sqrt(0.5), 0});
    expect_vector("velocity", touch.velocity, (Vec3){0, 1.25 / STEP, 0});
    mesh_destroy(flat);
    mesh_destroy(tilted);
}

static void a_box_of_triangles_is_the_exact_box(void **state) {
    (void)state;
    Mesh *mesh = mesh_primitive(&(Primitive){PRIMITIVE_BOX, {1, 1, 1, 0}, true, {4, 4, 4, 0}});
    Obstacle forms[] = {still(FIGURE_BOX, (Vec3){1, 0.5, 1.5}, NULL), still(FIGURE_MESH, (Vec3){2, 1, 3}, mesh)};
    Obstacles *sets[2];
    for (int i = 0; i < 2; i++) {
        forms[i].after.place = placed((Vec3){0.5, 0, 0}, (Vec3){0.1, 0.2, 0});
        sets[i] = only(forms[i]);
    }
    uint64_t seed = 1;
    int hits = 0;
    for (int n = 0; n < 3000; n++) {
        Vec3 to = draw_point(&seed, 2), from = vec3_scale(vec3_normalize(draw_point(&seed, 1)), 3), velocity;
        Touch near[2], met[2];
        bool inside[2], hit[2];
        for (int i = 0; i < 2; i++) {
            assert_int_equal(obstacles_nearest(sets[i], to, INFINITY, &near[i], 1), 1);
            inside[i] = obstacles_contain(sets[i], to, &velocity);
            hit[i] = obstacles_sweep(sets[i], from, to, 0.2 * (n % 2), &met[i]);
        }
        expect_vector("nearest", near[1].point, near[0].point);
        assert_true(inside[0] == inside[1] && hit[0] == hit[1]);
        if (hit[0]) expect_near("share", met[1].share, met[0].share, 1e-5); // 1e-8 m, at a grazing angle
        hits += hit[0];
    }
    assert_in_range(hits, 500, 2500);
    for (int i = 0; i < 2; i++) obstacles_destroy(sets[i]);
    mesh_destroy(mesh);
}

static void only_a_closed_mesh_contains(void **state) {
    (void)state;
    Mesh *torus = mesh_primitive(&(Primitive){PRIMITIVE_TORUS, {2, 0.5}, true, {8, 4}});
    Obstacle obstacle = still(FIGURE_MESH, (Vec3){1, 1, 1}, torus);
    obstacle.before.place.origin.x = -1;
    Obstacles *obstacles = only(obstacle);
    Vec3 velocity;
    assert_false(obstacles_contain(obstacles, (Vec3){0, 0, 0}, &velocity));
    assert_true(obstacles_contain(obstacles, (Vec3){2, 0, 0}, &velocity));
    expect_vector("velocity", velocity, (Vec3){1 / STEP, 0, 0});
    torus->triangle_count /= 2;
    obstacle.before.digest = obstacle.after.digest = 1;
    obstacles_set(obstacles, &obstacle, 1, STEP);
    for (int i = 0; i < 12; i++)
        assert_false(obstacles_contain(obstacles, (Vec3){2 * cos(i), 0, 2 * sin(i)}, &velocity));
    obstacles_destroy(obstacles);
    mesh_destroy(torus);
}

// A lumpy ball that changes from step to step. One set has seen every step, and the other only the last.
static void nothing_leaks_from_a_writhing_mesh_whatever_came_before(void **state) {
    (void)state;
    Mesh *meshes[4];
    Obstacles *old = obstacles_create();
    Obstacle obstacle;
    for (int n = 0; n < 4; n++) {
        meshes[n] = mesh_primitive(&(Primitive){PRIMITIVE_SPHERE, {1}, true, {4}});
        for (size_t i = 0; i < meshes[n]->point_count; i++) {
            Float3 *p = &meshes[n]->points[i];
            *p = float3_scale(*p, 1 + 0.3f * sinf(5 * p->x + 3 * p->y + (float)n));
        }
        obstacle = still(FIGURE_MESH, (Vec3){1, 1, 1}, meshes[n]);
        obstacle.before = still(FIGURE_MESH, (Vec3){1, 1, 1}, meshes[n ? n - 1 : 0]).before;
        obstacles_set(old, &obstacle, 1, STEP);
    }
    Obstacles *fresh = only(obstacle), *start = only(still(FIGURE_MESH, (Vec3){1, 1, 1}, meshes[2]));
    uint64_t seed = 2;
    int crossings = 0;
    for (int n = 0; n < 3000; n++) {
        Vec3 from = draw_point(&seed, 1.2), to = vec3_add(from, draw_point(&seed, 0.3 * (n % 3))), velocity;
        Touch a = {0}, b = {0};
        bool hit = obstacles_sweep(old, from, to, 0, &a);
        assert_int_equal(obstacles_sweep(fresh, from, to, 0, &b), hit);
        assert_memory_equal(&a, &b, offsetof(Touch, obstacle));
        bool crosses = obstacles_contain(start, from, &velocity) != obstacles_contain(fresh, to, &velocity);
        assert_true(hit || !crosses);
        crossings += crosses;
    }
    assert_true(crossings > 200);
    obstacles_destroy(old);
    obstacles_destroy(fresh);
    obstacles_destroy(start);
    for (int n = 0; n < 4; n++) mesh_destroy(meshes[n]);
}

static void a_thousand_spheres_are_found_in_order(void **state) {
    (void)state;
    enum { COUNT = 1000, MOST = 3 };
    Obstacle *list = mem_alloc(COUNT, sizeof *list);
    uint64_t seed = 3;
    for (int i = 0; i < COUNT; i++) {
        list[i] = still(FIGURE_SPHERE, (Vec3){0.3, 0, 0}, NULL);
        list[i].before.place.origin = list[i].after.place.origin = draw_point(&seed, 5);
    }
    Obstacles *obstacles = obstacles_create();
    assert_false(obstacles_near(obstacles, &(Bounds){{-9, -9, -9}, {9, 9, 9}}));
    obstacles_set(obstacles, list, COUNT, STEP);
    assert_true(obstacles_near(obstacles, &(Bounds){{-9, -9, -9}, {9, 9, 9}}));
    assert_false(obstacles_near(obstacles, &(Bounds){{6, -9, -9}, {9, 9, 9}}));
    for (int n = 0; n < 200; n++) {
        Vec3 point = draw_point(&seed, 5);
        Touch touches[MOST];
        size_t count = obstacles_nearest(obstacles, point, 0.7, touches, MOST), within = 0, nearer[MOST] = {0};
        for (int i = 0; i < COUNT; i++) {
            double distance = vec3_length(vec3_sub(point, list[i].after.place.origin)) - 0.3;
            within += distance <= 0.7;
            for (size_t j = 0; j < count; j++) nearer[j] += distance < touches[j].distance - CLOSE;
        }
        assert_int_equal(count, within < MOST ? within : MOST);
        for (size_t j = 0; j < count; j++) assert_int_equal(nearer[j], j);
    }
    obstacles_destroy(obstacles);
    free(list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_forms_have_their_distances),
        cmocka_unit_test(a_ball_meets_a_sphere_off_centre),
        cmocka_unit_test(a_touch_counts_only_when_closing),
        cmocka_unit_test(a_fast_thin_sheet_catches_a_point),
        cmocka_unit_test(a_blade_catches_what_is_outside_both_its_ends),
        cmocka_unit_test(a_growing_sphere_pushes),
        cmocka_unit_test(a_deforming_sheet_catches_a_point),
        cmocka_unit_test(a_box_of_triangles_is_the_exact_box),
        cmocka_unit_test(only_a_closed_mesh_contains),
        cmocka_unit_test(nothing_leaks_from_a_writhing_mesh_whatever_came_before),
        cmocka_unit_test(a_thousand_spheres_are_found_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
