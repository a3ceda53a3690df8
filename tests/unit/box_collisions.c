// Which boxes overlap, against plain search, and where two boxes touch, against closed forms.
#include "runtime/math/quat.h"
#include "runtime/physics/box_tree.h"
#include "runtime/physics/convex.h"
#include "tests/unit/render_support.h"

enum { MOST_BOXES = 200 };

static Vec3 draw_vector(uint64_t *seed, double low, double high) {
    Float2 two = draw_square(seed);
    return vec3_step((Vec3){low, low, low}, (Vec3){two.x, two.y, draw_unit(seed)}, high - low);
}

static Convex box_at(Vec3 origin, Quat turn, Vec3 half) {
    return (Convex){FIGURE_BOX, half, trs_to_affine(&(Trs){origin, turn, {1, 1, 1}}), NULL};
}

typedef struct {
    int times[MOST_BOXES][MOST_BOXES];
    int allowed;
} Visits;

static bool count_visit(void *context, uint32_t lower, uint32_t higher) {
    Visits *visits = context;
    visits->times[lower][higher]++;
    return --visits->allowed != 0;
}

static void each_overlapping_pair_is_visited_once(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (size_t count = 0; count <= MOST_BOXES; count = 2 * count + 1 - count / 2) {
        Bounds boxes[MOST_BOXES];
        for (size_t i = 0; i < count; i++) {
            boxes[i].min = draw_vector(&seed, 0, 3);
            boxes[i].max = vec3_add(boxes[i].min, draw_vector(&seed, 0.1, 2));
        }
        BoxTree tree = {0};
        box_tree_build(&tree, boxes, count);
        Visits *visits = mem_zeroed(1, sizeof *visits);
        assert_true(box_tree_pairs(&tree, count_visit, visits));
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < count; j++)
                assert_int_equal(visits->times[i][j], i < j && bounds_overlap(&boxes[i], &boxes[j]));
        if (visits->allowed < -3) {
            visits->allowed = 3;
            assert_false(box_tree_pairs(&tree, count_visit, visits));
            assert_int_equal(visits->allowed, 0);
        }
        free(visits);
        array_free(&tree);
    }
}

static void bounds_are_those_of_the_corners(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int turn = 0; turn < 100; turn++) {
        Vec3 origin = draw_vector(&seed, -5, 5), half = draw_vector(&seed, 0.1, 2);
        Convex box = box_at(origin, quat_from_turn(draw_vector(&seed, -2, 2)), half);
        Bounds exact = BOUNDS_EMPTY, found = convex_bounds(&box);
        for (int i = 0; i < 8; i++)
            bounds_include(&exact, affine_point(&box.place, vec3_mul(half, (Vec3){i & 1 ? 1 : -1, i & 2 ? 1 : -1,
                                                                                  i & 4 ? 1 : -1})));
        expect_near("the lower corner's error", vec3_length(vec3_sub(found.min, exact.min)), 0, 1e-12);
        expect_near("the upper corner's error", vec3_length(vec3_sub(found.max, exact.max)), 0, 1e-12);
    }
}

// A beam along one of its own axes, rolled so that an edge is on top and another beneath, then swung about Y.
static Convex beam(int axis, double half_width, double swing, double height, Quat world) {
    const Vec3 onto_x[3] = {{0, 0, 0}, {0, 0, -PI / 2}, {0, PI / 2, 0}};
    Quat turn = quat_mul(quat_from_turn((Vec3){PI / 4, 0, 0}), quat_from_turn(onto_x[axis]));
    turn = quat_mul(world, quat_mul(quat_from_turn((Vec3){0, swing, 0}), turn));
    Vec3 half = {axis == 0 ? 3 : half_width, axis == 1 ? 3 : half_width, axis == 2 ? 3 : half_width};
    return box_at(quat_rotate(world, (Vec3){0, height, 0}), turn, half);
}

static void crossed_beams_meet_edge_to_edge(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int turn = 0; turn < 90; turn++) {
        Quat world = quat_from_turn(draw_vector(&seed, -2, 2));
        Vec3 drawn = draw_vector(&seed, 0.1, 0.4);
        double gap = turn % 2 ? 0.004 : -0.004;
        Convex upper = beam(turn % 3, drawn.x, 0.5 + 4 * drawn.z, sqrt(2) * (drawn.x + drawn.y) + gap, world);
        Convex lower = beam(turn / 3 % 3, drawn.y, 0, 0, world);
        Patch patch;
        assert_true(convex_patch(&upper, &lower, (Vec3){0, 0, 0}, 0.005, &patch));
        expect_near("the gap", patch.gap, gap, 1e-9);
        expect_near("the normal", vec3_dot(patch.normal, quat_rotate(world, (Vec3){0, 1, 0})), 1, 1e-9);
        assert_int_equal(convex_patch(&upper, &lower, (Vec3){0, 0, 0}, 0.003, &patch), gap < 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_overlapping_pair_is_visited_once),
        cmocka_unit_test(bounds_are_those_of_the_corners),
        cmocka_unit_test(crossed_beams_meet_edge_to_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
