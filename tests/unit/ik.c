#include "runtime/rig/ik.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { MOST_JOINTS = 16 };
static const Vec3 X = {1, 0, 0}, Y = {0, 1, 0}, Z = {0, 0, 1};

typedef struct {
    Trs pose[MOST_JOINTS];
    Affine places[MOST_JOINTS];
} Solved;

static double uniform(uint64_t *seed) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (double)(*seed >> 11) / 0x1p52 - 1;
}

static Vec3 scatter(uint64_t *seed, double size) {
    double x = uniform(seed), y = uniform(seed), z = uniform(seed);
    return vec3_scale((Vec3){x, y, z}, size);
}

static double gap(Vec3 a, Vec3 b) { return vec3_length(vec3_sub(a, b)); }

static void assert_below(double value, double bound) {
    if (!(value < bound)) fail_msg("%g is not below %g", value, bound);
}

// Bones of length 1, up Y.
static Skeleton *column(int bones) {
    Skeleton *skeleton = skeleton_create();
    for (int i = 0; i <= bones; i++) skeleton_add(skeleton, "j", i - 1, (Trs){{0, i > 0, 0}, QUAT_IDENTITY, {1, 1, 1}});
    return skeleton;
}

static void hinge(Skeleton *skeleton, int index, Vec3 axis, double least, double most) {
    Joint *joint = &skeleton->joints.items[index];
    joint->axis = axis;
    joint->least = radians(least);
    joint->most = radians(most);
}

static Reach reach_for(const Skeleton *skeleton, Vec3 target) {
    return (Reach){.joint = (int)skeleton->joints.count - 1, .bones = MOST_JOINTS, .target = target, .weight = 1};
}

static Solved solve(const Skeleton *skeleton, Reach reach) {
    Solved solved;
    movement_pose(NULL, skeleton, 0, solved.pose);
    ik_reach(skeleton, &reach, solved.pose);
    skeleton_place(skeleton, solved.pose, solved.places);
    return solved;
}

static void two_bones_meet_the_law_of_cosines(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        Skeleton *leg = column(2);
        if (trial % 2) hinge(leg, 1, X, trial % 4 == 1 ? -2 : -179, trial % 4 == 1 ? 179 : 0);
        Reach reach = reach_for(leg, scatter(&seed, 1.15));
        reach.has_pole = true;
        reach.pole = scatter(&seed, 3);
        Vec3 along = vec3_normalize(reach.target), half = vec3_scale(reach.target, 0.5);
        Vec3 side = vec3_normalize(vec3_step(reach.pole, along, -vec3_dot(reach.pole, along)));
        Solved solved = solve(leg, reach);
        assert_below(gap(solved.places[2].origin, reach.target), 1e-8);
        assert_below(gap(solved.places[1].origin, vec3_step(half, side, sqrt(1 - vec3_dot(half, half)))), 1e-5);
        skeleton_release(leg);
    }
}

static void a_pole_chooses_the_side_of_a_flat_arm(void **state) {
    (void)state;
    Skeleton *arm = column(2);
    for (int i = 0; i < 2; i++) hinge(arm, i, Z, -INFINITY, INFINITY);
    Reach reach = reach_for(arm, (Vec3){1, 1, 0});
    reach.has_pole = true;
    for (int i = 0; i < 2; i++) {
        reach.pole = i ? X : Y;
        assert_below(gap(solve(arm, reach).places[1].origin, reach.pole), 1e-8);
    }
    skeleton_release(arm);
}

static void targets_on_the_line_and_out_of_reach(void **state) {
    (void)state;
    for (int bones = 2; bones < 14; bones += 3) {
        Skeleton *chain = column(bones);
        for (int step = -12; step <= 12; step++)
            for (int i = 0; i < 2; i++) {
                Vec3 whole = vec3_scale(i ? X : Y, bones);
                Solved solved = solve(chain, reach_for(chain, vec3_scale(whole, step / 8.0)));
                assert_below(gap(solved.places[bones].origin, vec3_scale(whole, fmax(-1, fmin(1, step / 8.0)))), 1e-6);
            }
        skeleton_release(chain);
    }
}

static void scaled_joints_and_empty_bones_reach(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int trial = 0; trial < 60; trial++) {
        Skeleton *chain = column(7);
        for (int i = 0; i < 7; i++) {
            Trs *rest = &chain->joints.items[i].rest;
            rest->scale = vec3_add((Vec3){i == 2 ? -1 : 1, 1, 1}, scatter(&seed, 0.2));
            rest->rotate = quat_from_turn(scatter(&seed, 0.4));
        }
        chain->joints.items[2 + trial % 6].rest.translate = (Vec3){0, 0, 0};
        Reach reach = reach_for(chain, scatter(&seed, 1.2));
        reach.bones = 6;
        Solved solved = solve(chain, reach);
        assert_below(gap(solved.places[7].origin, reach.target), 1e-6);
        assert_memory_equal(&solved.pose[0], &chain->joints.items[0].rest, sizeof(Trs));
        chain->joints.items[trial % 7].rest.scale = (Vec3){0, 0, 0};
        assert_true(vec3_is_finite(solve(chain, reach).places[7].origin));
        skeleton_release(chain);
    }
}

// For a small move, the least sum of squared turns gives each joint a turn in proportion to its lever.
static void a_small_move_is_shared_among_the_joints(void **state) {
    (void)state;
    Skeleton *chain = column(5);
    for (int i = 1; i < 5; i++) chain->joints.items[i].rest.rotate = quat_axis_angle(Z, 0.6);
    Solved rest = solve(chain, (Reach){0});
    Vec3 end = rest.places[5].origin;
    Solved still = solve(chain, reach_for(chain, end)), moved = solve(chain, reach_for(chain, vec3_step(end, Z, 0.01)));
    double levers = 0, turns = 0;
    for (int i = 0; i < 5; i++) {
        assert_below(quat_angle_between(still.pose[i].rotate, rest.pose[i].rotate), 1e-9);
        levers += pow(gap(end, rest.places[i].origin), 2);
        turns += pow(quat_angle_between(moved.pose[i].rotate, rest.pose[i].rotate), 2);
    }
    assert_below(sqrt(turns), 1.15 * 0.01 / sqrt(levers));
    skeleton_release(chain);
}

static Skeleton *robot(void) {
    Skeleton *arm = column(4);
    hinge(arm, 0, Y, -INFINITY, INFINITY);
    hinge(arm, 1, X, -100, 100);
    hinge(arm, 2, X, 0, 150);
    hinge(arm, 3, X, -90, 90);
    return arm;
}

static void hinges_reach_within_their_limits(void **state) {
    (void)state;
    uint64_t seed = 3;
    Skeleton *arm = robot();
    for (int trial = 0; trial < 200; trial++) {
        Solved goal;
        movement_pose(NULL, arm, 0, goal.pose);
        for (int i = 0; i < 4; i++)
            goal.pose[i].rotate = quat_axis_angle(i ? X : Y, i ? 0.75 + 0.75 * uniform(&seed) : 3 * uniform(&seed));
        skeleton_place(arm, goal.pose, goal.places);
        Vec3 target = trial % 2 ? goal.places[4].origin : scatter(&seed, 5);
        Solved solved = solve(arm, reach_for(arm, target));
        if (trial % 2) assert_below(gap(solved.places[4].origin, target), 1e-4);
        for (int i = 1; i < 4; i++) {
            Vec3 turn = quat_to_turn(solved.pose[i].rotate);
            assert_below(hypot(turn.y, turn.z), 1e-9);
            assert_below(fmax(turn.x - arm->joints.items[i].most, arm->joints.items[i].least - turn.x), 1e-9);
        }
    }
    skeleton_release(arm);
}

static void tight_hinges_under_a_ball_joint_do_not_jam(void **state) {
    (void)state;
    Skeleton *tail = column(8);
    for (int i = 1; i < 8; i++) hinge(tail, i, Z, -30, 30);
    Vec3 target = {4.61859, 1.3118, 3.96869};
    assert_below(gap(solve(tail, reach_for(tail, target)).places[8].origin, target), 1e-6);
    skeleton_release(tail);
}

// Lines that pass in and out of reach. No solver is continuous at the root or straight behind it, so they keep off.
static void sweeps_are_continuous(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (int trial = 0; trial < 24; trial++) {
        bool is_robot = trial % 4 == 3;
        int bones = is_robot ? 4 : 2 + trial % 7;
        Skeleton *chain = is_robot ? robot() : column(bones);
        for (int i = 1; i < bones && trial % 4 == 1; i++)
            chain->joints.items[i].rest.rotate = quat_from_turn(scatter(&seed, 0.3));
        for (int i = 1; i < bones && trial % 4 == 2; i++) hinge(chain, i, X, -5, 120);
        Vec3 from = scatter(&seed, bones), to = scatter(&seed, 0.4 * bones);
        if (is_robot)
            from.z = to.z = 1;
        else
            from.y = to.y = 0.3 * bones;
        Solved before = solve(chain, reach_for(chain, from));
        for (int step = 1; step <= 200; step++) {
            Solved after = solve(chain, reach_for(chain, vec3_lerp(from, to, step / 200.0)));
            // A taut chain bends as the square root of its slack, which bounds the step.
            for (int i = 0; i <= bones; i++)
                assert_below(gap(before.places[i].origin, after.places[i].origin), sqrt(bones * gap(from, to) / 200));
            before = after;
        }
        skeleton_release(chain);
    }
}

// Bends joint 2 alone, by `time` radians.
static void bow(const Movement *self, const Skeleton *skeleton, double time, Trs *pose) {
    (void)self;
    (void)skeleton;
    pose[2].rotate = quat_axis_angle(Z, time);
}

static void like_prefers_the_poses_of_a_movement(void **state) {
    (void)state;
    Skeleton *chain = column(4);
    Posture *posture = posture_create(chain, &(Movement){.class = &(MovementClass){.pose = bow}, .duration = 2.4});
    Reach reach = reach_for(chain, (Vec3){-2, 2, 0});
    assert_below(0.2, gap(solve(chain, reach).places[2].origin, (Vec3){0, 2, 0}));
    reach.like = posture;
    Solved solved = solve(chain, reach);
    assert_below(gap(solved.places[4].origin, reach.target), 1e-8);
    assert_below(gap(solved.places[2].origin, (Vec3){0, 2, 0}), 0.03);
    posture_destroy(posture);
    skeleton_release(chain);
}

static void aim_and_weight(void **state) {
    (void)state;
    Skeleton *chain = column(1);
    Reach half = reach_for(chain, X);
    half.weight = 0.5;
    assert_below(gap(solve(chain, half).places[1].origin, (Vec3){sqrt(0.5), sqrt(0.5), 0}), 1e-9);
    Solved s = solve(chain, (Reach){0});
    s.pose[0].scale = (Vec3){3, 1, 0.5};
    ik_aim(chain, &(Aim){1, Z, {2, 3, 1}, 1}, s.pose);
    skeleton_place(chain, s.pose, s.places);
    assert_below(gap(vec3_normalize(s.places[1].z), (Vec3){2 / 3.0, 2 / 3.0, 1 / 3.0}), 1e-9);
    hinge(chain, 1, Y, -30, 30);
    s = solve(chain, (Reach){0});
    ik_aim(chain, &(Aim){1, Z, {5, 4, 0}, 0.5}, s.pose);
    assert_below(quat_angle_between(s.pose[1].rotate, quat_axis_angle(Y, radians(15))), 1e-9);
    skeleton_release(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_bones_meet_the_law_of_cosines),
        cmocka_unit_test(a_pole_chooses_the_side_of_a_flat_arm),
        cmocka_unit_test(targets_on_the_line_and_out_of_reach),
        cmocka_unit_test(scaled_joints_and_empty_bones_reach),
        cmocka_unit_test(a_small_move_is_shared_among_the_joints),
        cmocka_unit_test(hinges_reach_within_their_limits),
        cmocka_unit_test(tight_hinges_under_a_ball_joint_do_not_jam),
        cmocka_unit_test(sweeps_are_continuous),
        cmocka_unit_test(like_prefers_the_poses_of_a_movement),
        cmocka_unit_test(aim_and_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
