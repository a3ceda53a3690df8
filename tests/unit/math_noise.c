// Random numbers and noise: their fixed values and their statistics.
#include "runtime/math/noise.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { DRAWS = 40000 };

static void random_numbers_never_change(void **state) {
    (void)state;
    assert_true(random_unit((float[]){0}, 1, 0, 0) == 1209217 * 0x1p-24f);
    assert_true(random_unit((float[]){7}, 1, 0, 0) == 9312818 * 0x1p-24f);
    assert_true(random_unit((float[]){7}, 1, 1, 0) == 9347864 * 0x1p-24f);
    assert_true(random_unit((float[]){-0.1f, 2}, 2, 0, 1) == 5172089 * 0x1p-24f);
    assert_true(random_unit((float[]){1, 2, 3, 4}, 4, 5, 2) == 1852144 * 0x1p-24f);
    assert_true(random_unit((float[]){-0.0f}, 1, -0.0f, 0) == random_unit((float[]){0}, 1, 0, 0));
    assert_true(random_unit((float[]){-NAN}, 1, 0, 0) == random_unit((float[]){NAN}, 1, 0, 0));
}

static float random_of(int key, float seed, uint32_t stream) {
    return random_unit((float[]){(float)key}, 1, seed, stream);
}

// Pairs fall evenly on a 16 by 16 grid: chi-square with 255 degrees of freedom is in 165..370 but for 1 time in
// 100,000.
static void random_numbers_are_independent_across_keys_seeds_and_streams(void **state) {
    (void)state;
    int counts[4][256] = {{0}};
    for (int i = 1; i < 2 * DRAWS; i += 2) {
        const float others[] = {random_of(i + 1, 0, 0), random_of(-i, 0, 0), random_of(i, 1, 0), random_of(i, 0, 1)};
        for (int k = 0; k < 4; k++) counts[k][(int)(random_of(i, 0, 0) * 16) * 16 + (int)(others[k] * 16)]++;
    }
    for (int k = 0; k < 4; k++) {
        double expected = DRAWS / 256.0, chi_square = 0;
        for (int i = 0; i < 256; i++) chi_square += pow(counts[k][i] - expected, 2) / expected;
        assert_in_range(chi_square, 165, 370);
    }
}

// Within 500 of the origin, and exact as floats.
static void draw_point(int number, double point[MAX_NOISE_DIMENSIONS]) {
    for (uint32_t k = 0; k < MAX_NOISE_DIMENSIONS; k++) point[k] = random_of(number, 0, k) * 1000 - 500;
}

static double noise(const double point[MAX_NOISE_DIMENSIONS], int dimensions, float seed) {
    switch (dimensions) {
    case 1: return gradient_noise(point, 1, seed);
    case 2: return gradient_noise(point, 2, seed);
    case 3: return gradient_noise(point, 3, seed);
    default: return gradient_noise(point, 4, seed);
    }
}

static void noise_is_centred_and_bounded_and_differs_by_seed(void **state) {
    (void)state;
    for (int dimensions = 1; dimensions <= MAX_NOISE_DIMENSIONS; dimensions++) {
        double sum = 0, squares = 0, products = 0, point[MAX_NOISE_DIMENSIONS];
        for (int i = 0; i < DRAWS; i++) {
            draw_point(i, point);
            double value = noise(point, dimensions, (float)(i % 50));
            assert_true(fabs(value) < 1);
            sum += value;
            squares += value * value;
            products += value * noise(point, dimensions, (float)(i % 50 + 1));
        }
        assert_float_equal(sum / DRAWS, 0, 0.006);
        assert_float_equal(sqrt(squares / DRAWS), 0.266, 0.006);
        assert_float_equal(products / squares, 0, 0.025);
    }
    for (int i = 0; i < DRAWS; i++) assert_true(lane_noise_saturate(1.49f + (float)i * 1e-6f) < 1);
}

static void noise_is_smooth_across_the_lattice(void **state) {
    (void)state;
    const double step = 1e-4;
    for (int i = 0; i < 4000; i++) {
        int dimensions = 1 + i % 4, axis = i / 4 % dimensions;
        double point[MAX_NOISE_DIMENSIONS], values[3];
        draw_point(i, point);
        for (int k = 0; k < 3; k++) {
            point[axis] = round(point[axis]) + (k - 1) * step;
            values[k] = noise(point, dimensions, 0);
        }
        assert_true(fabs(values[0] - 2 * values[1] + values[2]) < 10 * step * step); // a crease gives about one step
    }
}

// A weak hash shows as streaks: likeness between points a whole number of cells apart.
static void noise_does_not_repeat_along_an_axis_or_a_diagonal(void **state) {
    (void)state;
    const int shifts[][3] = {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}, {2, 2, 0}, {2, -2, 0}, {3, 3, 3}, {256, 0, 0}};
    for (size_t s = 0; s < sizeof shifts / sizeof *shifts; s++) {
        double products = 0, point[MAX_NOISE_DIMENSIONS];
        for (int i = 0; i < DRAWS; i++) {
            draw_point(i, point);
            double value = noise(point, 3, 0);
            for (int k = 0; k < 3; k++) point[k] += shifts[s][k];
            products += value * noise(point, 3, 0);
        }
        assert_float_equal(products / DRAWS / (0.266 * 0.266), 0, 0.025);
    }
}

static void perlin_noise_has_its_published_value(void **state) {
    (void)state;
    assert_true(fabs(perlin_noise((double[]){3.14, 42, 7}) - 0.13691995878400012) < 1e-15);
    assert_true(fabs(perlin_noise((double[]){3.14 - 256, 42, 7}) - 0.13691995878400012) < 1e-12);
    bool seen[256] = {false};
    for (int i = 0; i < 256; i++) seen[perlin_permutation[i]] = true;
    for (int i = 0; i < 256; i++) assert_true(seen[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_numbers_never_change),
        cmocka_unit_test(random_numbers_are_independent_across_keys_seeds_and_streams),
        cmocka_unit_test(noise_is_centred_and_bounded_and_differs_by_seed),
        cmocka_unit_test(noise_is_smooth_across_the_lattice),
        cmocka_unit_test(noise_does_not_repeat_along_an_axis_or_a_diagonal),
        cmocka_unit_test(perlin_noise_has_its_published_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
