// The sampler's stratification, and the independence of its decisions.
#include "runtime/render/sampler.h"

#include "tests/unit/render_support.h"

static Float2s draw(uint32_t key, uint32_t first_sample, uint32_t depth, Decision decision) {
    Sampler sampler;
    for (uint32_t i = 0; i < BATCH; i++)
        sampler.key.at[i] = key, sampler.sample.at[i] = first_sample + i, sampler.depth.at[i] = depth;
    Float2s points;
    sampler_draw(&sampler, decision, BATCH, &points);
    return points;
}

// 2^bits points must have one in every cell of every grid of 2^a by 2^b cells, where a + b = bits.
static void expect_net(const Float2s *points, int first, int bits) {
    for (int a = 0; a <= bits; a++) {
        bool taken[BATCH] = {0};
        for (int i = first; i < first + (1 << bits); i++) {
            int cell = (int)ldexpf(points->x.at[i], a) << (bits - a) | (int)ldexpf(points->y.at[i], bits - a);
            assert_in_range(cell, 0, (1 << bits) - 1);
            assert_false(taken[cell]);
            taken[cell] = true;
        }
    }
}

static void aligned_runs_are_stratified(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 50; i++) {
        Float2s points = draw(sampler_key(i, 0.5, 3, 4), i * i * 100 * BATCH, i % 5, i % DECISION_COUNT);
        for (int bits = 1; 1 << bits <= BATCH; bits++)
            for (int first = 0; first < BATCH; first += 1 << bits) expect_net(&points, first, bits);
    }
}

static void decisions_and_depths_are_independent(void **state) {
    (void)state;
    enum { PIXELS = 400 };
    double across_decisions = 0, across_depths = 0;
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        uint32_t key = sampler_key(0, 0, pixel, 0);
        Float2s a = draw(key, 0, 0, DECISION_SCATTER), b = draw(key, 0, 0, DECISION_SUN),
                c = draw(key, 0, 1, DECISION_SCATTER);
        for (int i = 0; i < BATCH; i++) {
            across_decisions += fabsf(a.x.at[i] - b.x.at[i]) / (PIXELS * BATCH);
            across_depths += fabsf(a.y.at[i] - c.y.at[i]) / (PIXELS * BATCH);
        }
    }
    expect_near("the mean gap between decisions", across_decisions, 1.0 / 3, 0.004);
    expect_near("the mean gap between depths", across_depths, 1.0 / 3, 0.004);
}

static void the_key_reads_seed_time_and_pixel(void **state) {
    (void)state;
    uint32_t key = sampler_key(1, 0.25, 2, 3);
    assert_int_not_equal(key, sampler_key(2, 0.25, 2, 3));
    assert_int_not_equal(key, sampler_key(1, 0.5, 2, 3));
    assert_int_not_equal(key, sampler_key(1, 0.25, 3, 2));
    assert_int_equal(sampler_key(1, 0.1 + 0.2, 2, 3), sampler_key(1, 0.3, 2, 3));
    assert_int_equal(sampler_key(1, -0.0, 2, 3), sampler_key(1, 0, 2, 3));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aligned_runs_are_stratified),
        cmocka_unit_test(decisions_and_depths_are_independent),
        cmocka_unit_test(the_key_reads_seed_time_and_pixel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
