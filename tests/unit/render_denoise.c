// The built-in denoiser, on pictures whose clean version is known.
#include "runtime/render/denoise_filter.h"

#include "tests/unit/render_support.h"

enum { WIDTH = 70, HEIGHT = 40, COUNT = WIDTH * HEIGHT, SAMPLES = 16 };

typedef struct {
    float albedo, light;
    Float3 normal;
} Truth;

typedef Truth Picture(int x, int y);

typedef struct {
    Image image;
    Guides guides;
} Frame;

static Truth flat(int x, int y) {
    (void)x, (void)y;
    return (Truth){0.5f, 1, {0, 0, 1}};
}
static Truth checker(int x, int y) { return (Truth){(x + y) % 2 ? 0.8f : 0.1f, 1, {0, 0, 1}}; }
static Truth shadow(int x, int y) { return (Truth){0.5f, x > y ? 1 : 0.1f, {0, 0, 1}}; }
static Truth crease(int x, int y) { return x > y ? (Truth){0.5f, 1, {0, 0, 1}} : (Truth){0.5f, 0.8f, {0, 1, 0}}; }

static void set_pixel(Image *image, int index, Float3 color, float alpha) {
    memcpy(&image->pixels[4 * (size_t)index], (float[]){color.x, color.y, color.z, alpha}, 4 * sizeof(float));
}

// A sample finds the light with `chance`, and is brighter to make up for it.
static Frame sample(Picture *picture, int width, int height, float chance) {
    Frame frame = {image_create(width, height), {image_create(width, height), image_create(width, height)}};
    uint64_t seed = 1;
    for (int i = 0; i < width * height; i++) {
        Truth truth = picture(i % width, i / width);
        float found = 0, bright = truth.albedo * truth.light / chance;
        for (int k = 0; k < SAMPLES; k++) found += draw_unit(&seed) < chance ? 1.0f / SAMPLES : 0;
        set_pixel(&frame.image, i, grey(found * bright), 1);
        set_pixel(&frame.guides.albedo, i, grey(truth.albedo), 0);
        set_pixel(&frame.guides.normal, i, truth.normal, square(bright) * found * (1 - found) / (SAMPLES - 1));
    }
    return frame;
}

static void filter(Frame *frame, int threads) {
    Pool *pool = pool_create(threads);
    denoise_filter(pool, &frame->image, &frame->guides);
    pool_destroy(pool);
}

static void frame_free(Frame *frame) {
    image_free(&frame->image);
    image_free(&frame->guides.albedo);
    image_free(&frame->guides.normal);
}

// Of the light, as a root of the mean square.
static double error_of(const Image *image, Picture *picture) {
    double sum = 0;
    for (int i = 0; i < COUNT; i++) {
        Truth truth = picture(i % WIDTH, i / WIDTH);
        sum += square(image->pixels[4 * (size_t)i] / truth.albedo - truth.light);
    }
    return sqrt(sum / COUNT);
}

static double mean_of(const Image *image) {
    double sum = 0;
    for (size_t i = 0; i < COUNT; i++) sum += image->pixels[4 * i];
    return sum / COUNT;
}

// Blurring the texture, the shadow or the crease would leave more than a seventh of the error.
static void noise_goes_and_detail_stays(void **state) {
    (void)state;
    Picture *pictures[] = {flat, checker, shadow, crease};
    for (size_t i = 0; i < COUNT_OF(pictures); i++) {
        Frame frame = sample(pictures[i], WIDTH, HEIGHT, 0.5f);
        double noise = error_of(&frame.image, pictures[i]);
        filter(&frame, 1);
        expect_near("the error", error_of(&frame.image, pictures[i]), 0, noise / 7);
        frame_free(&frame);
    }
}

static void a_clean_picture_is_left_alone(void **state) {
    (void)state;
    Frame frame = sample(shadow, WIDTH, HEIGHT, 1);
    filter(&frame, 1);
    expect_near("the error", error_of(&frame.image, shadow), 0, 1e-5);
    frame_free(&frame);
}

static void fireflies_are_spread_and_keep_their_energy(void **state) {
    (void)state;
    Frame frame = sample(flat, WIDTH, HEIGHT, 0.01f);
    double mean = mean_of(&frame.image), noise = error_of(&frame.image, flat);
    filter(&frame, 1);
    expect_near("the mean", mean_of(&frame.image), mean, 0.1 * mean);
    expect_near("the error", error_of(&frame.image, flat), 0, noise / 8);
    frame_free(&frame);
}

static void any_size_gives_the_same_on_any_threads(void **state) {
    (void)state;
    const int sizes[][2] = {{1, 1}, {1, 33}, {65, 1}, {64, 16}, {130, 17}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int width = sizes[i][0], height = sizes[i][1];
        Frame one = sample(flat, width, height, 0.5f), many = sample(flat, width, height, 0.5f);
        filter(&one, 1);
        filter(&many, 3);
        assert_memory_equal(one.image.pixels, many.image.pixels, 4 * sizeof(float) * (size_t)(width * height));
        expect_near("the first pixel", one.image.pixels[0], 0.5, 0.3);
        frame_free(&one);
        frame_free(&many);
    }
}

static void extreme_light_stays_finite(void **state) {
    (void)state;
    Frame frame = sample(checker, WIDTH, HEIGHT, 0.5f);
    set_pixel(&frame.image, COUNT / 2, (Float3){0, 0, 1e30f}, 1);
    set_pixel(&frame.guides.normal, COUNT / 2, (Float3){0, 0, 1}, INFINITY);
    filter(&frame, 1);
    for (size_t i = 0; i < (size_t)4 * COUNT; i++) assert_true(isfinite(frame.image.pixels[i]));
    frame_free(&frame);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_goes_and_detail_stays),
        cmocka_unit_test(a_clean_picture_is_left_alone),
        cmocka_unit_test(fireflies_are_spread_and_keep_their_energy),
        cmocka_unit_test(any_size_gives_the_same_on_any_threads),
        cmocka_unit_test(extreme_light_stays_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
