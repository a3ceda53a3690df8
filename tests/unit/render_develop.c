// Tone curves, sRGB and dithering.
#include "runtime/render/develop.h"

#include "tests/unit/render_support.h"

enum { WIDTH = 300, HEIGHT = 4 };

typedef struct {
    double mean[3];
    int least, most; // of the red
} Levels;

static Levels develop_flat(Float3 color, Tonemap tonemap, float exposure) {
    Image image = image_create(WIDTH, HEIGHT);
    image_clear(&image, 1);
    for (size_t i = 0; i < WIDTH * HEIGHT; i++) memcpy(&image.pixels[4 * i], &color, sizeof color);
    Bitmap bitmap = develop(&image, &(Film){.tonemap = tonemap, .exposure = exposure, .depth = 8}, false);
    Levels levels = {.least = 255};
    for (size_t i = 0; i < WIDTH * HEIGHT; i++) {
        const uint8_t *pixel = &bitmap.bytes[i * (size_t)bitmap.channels];
        for (int c = 0; c < 3; c++) levels.mean[c] += pixel[c] / (double)(WIDTH * HEIGHT);
        if (pixel[0] < levels.least) levels.least = pixel[0];
        if (pixel[0] > levels.most) levels.most = pixel[0];
    }
    bitmap_free(&bitmap);
    image_free(&image);
    return levels;
}

static double level_of(double linear) {
    return 255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055);
}

static void every_srgb_level_comes_back_exactly(void **state) {
    (void)state;
    for (int level = 0; level < 256; level++) {
        double v = level / 255.0, linear = v <= 0.04045 ? v / 12.92 : pow((v + 0.055) / 1.055, 2.4);
        Levels levels = develop_flat(grey((float)linear), TONEMAP_NONE, 0);
        assert_true(levels.least == level && levels.most == level);
    }
}

static void dithering_keeps_the_mean_within_one_level(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 100; i++) {
        float linear = square(draw_unit(&seed));
        Levels levels = develop_flat(grey(linear / 4), TONEMAP_NONE, 2);
        expect_near("the mean level", levels.mean[0], level_of(linear), 0.03);
        assert_true(levels.most - levels.least <= 1);
    }
}

static void neutral_leaves_colours_below_the_knee(void **state) {
    (void)state;
    Levels levels = develop_flat((Float3){0.75f, 0.2f, 0.01f}, TONEMAP_NEUTRAL, 0);
    expect_near("red", levels.mean[0], level_of(0.75), 0.05);
    expect_near("blue", levels.mean[2], level_of(0.01), 0.05);
    expect_near("white", develop_flat(grey(1), TONEMAP_NEUTRAL, 0).mean[0], level_of(1 - 0.0576 / 0.48), 0.05);
}

static void curves_run_from_black_to_white(void **state) {
    (void)state;
    for (Tonemap tonemap = TONEMAP_NEUTRAL; tonemap <= TONEMAP_NONE; tonemap++) {
        assert_int_equal(develop_flat((Float3){0, -1, NAN}, tonemap, 0).most, 0);
        assert_int_equal(develop_flat(grey(INFINITY), tonemap, 0).least, 255);
        double before = 0;
        for (float stops = -8; stops < 8; stops += 0.5f) {
            double level = develop_flat((Float3){1, 0.3f, 0.1f}, tonemap, stops).mean[1];
            assert_true(level >= before);
            before = level;
        }
    }
    expect_near("filmic middle grey", develop_flat(grey(0.18f), TONEMAP_FILMIC, 0).mean[0], level_of(0.18), 0.05);
}

static void tones_applied_first_give_the_same_picture(void **state) {
    (void)state;
    uint64_t seed = 2;
    Image image = image_create(WIDTH, HEIGHT);
    for (float *pixel = image.pixels; pixel < image.pixels + (size_t)4 * WIDTH * HEIGHT; pixel += 4) {
        pixel[3] = draw_unit(&seed);
        for (int c = 0; c < 3; c++) pixel[c] = 2 * draw_unit(&seed) * pixel[3];
    }
    Film film = {.tonemap = TONEMAP_FILMIC, .exposure = -1, .transparent = true, .depth = 8};
    Bitmap direct = develop(&image, &film, false);
    develop_tones(&image, &film);
    Bitmap staged = develop(&image, &film, true);
    for (int i = 0; i < 4 * WIDTH * HEIGHT; i++) expect_near("a level", staged.bytes[i], direct.bytes[i], 1);
    bitmap_free(&staged);
    bitmap_free(&direct);
    image_free(&image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_srgb_level_comes_back_exactly),
        cmocka_unit_test(dithering_keeps_the_mean_within_one_level),
        cmocka_unit_test(neutral_leaves_colours_below_the_knee),
        cmocka_unit_test(tones_applied_first_give_the_same_picture),
        cmocka_unit_test(curves_run_from_black_to_white),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
