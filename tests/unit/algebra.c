// Rotations and transforms, against closed forms and by seeded round trips.
#include "runtime/signal/algebra.h"
#include "lang/base/hash.h"
#include "runtime/math/vec.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROUNDS = 300 };

// Each result is a few dozen operations on numbers up to 360.
#define assert_near(actual, expected) assert_true(fabs((actual).number - (expected)) < 1e-10)

static const char *const orders[] = {"XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "XYX", "XZX",
                                     "YXY", "YZY", "ZXZ", "ZYZ", "xyz", "xzy", "yxz", "yzx",
                                     "zxy", "zyx", "xyx", "xzx", "yxy", "yzy", "zxz", "zyz"};

// In -1..1.
static double draw(uint64_t *seed) {
    *seed = hash_mix(*seed, 1);
    return (double)(*seed >> 11) * 0x1p-52 - 1;
}

static SVec3 draw_vector(uint64_t *seed) {
    double x = draw(seed), y = draw(seed);
    return svec3(x, y, draw(seed));
}

static SQuat draw_rotation(Graph *graph, uint64_t *seed) {
    SVec3 v = draw_vector(seed);
    return squat_normalize(graph, (SQuat){scalar(draw(seed)), v.x, v.y, v.z});
}

static void assert_vector(SVec3 actual, SVec3 expected) {
    assert_near(actual.x, expected.x.number);
    assert_near(actual.y, expected.y.number);
    assert_near(actual.z, expected.z.number);
}

static void assert_rotation(Graph *graph, SQuat actual, SQuat expected) {
    actual = squat_align(graph, actual, expected);
    assert_near(actual.w, expected.w.number);
    assert_vector(squat_vector(actual), squat_vector(expected));
}

static void assert_transform(const SAffine *actual, const SAffine *expected) {
    assert_vector(actual->x, expected->x);
    assert_vector(actual->y, expected->y);
    assert_vector(actual->z, expected->z);
    assert_vector(actual->origin, expected->origin);
}

static void quarter_turns_are_exact(void **state) {
    const double cosines[] = {1, 0, -1, 0};
    for (int quarters = -12; quarters <= 12; quarters++) {
        SVec3 v = squat_rotate(*state, squat_about(*state, 2, scalar(90 * quarters)), svec3(1, 0, 0));
        assert_true(v.x.number == cosines[(quarters + 12) % 4] && v.y.number == cosines[(quarters + 15) % 4]);
    }
}

static void turns_follow_rodrigues_formula(void **state) {
    Graph *graph = *state;
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        SVec3 axis = draw_vector(&seed), k = svec3_normalize(graph, axis), v = draw_vector(&seed), found_axis;
        double angle = 179 * draw(&seed), c = cos(radians(angle)), s = sin(radians(angle));
        SVec3 expected =
            svec3_add(graph, svec3_scale(graph, v, scalar(c)), svec3_scale(graph, svec3_cross(graph, k, v), scalar(s)));
        expected = svec3_add(graph, expected, svec3_scale(graph, k, scalar(svec3_dot(graph, k, v).number * (1 - c))));
        SQuat q = squat_axis_angle(graph, axis, scalar(angle));
        assert_vector(squat_rotate(graph, q, v), expected);
        assert_vector(squat_rotate(graph, squat_inverse(graph, q), expected), v);
        Scalar found_angle;
        squat_to_axis_angle(graph, q, &found_axis, &found_angle);
        assert_near(found_angle, fabs(angle));
        assert_vector(found_axis, angle < 0 ? svec3_neg(graph, k) : k);
    }
}

static void slerp_keeps_a_constant_speed(void **state) {
    Graph *graph = *state;
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        SQuat a = draw_rotation(graph, &seed), b = draw_rotation(graph, &seed);
        double t = fabs(draw(&seed)), whole = degrees(2 * acos(fabs(squat_dot(graph, a, b).number)));
        SQuat between = squat_slerp(graph, a, b, scalar(t));
        assert_near(squat_angle_between(graph, a, between), t * whole);
        assert_near(squat_angle_between(graph, between, b), (1 - t) * whole);
        assert_rotation(graph, squat_slerp(graph, a, a, scalar(t)), a);
    }
}

static void euler_orders_compose_as_stated(void **state) {
    Scalar angles[] = {scalar(90), scalar(90), scalar(0)};
    assert_vector(squat_rotate(*state, squat_euler(*state, "XYZ", angles), svec3(0, 0, 1)), svec3(1, 0, 0));
    assert_vector(squat_rotate(*state, squat_euler(*state, "xyz", angles), svec3(0, 0, 1)), svec3(0, -1, 0));
    const char *const wrong[] = {"", "XY", "XYZX", "XXY", "XYY", "XyZ", "ABC"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) assert_false(euler_order_is_valid(wrong[i]));
}

static void euler_angles_come_back(void **state) {
    uint64_t seed = 3;
    for (int round = 0; round < 24 * 50; round++) {
        const char *order = orders[round % 24];
        assert_true(euler_order_is_valid(order));
        double centre = order[0] == order[2] ? 90 : 0;
        SVec3 v = draw_vector(&seed);
        Scalar angles[] = {scalar(179 * v.x.number), scalar(centre + 89 * v.y.number), scalar(179 * v.z.number)},
               found[3];
        squat_to_euler(*state, squat_euler(*state, order, angles), order, found);
        assert_vector(svec3_load(found), svec3_load(angles));

        angles[1] = scalar(centre + copysign(90, v.y.number));
        SQuat locked = squat_euler(*state, order, angles);
        squat_to_euler(*state, locked, order, found);
        assert_rotation(*state, squat_euler(*state, order, found), locked);
        assert_true(found[2].number == 0);
    }
}

static void from_to_takes_the_least_turn(void **state) {
    Graph *graph = *state;
    uint64_t seed = 4;
    for (int round = 0; round < ROUNDS; round++) {
        SVec3 from = round < 3 ? svec3(round == 0, round == 1, round == 2) : draw_vector(&seed);
        SVec3 to = round < 50 ? svec3_scale(graph, from, scalar(-3)) : draw_vector(&seed);
        SQuat q = squat_from_to(graph, from, to);
        assert_vector(svec3_normalize(graph, squat_rotate(graph, q, from)), svec3_normalize(graph, to));
        assert_near(squat_angle_between(graph, q, squat_identity()), svec3_angle_between(graph, from, to).number);
    }
    assert_rotation(graph, squat_from_to(graph, svec3(0, 0, 0), svec3(0, 0, 0)), squat_identity());
}

static void looking_keeps_the_horizon_level(void **state) {
    Graph *graph = *state;
    SVec3 ahead = svec3(0, 0, -1), up = svec3(0, 1, 0);
    uint64_t seed = 5;
    for (int round = 0; round < ROUNDS; round++) {
        SVec3 direction = svec3_normalize(graph, draw_vector(&seed)),
              forward = svec3_normalize(graph, draw_vector(&seed));
        SQuat q = squat_look(graph, direction, ahead, up);
        assert_vector(squat_rotate(graph, q, ahead), direction);
        assert_near(squat_rotate(graph, q, svec3(1, 0, 0)).y, 0);
        assert_true(squat_rotate(graph, q, up).y.number > 0);
        assert_vector(squat_rotate(graph, squat_look(graph, direction, forward, up), forward), direction);
    }
    assert_vector(squat_rotate(graph, squat_look(graph, svec3(0, -2, 0), ahead, up), up), svec3(0, 0, -1));
    assert_vector(squat_rotate(graph, squat_look(graph, svec3(0, 2, 0), ahead, up), up), svec3(0, 0, 1));
    assert_rotation(graph, squat_look(graph, svec3(0, 0, 0), ahead, up), squat_identity());
}

static void transforms_come_apart_even_when_mirrored_or_flat(void **state) {
    Graph *graph = *state;
    uint64_t seed = 6;
    for (int round = 0; round < ROUNDS; round++) {
        SVec3 v = draw_vector(&seed);
        SVec3 scale = svec3(round & 1 ? 0 : v.x.number, round & 2 ? 0 : v.y.number, round & 4 ? 0 : v.z.number);
        SAffine m = saffine_compose(graph, v, draw_rotation(graph, &seed), scale);
        SAffine again = saffine_compose(graph, v, saffine_rotation(graph, &m), saffine_scale(graph, &m));
        assert_transform(&again, &m);
    }
}

static void inverses_undo(void **state) {
    const SAffine identity = {svec3(1, 0, 0), svec3(0, 1, 0), svec3(0, 0, 1), svec3(0, 0, 0)};
    uint64_t seed = 7;
    for (int round = 0; round < ROUNDS; round++) {
        Scalar cells[12];
        for (int i = 0; i < 12; i++) cells[i] = scalar(draw(&seed) + (i % 4 == 0 ? 3 : 0)); // far from flat
        SAffine m = saffine_load(cells), inverse = saffine_inverse(*state, &m),
                product = saffine_mul(*state, &inverse, &m);
        assert_transform(&product, &identity);
    }
}

static void formulas_agree_with_plain_numbers(void **state) {
    Graph *graph = *state;
    Scalar angles[] = {s_input(graph, INPUT_TIME, 0), scalar(20), scalar(-70)}, found[3];
    SAffine m = saffine_compose(graph, svec3(0, 0, 0), squat_euler(graph, "ZXY", angles), svec3(1, 2, 3));
    squat_to_euler(graph, saffine_rotation(graph, &m), "ZXY", found);
    for (double time = -170; time < 180; time += 17) {
        assert_near(scalar(scalar_at(graph, found[0], time)), time);
        assert_near(scalar(scalar_at(graph, found[2], time)), -70);
    }
}

static int create_graph(void **state) {
    *state = graph_create(100000);
    return 0;
}

static int destroy_graph(void **state) {
    graph_destroy(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quarter_turns_are_exact),
        cmocka_unit_test(turns_follow_rodrigues_formula),
        cmocka_unit_test(slerp_keeps_a_constant_speed),
        cmocka_unit_test(euler_orders_compose_as_stated),
        cmocka_unit_test(euler_angles_come_back),
        cmocka_unit_test(from_to_takes_the_least_turn),
        cmocka_unit_test(looking_keeps_the_horizon_level),
        cmocka_unit_test(transforms_come_apart_even_when_mirrored_or_flat),
        cmocka_unit_test(inverses_undo),
        cmocka_unit_test(formulas_agree_with_plain_numbers),
    };
    return cmocka_run_group_tests(tests, create_graph, destroy_graph);
}
