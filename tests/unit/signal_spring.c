// Replicas of formulas, and the springs that follow them.
#include "runtime/signal/follower.h"
#include "runtime/signal/replica.h"
#include "tests/unit/signal_recipe.h"

enum { ROOMY = 1000000 };

static void a_replica_agrees_with_its_graph(void **state) {
    (void)state;
    Graph *graph = graph_create(ROOMY);
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        Recipe recipe = draw_recipe(&seed);
        Scalar values[RECIPE_VALUES];
        for (int i = 0; i < RECIPE_INPUTS; i++)
            values[i] = s_mul(graph, s_input(graph, INPUT_TIME, 0), scalar(i - 1.5));
        follow_recipe(graph, &recipe, values);
        Replica *replica = replica_create(values, RECIPE_VALUES);
        double time = draw_number(&seed), copied[RECIPE_VALUES];
        replica_at(replica, time, copied);
        for (int i = 0; i < RECIPE_VALUES; i++)
            assert_int_equal(scalar(copied[i]).bits, scalar(scalar_at(graph, values[i], time)).bits);
        replica_destroy(replica);
    }
    destroy_without_leaks(graph);
}

static Scalar follow_sine(Graph *graph, Spring spring) {
    Scalar target = s_sin(graph, s_input(graph, INPUT_TIME, 0)), followed;
    s_follow(graph, spring, &target, 1, &followed);
    return followed;
}

static void a_sine_is_followed_with_the_gain_and_lag_of_theory(void **state) {
    (void)state;
    const double times[] = {60, 63.9999, 64, 64.0001, 1000.3, 1e7}, dampings[] = {0.2, 1, 2};
    Graph *graph = graph_create(ROOMY);
    for (size_t i = 0; i < COUNT_OF(dampings); i++) {
        Scalar followed = follow_sine(graph, (Spring){1 / M_PI, dampings[i]}); // 2 radians a second
        double gain = 1 / hypot(0.75, dampings[i]), lag = atan2(dampings[i], 0.75);
        // A straight line across a step misses the sine by up to an eighth of the step's square.
        for (size_t k = 0; k < COUNT_OF(times); k++)
            assert_true(fabs(scalar_at(graph, followed, times[k]) - gain * sin(times[k] - lag)) < 2e-7);
    }
    destroy_without_leaks(graph);
}

static void the_order_of_asking_changes_no_bit(void **state) {
    (void)state;
    enum { COUNT = 200 };
    Graph *rising = graph_create(ROOMY), *shuffled = graph_create(ROOMY);
    Scalar a = follow_sine(rising, (Spring){3, 0.4}), b = follow_sine(shuffled, (Spring){3, 0.4});
    double values[COUNT];
    for (int i = 0; i < COUNT; i++) values[i] = scalar_at(rising, a, i * 0.77);
    uint64_t seed = 1;
    for (int round = 0; round < COUNT; round++) {
        int i = draw_below(&seed, COUNT);
        assert_true(scalar_at(shuffled, b, i * 0.77) == values[i]);
    }
    destroy_without_leaks(rising);
    destroy_without_leaks(shuffled);
}

static void equal_springs_are_one_and_let_go_of_what_they_call(void **state) {
    (void)state;
    Graph *graph = graph_create(ROOMY);
    Doubler doubler = {0};
    Scalar target = s_doubled(graph, &doubler, s_input(graph, INPUT_TIME, 0)), first, same, other;
    s_follow(graph, (Spring){2, 1}, &target, 1, &first);
    s_follow(graph, (Spring){2, 1}, &target, 1, &same);
    assert_int_equal(s_follow(graph, (Spring){2, 1}, &first, 1, &other), 2);
    assert_true(first.bits == same.bits && first.bits != other.bits);
    destroy_without_leaks(graph);
    assert_int_equal(doubler.owners, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replica_agrees_with_its_graph),
        cmocka_unit_test(a_sine_is_followed_with_the_gain_and_lag_of_theory),
        cmocka_unit_test(the_order_of_asking_changes_no_bit),
        cmocka_unit_test(equal_springs_are_one_and_let_go_of_what_they_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
