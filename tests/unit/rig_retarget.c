// Retargeting and foot locking, on generated figures.
#include "runtime/rig/body.h"
#include "runtime/rig/clip.h"
#include "runtime/rig/foot_lock.h"
#include "runtime/rig/retarget.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { FRAMES = 61, RATE = 30, LIMB_PARTS = 8 };

// Collar, upper arm, forearm, hand, thigh, shin, foot and toe, as a prefix for each side, the parts and the suffixes.
static const struct {
    const char *before[2], *parts[LIMB_PARTS], *after[2];
} NAMINGS[] = {
    {{"mixamorig:Left", "mixamorig:Right"},
     {"Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"},
     {"", ""}},
    {{"DEF-", "DEF-"}, {"shoulder", "upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe"}, {".L", ".R"}},
    {{"Bip01 L ", "Bip01 R "}, {"Clavicle", "UpperArm", "Forearm", "Hand", "Thigh", "Calf", "Foot", "Toe0"}, {"", ""}},
    {{"Left", "Right"}, {"Collar", "Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle", "Toe"}, {"", ""}},
    {{"l", "r"}, {"clavicle", "humerus", "radius", "wrist", "femur", "tibia", "foot", "toes"}, {"", ""}},
    {{"n1", "n2"}, {"0", "1", "2", "3", "4", "5", "6", "7"}, {"", ""}},
};

typedef struct {
    size_t naming;
    int spine;
    double size, droop, shin; // the droop of the arms, in radians; the shin's share of the leg
    Quat world;
    double twist; // how far the joints' own axes are turned
} Design;

typedef struct {
    Design design;
    Skeleton *skeleton;
    Quat turns[32];
    int limbs[SIDE_COUNT][LIMB_PARTS];
} Figure;

static int add(Figure *f, const char *name, int parent, Vec3 offset) {
    int i = (int)f->skeleton->joints.count;
    Quat back = parent == NO_JOINT ? QUAT_IDENTITY : quat_conjugate(f->turns[parent]);
    f->turns[i] = quat_from_turn(vec3_scale((Vec3){sin(i * 7), cos(i * 3), sin(i + 1)}, f->design.twist));
    offset = quat_rotate(f->design.world, vec3_scale(offset, f->design.size));
    return skeleton_add(f->skeleton, name, parent,
                        (Trs){quat_rotate(back, offset), quat_mul(back, f->turns[i]), {1, 1, 1}});
}

static Figure figure_create(Design d) {
    Figure f = {.design = d, .skeleton = skeleton_create()};
    char name[64];
    int chest = add(&f, "root", NO_JOINT, (Vec3){0, 1, 0});
    for (int i = 0; i < d.spine; i++) {
        snprintf(name, sizeof name, "back%d", i);
        chest = add(&f, name, chest, (Vec3){0, 0.4 / d.spine, 0});
    }
    add(&f, "skull", chest, (Vec3){0, 0.2, 0});
    for (int side = 0; side < SIDE_COUNT; side++) {
        double x = side == SIDE_LEFT ? 1 : -1;
        Vec3 arm = {0.3 * x * cos(d.droop), -0.3 * sin(d.droop), 0};
        const Vec3 offsets[LIMB_PARTS] = {
            {0.05 * x, 0.05, 0},   {0.1 * x, 0, 0}, arm, arm, {0.1 * x, 0, 0}, {0, -0.9 * (1 - d.shin), 0},
            {0, -0.9 * d.shin, 0}, {0, -0.1, 0.15}};
        for (int i = 0; i < LIMB_PARTS; i++) {
            snprintf(name, sizeof name, "%s%s%s", NAMINGS[d.naming].before[side], NAMINGS[d.naming].parts[i],
                     NAMINGS[d.naming].after[side]);
            f.limbs[side][i] = add(&f, name, i == 0 ? chest : i == 4 ? 0 : f.limbs[side][i - 1], offsets[i]);
        }
    }
    return f;
}

static Figure plain_figure(void) { return figure_create((Design){0, 3, 1, 0, 0.5, QUAT_IDENTITY, 0}); }

// The plain figure glides ahead on its right foot while its arms and left leg swing.
static Movement *glide(const Figure *f, double speed) {
    size_t count = f->skeleton->joints.count;
    Trs *poses = mem_alloc(FRAMES * count, sizeof *poses);
    for (size_t frame = 0; frame < FRAMES; frame++) {
        Trs *pose = poses + frame * count;
        double t = (double)frame / RATE;
        movement_pose(NULL, f->skeleton, 0, pose);
        pose[0].translate.z = speed * t;
        pose[f->limbs[SIDE_LEFT][1]].rotate = quat_from_turn((Vec3){0.3 * t, 0, -0.5 * t});
        pose[f->limbs[SIDE_RIGHT][2]].rotate = quat_from_turn((Vec3){0, 0.7 * t, 0});
        pose[f->limbs[SIDE_LEFT][4]].rotate = quat_from_turn((Vec3){-0.7 * t, 0, 0});
    }
    Movement *clip = clip_from_poses(f->skeleton, poses, FRAMES, RATE);
    free(poses);
    return clip;
}

// In the plain figure's axes and units.
static Vec3 place(const Figure *f, const Movement *movement, int joint, double time) {
    Stance stance = stance_create(f->skeleton);
    stance_sample(&stance, f->skeleton, movement, time);
    Vec3 point = stance.places[joint].origin;
    stance_free(&stance);
    return vec3_scale(quat_rotate(quat_conjugate(f->design.world), point), 1 / f->design.size);
}

static Vec3 bone(const Figure *f, const Movement *movement, int side, int part, double time) {
    return vec3_normalize(
        vec3_sub(place(f, movement, f->limbs[side][part + 1], time), place(f, movement, f->limbs[side][part], time)));
}

// Clips hold floats.
static void assert_near(Vec3 a, Vec3 b) { assert_true(vec3_length(vec3_sub(a, b)) < 1e-4); }

static void assert_performs(const Figure *f, const Movement *moved, const Figure *actor, const Movement *clip) {
    static const int bones[] = {1, 2, 4, 5, 6};
    for (int step = 0; step < 3; step++) {
        for (int side = 0; side < SIDE_COUNT; side++)
            for (size_t i = 0; i < COUNT_OF(bones); i++)
                assert_near(bone(f, moved, side, bones[i], step), bone(actor, clip, side, bones[i], step));
        assert_near(place(f, moved, f->limbs[SIDE_RIGHT][7], step), (Vec3){-0.1, 0, 0.15 + step});
    }
}

static void any_figure_performs_the_same_and_gives_it_back(void **state) {
    (void)state;
    const Quat worlds[] = {QUAT_IDENTITY, quat_from_turn((Vec3){PI / 2, 0, 0}), quat_from_turn((Vec3){0, PI, 0}),
                           quat_from_turn((Vec3){0, PI / 2, 0})};
    Figure actor = plain_figure();
    Movement *clip = glide(&actor, 1);
    for (int i = 0; i < 48; i++) {
        Figure f = figure_create((Design){(size_t)i % COUNT_OF(NAMINGS), 1 + i % 5, i % 7 ? 100 : 0.5,
                                          0.7 * (i % 11) / 5, 0.45 + 0.01 * (i % 9), worlds[i / 6 % 4], i % 5});
        Movement *moved = retarget(clip, actor.skeleton, f.skeleton, NULL),
                 *back = retarget(moved, f.skeleton, actor.skeleton, NULL);
        assert_performs(&f, moved, &actor, clip);
        assert_performs(&actor, back, &actor, clip);
        movement_release(back);
        movement_release(moved);
        skeleton_release(f.skeleton);
    }
    movement_release(clip);
    skeleton_release(actor.skeleton);
}

static void its_own_skeleton_changes_nothing(void **state) {
    (void)state;
    Figure actor = plain_figure(), twin = plain_figure();
    Movement *clip = glide(&actor, 1), *moved = retarget(clip, actor.skeleton, twin.skeleton, NULL);
    assert_ptr_equal(moved, clip);
    movement_release(moved);
    movement_release(clip);
    skeleton_release(actor.skeleton);
    skeleton_release(twin.skeleton);
}

static void a_sliding_foot_is_held_and_a_swinging_one_is_not(void **state) {
    (void)state;
    Figure f = plain_figure();
    int feet[] = {f.limbs[SIDE_LEFT][6], f.limbs[SIDE_RIGHT][6]};
    Movement *clip = glide(&f, 0.1), *locked = lock_feet(clip, feet, 2);
    for (int frame = 0; frame < FRAMES; frame++) {
        assert_near(place(&f, locked, feet[SIDE_RIGHT], (double)frame / RATE), (Vec3){-0.1, 0.1, 0.1});
        assert_near(bone(&f, locked, SIDE_RIGHT, 6, (double)frame / RATE), bone(&f, NULL, SIDE_RIGHT, 6, 0));
    }
    assert_near(place(&f, locked, feet[SIDE_LEFT], 1.5), place(&f, clip, feet[SIDE_LEFT], 1.5));
    movement_release(locked);
    movement_release(clip);
    skeleton_release(f.skeleton);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_figure_performs_the_same_and_gives_it_back),
        cmocka_unit_test(its_own_skeleton_changes_nothing),
        cmocka_unit_test(a_sliding_foot_is_held_and_a_swinging_one_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
