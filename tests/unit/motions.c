#include "runtime/io/bvh.h"
#include "runtime/rig/clip.h"
#include "runtime/rig/edits.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define HEAD                                                                                                           \
    "HIERARCHY\nROOT rig:my hips\n{\nOFFSET 0 5 0\nCHANNELS 4 Xposition Yposition Zposition Yrotation\n"               \
    "JOINT arm {\r\nOFFSET 0 2 0\nCHANNELS 2 Zrotation Xrotation\nEnd Site\n{\nOFFSET 0 1 0\n}\n}\n}\nMOTION\n"
// The hips go 4 along X and sink a little, while the arm turns by 80 degrees about Z.
#define STRIDE HEAD "Frames: 3\nFrame Time:\t.5\n0 5 0 0 0 0\n\n2 4.95 0 0 4e1 0\n4 4.9 0 0 80 0"

// Keys are floats.
static void assert_near(double got, double wanted) {
    if (!(fabs(got - wanted) < 1e-4)) fail_msg("%g is not %g", got, wanted);
}

static Movement *parse(const char *text, const char *problem, const char *warning) {
    Text problems = {0}, warnings = {0};
    Movement *movement = read_bvh(text, strlen(text), &problems, &warnings);
    assert_string_equal(text_chars(&problems), problem);
    assert_string_equal(text_chars(&warnings), warning);
    text_free(&problems);
    text_free(&warnings);
    return movement;
}

static Trs joint_at(const Movement *movement, int joint, double time) {
    Trs pose[2];
    movement_pose(movement, movement->skeleton, time, pose);
    return pose[joint];
}

static double arm_at(const Movement *movement, double time) {
    return quat_to_turn(joint_at(movement, 1, time).rotate).z * 180 / PI;
}

// Releases the movement.
static void check(Movement *movement, double time, double x, double degrees) {
    assert_near(joint_at(movement, 0, time).translate.x, x);
    assert_near(arm_at(movement, time), degrees);
    movement_release(movement);
}

static Dial *constant(double number) { return dial_create((Scalar[]){scalar(number)}, 1); }

static void bvh_is_read_as_written(void **state) {
    (void)state;
    Movement *m = parse(STRIDE, "", "");
    assert_string_equal(m->names.items[0], "rig:my hips");
    assert_near(m->duration, 1);
    assert_near(m->skeleton->joints.items[1].tip.y, 1);
    assert_near(arm_at(m, 9), 80);
    check(m, 0.25, 1, 20);
    m = parse(HEAD "Frames: 7\nFrame Time: 1\n0 0 0 0 90 90\n", "", "it says that it has 7 frames, but it has 1\n");
    assert_near(quat_rotate(joint_at(m, 1, 0).rotate, (Vec3){0, 1, 0}).z, 1);
    movement_release(m);
    assert_null(parse(HEAD "Frames: 1\nFrame Time: 1\n0 0\n",
                      "line 18: this frame has 2 numbers, but there are 6 channels", ""));
}

static void positions_that_would_collapse_bones_are_added(void **state) {
    (void)state;
    Movement *m = parse("HIERARCHY ROOT a { OFFSET 0 0 0 JOINT b { OFFSET 0 2 0 CHANNELS 1 Yposition } }\n"
                        "MOTION\nFrames: 1\nFrame Time: 1\n0.1",
                        "", "");
    assert_near(joint_at(m, 1, 0).translate.y, 2.1);
    movement_release(m);
}

static void a_file_cut_anywhere_is_read_or_refused_with_a_line(void **state) {
    (void)state;
    for (size_t length = 0; length < strlen(STRIDE); length++) {
        char *cut = mem_string(STRIDE);
        cut[length] = 0;
        Text problem = {0}, warnings = {0};
        Movement *m = read_bvh(cut, length, &problem, &warnings);
        assert_true(m || strncmp(text_chars(&problem), "line ", 5) == 0);
        movement_release(m);
        text_free(&problem);
        text_free(&warnings);
        free(cut);
    }
}

static void a_cubic_track_is_a_hermite_spline(void **state) {
    (void)state;
    Track cube = {TRACK_CUBIC, 1, 2, (double[]){0, 2}, 0, (float[]){0, 0, 0, 12, 8, 0}};
    double value;
    track_sample(&cube, 1.5, false, &value);
    assert_near(value, 1.5 * 1.5 * 1.5);
}

static void edits_have_their_closed_forms(void **state) {
    (void)state;
    Movement *m = parse(STRIDE, "", ""), *end = movement_retime(m, constant(1));
    check(movement_blend(m, end, constant(0.25), NULL, 0), 0, 1, 20);
    check(movement_blend(m, end, constant(1), &(Share){"arm", 0.5}, 1), 0, 0, 40);
    check(movement_blend(m, end, constant(1), &(Share){"rig:my hips", 1}, 1), 0, 4, 80);
    check(movement_layer(m, end), 0.5, 6, 120);
    check(movement_trim(m, 0.25, 0.5), 3, 2, 40);
    check(movement_loop(m, 0, false), -2.75, 1, 20);
    check(movement_loop(m, 0.5, true), 2.75, 11, 20);
    check(movement_smooth(m, 0.2), 0.5, 2, 40);
    Movement *walk = movement_loop(m, 0, true), *smooth = movement_smooth(m, 0.2);
    assert_near(joint_at(walk, 0, 100.5).translate.y, 5);
    // The corner at the start is rounded by slope * width * (1/4 - 1/pi^2).
    assert_true(fabs(arm_at(smooth, 0) - 80 * 0.2 * (0.25 - 1 / (PI * PI))) < 0.05);
    movement_release(smooth);
    movement_release(walk);
    movement_release(end);
    movement_release(m);
}

static void reducing_keeps_within_its_angle(void **state) {
    (void)state;
    Text text = {0};
    text_add(&text, HEAD "Frames: 2000\nFrame Time: 0.01\n");
    for (int i = 0; i < 2000; i++) text_format(&text, "0 5 0 0 %g 0\n", 60 * sin(i * 0.02));
    size_t keys;
    Movement *m = parse(text_chars(&text), "", ""), *few = movement_reduce(m, PI / 180, &keys);
    assert_in_range(keys, 20, 200);
    for (int i = 0; i < 3000; i++) assert_true(fabs(arm_at(few, i * 0.007) - arm_at(m, i * 0.007)) < 1.001);
    movement_release(few);
    movement_release(m);
    text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bvh_is_read_as_written),
        cmocka_unit_test(positions_that_would_collapse_bones_are_added),
        cmocka_unit_test(a_file_cut_anywhere_is_read_or_refused_with_a_line),
        cmocka_unit_test(a_cubic_track_is_a_hermite_spline),
        cmocka_unit_test(edits_have_their_closed_forms),
        cmocka_unit_test(reducing_keeps_within_its_angle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
