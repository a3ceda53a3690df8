// Whole frames of scenes whose radiance is known.
#include "runtime/render/renderer.h"

#include "runtime/geometry/primitives.h"
#include "tests/unit/render_support.h"

enum { MAX_THINGS = 8, SIDE = 16 };

// A grey floor, seen at the origin through a tiny window just above it, and whatever a test adds.
typedef struct {
    Snapshot snapshot;
    Instance instances[MAX_THINGS];
    Material materials[MAX_THINGS];
    Look looks[MAX_THINGS];
    Mesh *rect;
    Graph *graph;
    Tapes *tapes;
    Formula formula;
    float params[16];
    RenderProgress *progress;
    RenderReport report;
    bool finished;
} Scene;

typedef struct {
    double mean, deviation; // of the pixels' green
    uint64_t digest;
} Picture;

static Material *add(Scene *scene, ShapeType type, Affine transform, float color, float emission) {
    uint32_t i = (uint32_t)scene->snapshot.look_count++;
    scene->snapshot.material_count++;
    Part part = {{type, .mesh = type == SHAPE_MESH ? scene->rect : NULL}, AFFINE_IDENTITY};
    scene->instances[i] = (Instance){.prototype = prototype_create(&part, 1), .transform = transform, .first_look = i};
    scene->looks[i] = (Look){.material = i, .size = {1, 1, 1}};
    for (int c = 0; c < 3; c++) {
        scene->materials[i].constant[CHANNEL_COLOR + c] = color;
        scene->materials[i].constant[CHANNEL_EMISSION + c] = emission;
    }
    scene->materials[i].constant[CHANNEL_IOR] = 1.5f;
    scene->materials[i].constant[CHANNEL_OPACITY] = 1;
    return &scene->materials[i];
}

static Material *add_ceiling(Scene *scene, double size, float emission) {
    return add(scene, SHAPE_MESH, (Affine){{size, 0, 0}, {0, -1, 0}, {0, 0, size}, {0, 1, 0}}, 0, emission);
}

static Shader grey_shader(Scene *scene, Scalar value) {
    formula_destroy(scene->tapes, scene->graph, &scene->formula);
    scene->formula = formula_create(scene->tapes, scene->graph, (Scalar[]){value, value, value}, 3);
    formula_params(&scene->formula, scene->graph, 0, scene->params);
    return (Shader){scene->formula.tape, scene->params};
}

// `brightness` where the input's component exceeds `edge`, else 0.
static Shader step_shader(Scene *scene, Input input, int component, double edge, double brightness) {
    Graph *graph = scene->graph;
    Scalar past = s_max(graph, s_sub(graph, s_input(graph, input, component), scalar(edge)), scalar(0));
    return grey_shader(scene, s_min(graph, s_mul(graph, past, scalar(1e12)), scalar(brightness)));
}

static int set_up(void **state) {
    Scene *scene = *state = mem_zeroed(1, sizeof *scene);
    scene->snapshot = (Snapshot){
        .film = {.width = SIDE, .height = SIDE, .samples = 64, .bounces = 8, .filter = FILTER_BOX},
        .camera = {.transform = {{1, 0, 0}, {0, 0, -1}, {0, 1, 0}, {0, 0.01, 0}}, .ortho = 1e-4},
        .looks = scene->looks,
        .materials = scene->materials,
    };
    scene->rect = mesh_rect();
    scene->graph = graph_create(1000);
    scene->tapes = tapes_create();
    add(scene, SHAPE_PLANE, AFFINE_IDENTITY, 0.5f, 0);
    return 0;
}

static int tear_down(void **state) {
    Scene *scene = *state;
    for (size_t i = 0; i < scene->snapshot.look_count; i++) prototype_destroy(scene->instances[i].prototype);
    formula_destroy(scene->tapes, scene->graph, &scene->formula);
    tapes_destroy(scene->tapes);
    graph_destroy(scene->graph);
    mesh_destroy(scene->rect);
    free(scene);
    return 0;
}

static Picture measure(const Image *image) {
    size_t count = (size_t)image->width * (size_t)image->height;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) sum += image->pixels[4 * i + 1], squares += pow(image->pixels[4 * i + 1], 2);
    double mean = sum / (double)count;
    return (Picture){mean, sqrt(fmax(squares / (double)count - mean * mean, 0)),
                     hash_bytes(0, image->pixels, count * 4 * sizeof(float))};
}

static Picture draw(Scene *scene, int threads) {
    Tracer *tracer = tracer_create(1);
    Layer *layer = layer_create(tracer, scene->instances, scene->snapshot.look_count);
    scene->snapshot.world = (World){{layer}, 1};
    Pool *pool = pool_create(threads);
    Renderer *renderer = renderer_create(pool);
    Image image = image_create(scene->snapshot.film.width, scene->snapshot.film.height);
    scene->finished = renderer_draw(renderer, &scene->snapshot, &image, &scene->report, scene->progress, NULL);
    Picture picture = measure(&image);
    image_free(&image);
    renderer_destroy(renderer);
    pool_destroy(pool);
    layer_destroy(layer);
    tracer_destroy(tracer);
    return picture;
}

// `noise` bounds the pixels' relative deviation, which shows that the light was aimed at and not just come upon.
static void expect_irradiance(Scene *scene, double irradiance, double noise) {
    Picture picture = draw(scene, 1);
    double exact = 0.5 * irradiance / PI;
    expect_near("the relative brightness", picture.mean / exact, 1, 0.001 + 4 * picture.deviation / exact / SIDE);
    expect_near("the relative noise", picture.deviation / exact, 0, noise);
}

// Under the middle of a square of radiance 1, one metre up.
static double square_irradiance(double size) {
    double slant = size / 2 / sqrt(1 + size * size / 4);
    return 4 * slant * atan(slant);
}

static void a_small_square(void **state) {
    add_ceiling(*state, 0.05, 100);
    expect_irradiance(*state, 100 * square_irradiance(0.05), 0.002);
}

static void a_big_near_square(void **state) {
    add_ceiling(*state, 20, 1);
    expect_irradiance(*state, square_irradiance(20), 0.02);
}

static void a_square_that_is_half_lit_by_a_texture(void **state) {
    add_ceiling(*state, 0.3, 0)->emission = step_shader(*state, INPUT_POS, 0, 0, 10);
    expect_irradiance(*state, 5 * square_irradiance(0.3), 0.08);
}

static void a_sphere_that_is_half_lit_by_a_texture(void **state) {
    Affine ball = {{0.5, 0, 0}, {0, 0.5, 0}, {0, 0, 0.5}, {0, 2, 0}};
    add(*state, SHAPE_SPHERE, ball, 0, 0)->emission = step_shader(*state, INPUT_NORMAL, 2, 0, 10);
    expect_irradiance(*state, 5 * PI / 16, 0.08);
}

static void a_plane_that_emits(void **state) {
    add(*state, SHAPE_PLANE, (Affine){{1, 0, 0}, {0, -1, 0}, {0, 0, 1}, {0, 1, 0}}, 0, 2);
    expect_irradiance(*state, 2 * PI, 0.002);
}

static void lamps_of_every_form(void **state) {
    Scene *scene = *state;
    Lamp lamp = {.position = {0, 2, 0}, .direction = {0, -1, 0}, .intensity = {8, 8, 8}, .cone = 2 * PI_F};
    scene->snapshot.lamps = &lamp, scene->snapshot.lamp_count = 1;
    expect_irradiance(scene, 2, 1e-4);
    lamp.radius = 1.5f;
    expect_irradiance(scene, 2, 0.03);
    lamp.cone = 0.5f, lamp.softness = 0.5f;
    expect_irradiance(scene, 2, 0.03);
    lamp.direction = (Float3){0.6f, -0.8f, 0};
    assert_true(draw(scene, 1).mean == 0);
}

static void thousands_of_lamps(void **state) {
    enum { LAMPS = 4000 };
    Scene *scene = *state;
    Lamp *lamps = mem_alloc(LAMPS, sizeof *lamps);
    uint64_t seed = 1;
    double irradiance = 0;
    for (int i = 0; i < LAMPS; i++) {
        Float2 u = draw_square(&seed);
        Float3 place = {100 * u.x - 50, 1, 100 * u.y - 50};
        lamps[i] = (Lamp){place, {0, -1, 0}, {1, 1, 1}, i % 2 ? 0.2f : 0, 2 * PI_F, 0};
        irradiance += pow(float3_length(place), -3);
    }
    scene->snapshot.lamps = lamps, scene->snapshot.lamp_count = LAMPS;
    expect_irradiance(scene, irradiance, 0.15);
    free(lamps);
}

static void suns_wide_and_narrow(void **state) {
    Scene *scene = *state;
    Sun suns[] = {{{0, -1, 0}, {3, 3, 3}, 1},
                  {{0.6f, -0.8f, 0}, {1, 1, 1}, 0},
                  {{0, -0.6f, 0.8f}, {2, 2, 2}, 0.01f},
                  {{0, 1, 0}, {9, 9, 9}, 0.1f}};
    scene->snapshot.suns = suns, scene->snapshot.sun_count = COUNT_OF(suns);
    expect_irradiance(scene, 3 + 0.8 + 1.2, 0.03);
}

static void a_small_patch_of_sky(void **state) {
    Scene *scene = *state;
    scene->snapshot.sky.shader = step_shader(scene, INPUT_DIR, 1, 0.999, 1000);
    scene->snapshot.sky.param_count = scene->formula.param_count;
    expect_irradiance(scene, 1000 * PI * (1 - 0.999 * 0.999), 0.07);
    // The floor from below, lit by a patch on the horizon that reaches into the folded half of the table.
    scene->snapshot.camera.transform = (Affine){{1, 0, 0}, {0, 0, 1}, {0, -1, 0}, {0, -0.01, 0}};
    scene->snapshot.sky.shader = step_shader(scene, INPUT_DIR, 0, 0.9, 10);
    double angle = acos(0.9);
    expect_irradiance(scene, 10 * (angle - sin(angle) * 0.9), 0.2);
}

static void a_smooth_sky_gets_no_shadow_rays(void **state) {
    Scene *scene = *state;
    scene->snapshot.sky.shader =
        grey_shader(scene, s_add(scene->graph, s_input(scene->graph, INPUT_DIR, 1), scalar(1)));
    scene->snapshot.sky.param_count = scene->formula.param_count;
    expect_irradiance(scene, PI * 5 / 3, 0.01);
    assert_int_equal(scene->report.rays, 2 * SIDE * SIDE * 64);
}

// White balls on a white floor under a white sky, seen from above.
static void build_furnace(Scene *scene) {
    scene->snapshot.sky.color = grey(1);
    scene->snapshot.camera.ortho = 5, scene->snapshot.camera.transform.origin.y = 5;
    scene->snapshot.film.bounces = 64;
    for (int c = 0; c < 3; c++) scene->materials[0].constant[CHANNEL_COLOR + c] = 1;
    for (int i = 0; i < 4; i++) {
        Affine place = AFFINE_IDENTITY;
        place.origin = (Vec3){i % 2 ? 1 : -1, 1, i / 2 ? 1 : -1};
        float *constant = add(scene, SHAPE_SPHERE, place, 1, 0)->constant;
        constant[CHANNEL_ROUGHNESS] = (float)i / 3, constant[CHANNEL_METALLIC] = (float)(i % 2);
        constant[CHANNEL_SPECULAR] = 1;
    }
}

static void white_things_vanish_in_a_furnace(void **state) {
    build_furnace(*state);
    expect_near("the furnace", draw(*state, 1).mean, 1, 0.01);
}

static void bent_normals_leave_no_black_rim(void **state) {
    Scene *scene = *state;
    scene->snapshot.sky.color = grey(1);
    scene->snapshot.camera.transform.origin.y = 2;
    // Seen from straight above, these normals send the reflection into the surface.
    free(scene->rect->normals);
    scene->rect->normals = mem_alloc(scene->rect->point_count, sizeof(Float3));
    for (size_t i = 0; i < scene->rect->point_count; i++) scene->rect->normals[i] = (Float3){0.96f, 0.28f, 0};
    Affine raised = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 1, 0}};
    add(scene, SHAPE_MESH, raised, 1, 0)->constant[CHANNEL_METALLIC] = 1;
    expect_near("a white mirror", draw(scene, 1).mean, 1, 1e-4);
}

static void lights_work_from_millimetres_to_kilometres(void **state) {
    Scene *scene = *state;
    add_ceiling(scene, 1, 1);
    add(scene, SHAPE_SPHERE, AFFINE_IDENTITY, 0, 1);
    for (int power = -3; power <= 3; power += 3) {
        double k = pow(10, power);
        scene->snapshot.camera.ortho = 1e-4 * k, scene->snapshot.camera.transform.origin.y = 0.01 * k;
        scene->instances[1].transform = (Affine){{-k / 2, 0, 0}, {0, -k, 0}, {0, 0, k / 2}, {0, k, 0}};
        scene->instances[2].transform = (Affine){{k, 0, 0}, {0, k, 0}, {0, 0, k}, {4 * k, 3 * k, 0}};
        expect_irradiance(scene, square_irradiance(0.5) + PI / 25 * 0.6, 0.03);
    }
}

static void a_mirror_shows_a_lamp_that_the_camera_does_not_see(void **state) {
    Scene *scene = *state;
    Lamp lamp = {{0, 2, 0}, {0, -1, 0}, {PI_F, PI_F, PI_F}, 0.5f, 2 * PI_F, 0};
    scene->snapshot.lamps = &lamp, scene->snapshot.lamp_count = 1;
    scene->snapshot.camera.transform.origin.y = 4;
    scene->materials[0].constant[CHANNEL_METALLIC] = 1;
    expect_near("half of the lamp's radiance", draw(scene, 1).mean, 2, 1e-4);
}

static void the_clamp_limits_only_indirect_light(void **state) {
    Scene *scene = *state;
    scene->snapshot.film.clamp = 3;
    scene->snapshot.sky.color = grey(100);
    expect_irradiance(scene, 100 * PI, 1e-4);
    // By way of a mirror overhead, which is too small to shade the floor.
    add(scene, SHAPE_MESH, (Affine){{1e-3, 0, 0}, {0, -1, 0}, {0, 0, 1e-3}, {0, 1, 0}}, 1, 0)
        ->constant[CHANNEL_METALLIC] = 1;
    scene->snapshot.camera.transform.z.y = -1;
    expect_near("the clamped light", draw(scene, 1).mean, 3, 1e-3);
}

static void threads_do_not_change_a_bit(void **state) {
    Scene *scene = *state;
    build_furnace(scene);
    add_ceiling(scene, 1, 5);
    scene->snapshot.film =
        (Film){.width = 37, .height = 23, .samples = 40, .bounces = 6, .tolerance = 0.05f, .clamp = 3};
    uint64_t digest = draw(scene, 1).digest;
    assert_true(draw(scene, 3).digest == digest);
    scene->snapshot.film.seed++;
    assert_true(draw(scene, 1).digest != digest);
}

static void clean_pixels_stop_early_but_unlucky_ones_do_not(void **state) {
    Scene *scene = *state;
    scene->snapshot.film.tolerance = 0.01f, scene->snapshot.film.samples = 256;
    draw(scene, 1);
    assert_int_equal(scene->report.rays, 2 * SIDE * SIDE * 256);
    scene->snapshot.sky.color = grey(1);
    expect_irradiance(scene, PI, 1e-4);
    assert_int_equal(scene->report.rays, 2 * SIDE * SIDE * 32);
}

static void nan_is_black_and_reported(void **state) {
    Scene *scene = *state;
    scene->snapshot.sky.color = grey(1);
    Scalar below_zero = s_sub(scene->graph, s_input(scene->graph, INPUT_WORLD, 0), scalar(1));
    scene->materials[0].surface = grey_shader(scene, s_sqrt(scene->graph, below_zero));
    scene->materials[0].varying = 7 << CHANNEL_COLOR;
    scene->materials[0].span = (Span){5, 9};
    assert_true(draw(scene, 2).mean == 0);
    assert_true(scene->report.saw_nan && scene->report.nan_span.start == 5);
}

static bool stop_once_begun(void *context, double share) {
    (void)context;
    return share == 0;
}

static void an_endless_frame_can_be_stopped(void **state) {
    Scene *scene = *state;
    scene->snapshot.film.samples = 1 << 30;
    scene->progress = stop_once_begun;
    draw(scene, 2);
    assert_false(scene->finished);
}

int main(void) {
#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_small_square),
        SCENE_TEST(a_big_near_square),
        SCENE_TEST(a_square_that_is_half_lit_by_a_texture),
        SCENE_TEST(a_sphere_that_is_half_lit_by_a_texture),
        SCENE_TEST(a_plane_that_emits),
        SCENE_TEST(lamps_of_every_form),
        SCENE_TEST(thousands_of_lamps),
        SCENE_TEST(suns_wide_and_narrow),
        SCENE_TEST(a_small_patch_of_sky),
        SCENE_TEST(a_smooth_sky_gets_no_shadow_rays),
        SCENE_TEST(white_things_vanish_in_a_furnace),
        SCENE_TEST(bent_normals_leave_no_black_rim),
        SCENE_TEST(lights_work_from_millimetres_to_kilometres),
        SCENE_TEST(a_mirror_shows_a_lamp_that_the_camera_does_not_see),
        SCENE_TEST(the_clamp_limits_only_indirect_light),
        SCENE_TEST(threads_do_not_change_a_bit),
        SCENE_TEST(clean_pixels_stop_early_but_unlucky_ones_do_not),
        SCENE_TEST(nan_is_black_and_reported),
        SCENE_TEST(an_endless_frame_can_be_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
