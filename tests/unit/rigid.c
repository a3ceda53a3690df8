// Rigid bodies against closed forms. Steps are 1/240 s, which sets most of the tolerances.
#include "runtime/physics/rigid.h"
#include "lang/base/hash.h"
#include "runtime/physics/hull.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define assert_near(actual, expected, tolerance) check_near(actual, expected, tolerance, __LINE__)

static void check_near(double actual, double expected, double tolerance, int line) {
    if (!(fabs(actual - expected) <= tolerance)) fail_msg("line %d: %g is not %g", line, actual, expected);
}

static const double G = 9.81;

typedef struct {
    Figure figures[40];
    RigidBody bodies[40];
    RigidDrive drives[40];
    RigidLink link;
    Obstacle ground;
    size_t count, link_count, impact_count;
    bool has_ground;
    Vec3 gravity, conveyor;
    double time;
    RigidImpact impact; // the first
    RigidWorld *world;
} Lab;

static Figure figure(FigureForm form, Vec3 size, const Mesh *mesh) {
    return (Figure){form, size, mesh, 0, AFFINE_IDENTITY};
}

static RigidBody *add(Lab *lab, Figure shape, Vec3 at) {
    lab->figures[lab->count] = shape;
    lab->bodies[lab->count] =
        (RigidBody){&lab->figures[lab->count], 1, 1, 0.2, 0.5, {at, QUAT_IDENTITY}, {0, 0, 0}, {0, 0, 0}};
    return &lab->bodies[lab->count++];
}

static Lab on(Figure ground) {
    return (Lab){.ground = {ground, ground, 1, true, 0.2, 0.5, 7}, .has_ground = true, .gravity = {0, -G, 0}};
}

static Figure plane(void) { return figure(FIGURE_PLANE, (Vec3){1, 1, 1}, NULL); }
static Figure ball(double radius) { return figure(FIGURE_SPHERE, (Vec3){radius, 0, 0}, NULL); }
static Figure cube(double half) { return figure(FIGURE_BOX, (Vec3){half, half, half}, NULL); }

// Gives the state of the last body.
static RigidState run(Lab *lab, double seconds) {
    RigidFailure failure;
    if (!lab->world) lab->world = rigid_create(lab->bodies, lab->count, &lab->link, lab->link_count, &failure);
    assert_non_null(lab->world);
    Obstacles *obstacles = obstacles_create();
    for (long i = 0; i < lround(seconds * 240); i++) {
        lab->ground.before = lab->ground.after;
        lab->ground.after.place.origin = vec3_step(lab->ground.before.place.origin, lab->conveyor, 1.0 / 240);
        obstacles_set(obstacles, &lab->ground, lab->has_ground, 1.0 / 240);
        Surroundings around = {
            .time = lab->time, .seconds = 1.0 / 240, .gravity = lab->gravity, .obstacles = obstacles};
        if (!rigid_step(lab->world, &around, lab->drives, &failure)) fail_msg("%s", failure.problem);
        size_t count;
        const RigidImpact *impacts = rigid_impacts(lab->world, &count);
        if (count && !lab->impact_count) lab->impact = impacts[0];
        lab->impact_count += count;
        lab->time += 1.0 / 240;
    }
    obstacles_destroy(obstacles);
    return rigid_state(lab->world, lab->count - 1);
}

static RigidState finish(Lab *lab, double seconds) {
    RigidState state = run(lab, seconds);
    rigid_destroy(lab->world);
    return state;
}

static Mesh *cube_points(void) {
    Mesh *mesh = mesh_create(27, 0);
    for (int i = 0; i < 27; i++)
        mesh->points[i] = (Float3){(float)(i % 3 - 1), (float)(i / 3 % 3) - 1, floorf((float)i / 9) - 1};
    return mesh;
}

// A flat floor of 10 m, in squares of half a metre.
static Mesh *tiles(void) {
    Mesh *mesh = mesh_create(441, 800);
    for (uint32_t row = 0, count = 0; row <= 20; row++)
        for (uint32_t column = 0; column <= 20; column++) {
            uint32_t i = row * 21 + column;
            mesh->points[i] = (Float3){(float)column / 2 - 5, 0, (float)row / 2 - 5};
            if (row == 20 || column == 20) continue;
            mesh->triangles[count++] = (Triangle){{i, i + 1, i + 21}};
            mesh->triangles[count++] = (Triangle){{i + 1, i + 22, i + 21}};
        }
    return mesh;
}

static void falls_and_bounces(void **state) {
    (void)state;
    Lab lab = on(plane());
    add(&lab, ball(0.1), (Vec3){0, 2.1, 0})->bounce = 0.8;
    assert_near(run(&lab, 0.5).centre.y, 2.1 - G / 8, 1e-9);
    assert_near(finish(&lab, 1.8 * sqrt(4 / G) - 0.5).centre.y, 0.1 + 2 * 0.64, 0.015);
    assert_int_equal(lab.impact_count, 1);
    assert_int_equal(lab.impact.other, 7);
    assert_near(lab.impact.time, sqrt(4 / G), 1e-3);
    assert_near(lab.impact.speed * lab.impact.normal.y, sqrt(4 * G), 0.05);
}

static void equal_balls_exchange_velocities(void **state) {
    (void)state;
    Lab lab = {0};
    add(&lab, ball(0.1), (Vec3){-1, 0, 0})->velocity.x = 7;
    add(&lab, ball(0.1), (Vec3){0, 0, 0})->bounce = 1;
    assert_near(finish(&lab, 0.5).velocity.x, 7, 0.01);
}

static void slides_and_rolls_down_slopes(void **state) {
    (void)state;
    Mesh *floor = tiles();
    double s = sin(radians(20)), c = cos(radians(20));
    Figure grounds[] = {plane(), figure(FIGURE_MESH, (Vec3){1, 1, 1}, floor),
                        figure(FIGURE_BOX, (Vec3){5, 1e-6, 5}, NULL)};
    Figure shapes[] = {cube(0.25), cube(0.25), ball(0.25), figure(FIGURE_CYLINDER, (Vec3){0.25, 0.4, 0}, NULL)};
    double rates[] = {s - 0.1 * c, 0, s * 5 / 7, s * 2 / 3};
    for (size_t g = 0; g < COUNT_OF(grounds); g++)
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            Lab lab = on(grounds[g]);
            lab.gravity = (Vec3){G * s, -G * c, 0};
            RigidBody *body = add(&lab, shapes[i], (Vec3){0, 0.25, 0.1});
            body->friction = i == 0 ? 0.02 : 0.5;
            if (i == 3) body->pose.rotate = quat_axis_angle((Vec3){1, 0, 0}, PI / 2);
            assert_near(finish(&lab, 1).velocity.x, G * rates[i], 0.03);
        }
    mesh_destroy(floor);
}

static void stacks_stand_and_sleep(void **state) {
    (void)state;
    Mesh *points = cube_points();
    Vec3 size = {0.25, 0.25, 0.25};
    Figure shapes[] = {cube(0.25), figure(FIGURE_MESH, size, points), figure(FIGURE_CYLINDER, size, NULL)};
    for (size_t k = 0; k < COUNT_OF(shapes); k++) {
        Lab lab = on(plane());
        for (int i = 0; i < 10; i++)
            add(&lab, shapes[k], (Vec3){0, 0.25 + i * 0.5, 0})->pose.rotate =
                quat_axis_angle((Vec3){0, 1, 0}, (double)k * i);
        RigidState top = finish(&lab, 10);
        assert_near(vec3_length(vec3_sub(top.centre, (Vec3){0, 4.75, 0})), 0, 0.01);
        assert_true(top.is_asleep);
    }
    mesh_destroy(points);
}

static void sleepers_wake(void **state) {
    (void)state;
    for (int cause = 0; cause < 3; cause++) {
        Lab lab = on(figure(FIGURE_BOX, (Vec3){5, 0.1, 5}, NULL));
        lab.ground.is_still = false;
        for (int i = 0; i < 2; i++) add(&lab, cube(0.25), (Vec3){0, 0.35 + i * 0.5, 0});
        assert_true(run(&lab, 1).is_asleep);
        if (cause == 0) lab.has_ground = false;
        if (cause == 1) lab.conveyor.x = 0.5;
        if (cause == 2) lab.drives[0].force.y = 2 * (G + 1);
        assert_near(vec3_length(finish(&lab, 1).velocity), ((double[]){G, 0.5, 1})[cause], 0.02);
    }
}

static void bullets_do_not_tunnel(void **state) {
    (void)state;
    Mesh *floor = tiles(), *points = cube_points();
    Figure grounds[] = {figure(FIGURE_MESH, (Vec3){9, 9, 9}, floor), figure(FIGURE_BOX, (Vec3){50, 0.001, 50}, NULL)};
    Figure shapes[] = {ball(0.01), cube(0.01), figure(FIGURE_MESH, (Vec3){0.01, 0.01, 0.01}, points),
                       figure(FIGURE_CAPSULE, (Vec3){0.01, 0.02, 0}, NULL)};
    for (int i = 0; i < 40; i++) {
        Lab lab = on(grounds[i % 2]);
        RigidBody *body = add(&lab, shapes[i / 2 % 4], (Vec3){0.013 * i, 1 + 0.1 * i, 0});
        body->velocity.y = -200;
        body->pose.rotate = quat_from_turn((Vec3){i, 2 * i, 1});
        assert_true(finish(&lab, 0.1).centre.y > 0);
    }
    mesh_destroy(floor);
    mesh_destroy(points);
}

static void hulls_have_true_moments(void **state) {
    (void)state;
    Mesh *points = cube_points();
    Hull *hull = hull_create(points, (Vec3){1, 2, -3});
    assert_int_equal(hull->faces.count, 6);
    assert_near(hull->volume, 48, 1e-9);
    assert_near(hull->moments.y.y, 48.0 * 4 / 3, 1e-9);
    hull_destroy(hull);
    hull = hull_create(points, (Vec3){1, 0, 0});
    assert_true(hull->volume > 0);
    hull_destroy(hull);
    assert_null(hull_create(points, (Vec3){0, 0, 0}));
    mesh_destroy(points);
}

// Two balls, of 1/9 and 8/9 of the mass, on a hinge at the body's origin.
static void a_compound_swings_with_its_period(void **state) {
    (void)state;
    Lab lab = {.gravity = {0, -G, 0},
               .link = {.type = RIGID_HINGE, .second = RIGID_NOBODY, .axis = {0, 0, 1}},
               .link_count = 1};
    RigidBody *body = add(&lab, ball(0.2), (Vec3){0, 0, 0});
    lab.figures[1] = ball(0.4);
    lab.figures[1].place.origin.y = -0.9;
    body->figure_count = 2;
    body->pose.rotate = quat_axis_angle((Vec3){0, 0, 1}, 0.1);
    double period = 2 * PI * sqrt((0.4 * 0.04 + 8 * (0.4 * 0.16 + 0.81)) / 9 / (G * 0.8));
    assert_near(run(&lab, 2 * period).centre.x, 0.8 * sin(0.1), 1e-3);
    assert_near(finish(&lab, period / 4).centre.x, 0, 3e-3);
}

static void motors_run_up_to_limits(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        Lab lab = {.link = {.type = i % 2 ? RIGID_HINGE : RIGID_SLIDER,
                            .first = 1,
                            .second = i < 2 ? RIGID_NOBODY : 0,
                            .axis = {0, 0, 2},
                            .has_limits = true,
                            .high = 4,
                            .has_motor = true,
                            .motor = 2,
                            .strength = INFINITY},
                   .link_count = 1};
        add(&lab, cube(0.5), (Vec3){0, 0, -3});
        add(&lab, cube(0.5), (Vec3){0, 0, 0});
        lab.drives[0] = (RigidDrive){.is_held = true, .pose = lab.bodies[0].pose};
        RigidState early = run(&lab, 1), late = finish(&lab, 2);
        assert_near(i % 2 ? quat_to_turn(early.pose.rotate).z : early.centre.z, 2, 0.01);
        assert_near(i % 2 ? quat_to_turn(late.pose.rotate).z + 2 * PI : late.centre.z, 4, 0.01);
    }
}

static void links_bear_loads(void **state) {
    (void)state;
    RigidLink links[] = {
        {.type = RIGID_FIXED},
        {.type = RIGID_HINGE, .axis = {0, 0, 1}, .has_limits = true, .low = -0.5},
        {.type = RIGID_BALL, .axis = {1, 0, 0}, .has_limits = true, .high = 0.5},
        {.type = RIGID_SLIDER, .axis = {0, 1, 0}, .has_limits = true, .low = -0.3},
        {.type = RIGID_SPRING,
         .anchor = {1, 1, 0},
         .first_anchor = {1, 0, 0},
         .stiffness = 50,
         .damping = 9,
         .length = -1},
        {.type = RIGID_SPRING,
         .anchor = {1, 1, 0},
         .first_anchor = {1, 0, 0},
         .stiffness = 5,
         .has_limits = true,
         .high = 1.1},
    };
    double drops[] = {0, sin(0.5), sin(0.5), 0.3, G / 50, 0.1};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        Lab lab = {.gravity = {0, -G, 0}, .link = links[i], .link_count = 1};
        lab.link.second = RIGID_NOBODY;
        add(&lab, cube(0.3), (Vec3){1, 0, 0});
        assert_near(finish(&lab, 2).centre.y, -drops[i], 0.005);
    }
}

static void a_held_body_leaves_with_its_velocity(void **state) {
    (void)state;
    Lab lab = {.gravity = {0, -G, 0}};
    add(&lab, ball(0.5), (Vec3){0, 0, 0});
    for (int i = 1; i <= 24; i++) {
        lab.drives[0] = (RigidDrive){.is_held = true, .pose = {{i / 80.0, 0, 0}, QUAT_IDENTITY}};
        run(&lab, 1.0 / 240);
    }
    lab.drives[0].is_held = false;
    assert_near(vec3_length(vec3_sub(finish(&lab, 1).centre, (Vec3){3.3, -G / 2, 0})), 0, 1e-6);
}

static void piles_repeat_and_come_to_rest(void **state) {
    (void)state;
    Mesh *rock = mesh_create(30, 0);
    for (uint64_t i = 0; i < 30; i++) {
        uint64_t bits = hash_mix(1, i);
        rock->points[i] = float3_normalize(
            (Float3){(float)(bits & 255) - 128, (float)(bits >> 8 & 255) - 128, (float)(bits >> 16 & 255) - 128});
    }
    Lab labs[2] = {on(plane()), on(plane())};
    for (int k = 0; k < 2; k++)
        for (int i = 0; i < 15; i++) {
            FigureForm form = i % 5 == 4 ? FIGURE_MESH : (FigureForm)(i % 5);
            add(&labs[k], figure(form, (Vec3){0.2, 0.2, 0.2}, rock), (Vec3){0.1 * sin(i), 0.5 + 0.8 * i, 0})
                ->pose.rotate = quat_from_turn((Vec3){i, 1, -i});
        }
    run(&labs[0], 1);
    RigidState whole = run(&labs[1], 4), parted = finish(&labs[0], 3);
    assert_memory_equal(&whole.pose, &parted.pose, sizeof whole.pose);
    for (size_t i = 0; i < 15; i++) assert_near(rigid_state(labs[1].world, i).centre.y, 0.5, 0.4);
    rigid_destroy(labs[1].world);
    mesh_destroy(rock);
}

static void failures_name_the_body(void **state) {
    (void)state;
    Lab lab = {0};
    RigidFailure failure;
    add(&lab, ball(1), (Vec3){0, 0, 0});
    add(&lab, ball(1), (Vec3){5, 0, 0})->mass = 0;
    assert_null(rigid_create(lab.bodies, 2, NULL, 0, &failure));
    assert_int_equal(failure.body, 1);
    lab.bodies[1].mass = 1;
    double forces[] = {NAN, 1e300, 1e8};
    for (size_t i = 0; i < COUNT_OF(forces); i++) {
        RigidWorld *world = rigid_create(lab.bodies, 2, NULL, 0, &failure);
        lab.drives[1].force.x = forces[i];
        int steps = 0;
        while (steps < 9 && rigid_step(world, &(Surroundings){.seconds = 1.0 / 240}, lab.drives, &failure)) steps++;
        assert_true(steps < 9);
        assert_int_equal(failure.body, 1);
        rigid_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(falls_and_bounces),
        cmocka_unit_test(equal_balls_exchange_velocities),
        cmocka_unit_test(slides_and_rolls_down_slopes),
        cmocka_unit_test(stacks_stand_and_sleep),
        cmocka_unit_test(sleepers_wake),
        cmocka_unit_test(bullets_do_not_tunnel),
        cmocka_unit_test(hulls_have_true_moments),
        cmocka_unit_test(a_compound_swings_with_its_period),
        cmocka_unit_test(motors_run_up_to_limits),
        cmocka_unit_test(links_bear_loads),
        cmocka_unit_test(a_held_body_leaves_with_its_velocity),
        cmocka_unit_test(piles_repeat_and_come_to_rest),
        cmocka_unit_test(failures_name_the_body),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
