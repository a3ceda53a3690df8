// What a Physics node gives its engines: members, figures and the surroundings of a step.
#include "runtime/builtins/builtins.h"
#include "runtime/geometry/field.h"
#include "runtime/stage/environs.h"
#include "runtime/stage/nodes.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    Sources sources;
    Diags diags;
    Limits limits;
    volatile sig_atomic_t interrupted;
    NodeApi nodes;
    Pool *pool;
    Studio *studio;
    Vm *vm;
    Environs *environs;
} Fixture;

static const Source *load_empty_file(void *context, const Source *importer, const char *name, Span span) {
    (void)importer, (void)span;
    return sources_add(&((Fixture *)context)->sources, name, "", 0, true);
}

static int set_up(void **state) {
    Fixture *fixture = *state = mem_zeroed(1, sizeof *fixture);
    fixture->limits = limits_default();
    fixture->nodes = stage_nodes();
    fixture->pool = pool_create(1);
    fixture->studio = studio_create(fixture->pool, NULL, (Watcher){0});
    fixture->vm = vm_create(&(Host){.sources = &fixture->sources,
                                    .diags = &fixture->diags,
                                    .limits = &fixture->limits,
                                    .builtins = builtin_groups,
                                    .builtin_group_count = builtin_group_count,
                                    .nodes = &fixture->nodes,
                                    .interrupted = &fixture->interrupted,
                                    .context = fixture,
                                    .load = load_empty_file,
                                    .studio = fixture->studio});
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    environs_destroy(fixture->environs);
    studio_destroy(fixture->studio, fixture->vm);
    vm_destroy(fixture->vm);
    pool_destroy(fixture->pool);
    diags_free(&fixture->diags);
    sources_free(&fixture->sources);
    free(fixture);
    return 0;
}

static Value evaluate(Fixture *fixture, const char *text) {
    Value value;
    if (!vm_eval(fixture->vm, sources_add(&fixture->sources, "test", text, strlen(text), false), &value))
        fail_msg("%s", fixture->diags.list.items[0].message);
    return value;
}

// Also gives the fixture the lab's environs.
static Lab *open_lab(Fixture *fixture, const char *text) {
    Value physics = evaluate(fixture, text);
    Lab *lab = lab_of(fixture->vm, physics.node);
    value_release(fixture->vm, physics);
    fixture->environs = environs_create(lab, false);
    return lab;
}

static const Obstacle *obstacles_at(Fixture *fixture, size_t step, size_t expected) {
    const Surroundings *surroundings = environs_at(fixture->environs, step);
    assert_non_null(surroundings);
    size_t count;
    const Obstacle *list = obstacles_list(surroundings->obstacles, &count);
    assert_int_equal(count, expected);
    return list;
}

static void assert_near(Vec3 got, double x, double y, double z) {
    if (!(vec3_length(vec3_sub(got, (Vec3){x, y, z})) < 1e-5))
        fail_msg("(%g, %g, %g) is not (%g, %g, %g)", got.x, got.y, got.z, x, y, z);
}

static Vec3 placed_point(const Figure *figure, size_t index) {
    return affine_point(&figure->place, vec3_mul(to_vec3(figure->mesh->points[index]), figure->size));
}

static void a_node_used_twice_is_two_members(void **state) {
    Lab *lab = open_lab(*state, "Physics { translate: (9, 9, 9), let wall = Collider { Box {} }, Sphere {}\n"
                                "Group { name: \"left\", translate: (-1, 0, 0), Group { wall } }\n"
                                "Group { translate: (time, 0, 0), visible: false, wall } }");
    assert_int_equal(lab->members.count, 2);
    const Member *left = &lab->members.items[0], *right = &lab->members.items[1];
    assert_string_equal(left->name->chars, "left");
    assert_true(!left->is_carried && right->is_carried && !right->name);
    Pass pass;
    Context root = lab_begin(lab, &pass, 3);
    assert_near(lab_parent(&root, left).transform.origin, -1, 0, 0);
    assert_near(lab_parent(&root, right).transform.origin, 3, 0, 0);
    assert_true(pass_end(&pass, lab->node->span));
}

static void a_walk_meets_its_member_on_the_simulations_clock(void **state) {
    Fixture *fixture = *state;
    Value tree = evaluate(fixture, "at(Physics { translate: (0, 5, 0), Collider {},"
                                   "at(Group { translate: (2, 0, 0), Collider {} }, time + 7) }, time / 4)");
    Pass pass;
    Context context = pass_begin(&pass, fixture->vm, 2, 0);
    const Node *node = tree.node;
    for (; context_enter(&context, node) && node->child_count; node = node->children[node->child_count - 1]) {
    }
    Meeting meeting;
    assert_true(lab_meet(&context, node, &meeting));
    assert_true(meeting.member->index == 1 && meeting.time == 0.5 && context.time == 7.5);
    assert_near(meeting.out.origin, 0, 5, 0);
    context = context_own_space(&context);
    assert_true(lab_meet(&context, node, &meeting));
    assert_near(meeting.out.origin, -2, 0, 0);
    assert_true(pass_end(&pass, node->span));
    value_release(fixture->vm, tree);
}

static void steps_count_from_the_start_unless_held(void **state) {
    Fixture *fixture = *state;
    Lab *lab = open_lab(fixture, "Physics { rate: 10, start: -1 }");
    assert_true(lab_steps(lab, -2) == 0 && lab_steps(lab, 0.1 + 0.2) == 13 && lab_steps(lab, 0.25) == 12.5);
    assert_false(lab_check_time(lab, 1e9));
    fixture->studio->holds_simulations = true;
    assert_true(lab_steps(lab, 5) == 0);
}

static void primitives_keep_their_exact_forms(void **state) {
    open_lab(*state, "Physics { Collider { scale: 2, bounce: 0.7, friction: 0.1, translate: (0, 1, 0)\n"
                     "Sphere { radius: 0.25 }, Box { size: (1, 2, 3), scale: (-1, 1, 1), round: 0.1 }\n"
                     "Capsule { radius: 0.1, height: 3 }, Cylinder { radius: 0.5, height: 1, scale: (1, 4, 1) }\n"
                     "Plane { scale: (1, -1, 1) } } }");
    const Obstacle *list = obstacles_at(*state, 0, 5);
    for (FigureForm form = FIGURE_SPHERE; form <= FIGURE_PLANE; form++) {
        assert_int_equal(list[form].after.form, form);
        assert_true(list[form].is_still && list[form].bounce == 0.7 && list[form].friction == 0.1);
        assert_float_equal(affine_determinant(&list[form].after.place), 1, 1e-6);
        assert_near(list[form].after.place.origin, 0, 1, 0);
    }
    assert_near(list[FIGURE_SPHERE].after.size, 0.5, 0.5, 0.5);
    assert_near(list[FIGURE_BOX].after.size, 1, 2, 3);
    assert_near(list[FIGURE_CAPSULE].after.size, 0.2, 3, 0.2);
    assert_near(list[FIGURE_CYLINDER].after.size, 1, 4, 1);
    assert_near(list[FIGURE_PLANE].after.place.y, 0, -1, 0);
}

static double signed_volume(const Figure *figure) {
    double volume = 0;
    for (size_t i = 0; i < figure->mesh->triangle_count; i++) {
        const uint32_t *corners = figure->mesh->triangles[i].corners;
        Vec3 across = vec3_cross(placed_point(figure, corners[1]), placed_point(figure, corners[2]));
        volume += vec3_dot(placed_point(figure, corners[0]), across) / 6;
    }
    return volume;
}

static void other_shapes_are_meshes_of_the_right_volume(void **state) {
    open_lab(*state, "Physics { Collider { Sphere { radius: 1, scale: (1, 2, 3) }\n"
                     "Group { scale: (-3, 1, 1), Box { size: 1, rotate: (0, 30, 0) } }\n"
                     "Box { size: 1, detail: 0.5, deform: @pos * 2 }, Cone { radius: 1, height: 3 } } }");
    const Obstacle *list = obstacles_at(*state, 0, 4);
    const double volumes[] = {8 * M_PI, 3, 8, M_PI};
    for (int i = 0; i < 4; i++) {
        assert_int_equal(list[i].after.form, FIGURE_MESH);
        assert_float_equal(signed_volume(&list[i].after) / volumes[i], 1, 0.015); // facets lie inside a curve
    }
}

static void a_moving_collider_has_both_ends_of_the_step(void **state) {
    open_lab(*state, "Physics { rate: 10, start: 1, Group { translate: (time, 0, 0), Collider { Sphere {} } }\n"
                     "Collider { friction: time, Rect { detail: 0.5, deform: @pos + (0, time, 0) } } }");
    const size_t steps[] = {5, 0, 6};
    for (int i = 0; i < 3; i++) {
        const Obstacle *list = obstacles_at(*state, steps[i], 2);
        double from = 1 + (double)steps[i] / 10, to = from + 0.1;
        assert_true(!list[0].is_still && !list[1].is_still && list[0].identity != list[1].identity);
        assert_near(list[0].before.place.origin, from, 0, 0);
        assert_near(list[0].after.place.origin, to, 0, 0);
        assert_near((Vec3){placed_point(&list[1].before, 0).y, placed_point(&list[1].after, 0).y, list[1].friction},
                    from, to, to);
    }
}

static void a_collider_follows_its_rig(void **state) {
    open_lab(*state, "Physics { rate: 1, Collider { Rig { motion: { arm: rotate_z(90 * time) }\n"
                     "skeleton: Joint { name: \"arm\", tip: (0, 1, 0), Capsule { translate: (0, 3, 0) } }\n"
                     "Box { visible: false, translate: (0, 1, 0), detail: 2 } } } }");
    const Obstacle *list = obstacles_at(*state, 0, 2), *rider = &list[list[0].after.form == FIGURE_MESH];
    assert_int_equal(rider->after.form, FIGURE_CAPSULE);
    assert_near(rider->before.place.origin, 0, 3, 0);
    assert_near(rider->after.place.origin, -3, 0, 0);
    const Obstacle *skin = &list[rider == list];
    Vec3 before = placed_point(&skin->before, 0);
    assert_near(placed_point(&skin->after, 0), -before.y, before.x, before.z);
}

static void hidden_shapes_collide_and_absent_ones_do_not(void **state) {
    open_lab(*state, "Physics { rate: 10, Collider { visible: false, Sphere {} }\n"
                     "Collider { Group { Box { visible: false, translate: (time, 0, 0) } } }\n"
                     "if time < 1 { Collider { Plane {} } }, Collider { if time < 2 { Plane {} } } }");
    assert_near(obstacles_at(*state, 0, 4)[1].after.place.origin, 0.1, 0, 0);
    obstacles_at(*state, 15, 3);
    obstacles_at(*state, 25, 2);
}

static void gravity_and_wind_are_those_of_the_steps_middle(void **state) {
    Fixture *fixture = *state;
    open_lab(fixture, "Physics { rate: 2, gravity: (0, -time, 0), wind: (2 * time, 0, 0) }");
    const Surroundings *surroundings = environs_at(fixture->environs, 2);
    assert_true(surroundings->time == 1 && surroundings->seconds == 0.5 && !surroundings->wind_shader.tape);
    assert_near(surroundings->gravity, 0, -1.25, 0);
    assert_near(surroundings->wind, 2.5, 0, 0);
}

static void wind_varies_with_place_and_time(void **state) {
    Fixture *fixture = *state;
    open_lab(fixture, "Physics { rate: 2, wind: @pos * time }");
    for (size_t step = 0; step < 2; step++) {
        Float3 place = {1, 2, 4}, wind;
        Shader shader = environs_at(fixture->environs, step)->wind_shader;
        field_run(fixture->pool, shader, &(FieldPoints){1, .positions = &place}, 3, &wind.x);
        double time = 0.25 + 0.5 * (double)step;
        assert_near(to_vec3(wind), time, 2 * time, 4 * time);
    }
}

static void an_error_tells_the_time(void **state) {
    Fixture *fixture = *state;
    open_lab(fixture, "Physics { rate: 4, Collider { translate: (sqrt(1 - time), 0, 0), Box {} } }");
    assert_null(environs_at(fixture->environs, 4));
    assert_int_equal(fixture->diags.list.count, 1);
    assert_non_null(strstr(fixture->diags.list.items[0].message, "at 1.25 s"));
    obstacles_at(fixture, 0, 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_node_used_twice_is_two_members),
        TEST(a_walk_meets_its_member_on_the_simulations_clock),
        TEST(steps_count_from_the_start_unless_held),
        TEST(primitives_keep_their_exact_forms),
        TEST(other_shapes_are_meshes_of_the_right_volume),
        TEST(a_moving_collider_has_both_ends_of_the_step),
        TEST(a_collider_follows_its_rig),
        TEST(hidden_shapes_collide_and_absent_ones_do_not),
        TEST(gravity_and_wind_are_those_of_the_steps_middle),
        TEST(wind_varies_with_place_and_time),
        TEST(an_error_tells_the_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
