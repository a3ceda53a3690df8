// Camera rays: the projection, the pixel filters and the thin lens.
#include "runtime/render/camera.h"

#include "tests/unit/render_support.h"

typedef struct {
    Float2 mean, deviation;
} Footprint;

// Where the rays of the top right pixel of a 4 by 2 film meet a plane in front of the camera.
static Footprint footprint(Camera camera, Filter filter, float depth) {
    camera.transform = AFFINE_IDENTITY;
    Sampler sampler = {0};
    Float2s pixels = {0};
    for (uint32_t i = 0; i < BATCH; i++) sampler.sample.at[i] = i, pixels.x.at[i] = 3;
    Float3s origins, directions;
    camera_rays(&camera, &(Film){.width = 4, .height = 2, .filter = filter}, &sampler, &pixels, BATCH, &origins,
                &directions);
    Vec3 mean = {0}, squares = {0};
    for (size_t i = 0; i < BATCH; i++) {
        Vec3 point = to_vec3(float3_step(get3(&origins, i), get3(&directions, i), -depth / directions.z.at[i]));
        mean = vec3_step(mean, point, 1.0 / BATCH);
        squares = vec3_step(squares, vec3_mul(point, point), 1.0 / BATCH);
    }
    Float3 variance = to_float3(vec3_sub(squares, vec3_mul(mean, mean)));
    return (Footprint){{(float)mean.x, (float)mean.y}, {safe_root(variance.x), safe_root(variance.y)}};
}

static void expect_footprint(Footprint found, Float2 centre, double deviation) {
    expect_near("the centre's x", found.mean.x, centre.x, 0.02 * deviation);
    expect_near("the centre's y", found.mean.y, centre.y, 0.02 * deviation);
    expect_near("the deviation in x", found.deviation.x, deviation, 0.03 * deviation);
    expect_near("the deviation in y", found.deviation.y, deviation, 0.03 * deviation);
}

static void a_box_filter_fills_its_pixel(void **state) {
    (void)state;
    expect_footprint(footprint((Camera){.fov = PI / 2}, FILTER_BOX, 2), (Float2){3, 1}, 2 / sqrt(12));
    expect_footprint(footprint((Camera){.ortho = 2}, FILTER_BOX, 7), (Float2){1.5f, 0.5f}, 1 / sqrt(12));
}

static void a_gaussian_filter_is_centred_and_wider(void **state) {
    (void)state;
    expect_footprint(footprint((Camera){.ortho = 2}, FILTER_GAUSSIAN, 1), (Float2){1.5f, 0.5f}, 0.42);
}

// A disc's deviation is half its radius, and twice as far as the focus the blur is as wide as the lens.
static void a_lens_is_sharp_only_at_its_focus(void **state) {
    (void)state;
    Camera camera = {.fov = 2 * atan(0.001), .aperture = 0.5, .focus = 4};
    expect_footprint(footprint(camera, FILTER_BOX, 4), (Float2){0.006f, 0.002f}, 0.004 / sqrt(12));
    expect_footprint(footprint(camera, FILTER_BOX, 8), (Float2){0.012f, 0.004f}, 0.25);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_filter_fills_its_pixel),
        cmocka_unit_test(a_gaussian_filter_is_centred_and_wider),
        cmocka_unit_test(a_lens_is_sharp_only_at_its_focus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
