// The graph of signals: sharing, folding, substitution and memory.
#include "tests/unit/signal_recipe.h"

enum { ROOMY = 1000000 };

#define assert_same(a, b) assert_int_equal((a).bits, (b).bits)

static Scalar with_time(Graph *graph, Scalar s, Scalar time) {
    graph_substitute(graph, &(Substitution){READS(TIME), {[INPUT_TIME] = {time}}}, &s, 1, &s);
    return s;
}

static void equal_formulas_are_one_node(void **state) {
    (void)state;
    Graph *graph = graph_create(ROOMY);
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        Recipe recipe = draw_recipe(&seed);
        Scalar first[RECIPE_VALUES], second[RECIPE_VALUES];
        record_recipe(graph, &recipe, first);
        size_t size = graph_size(graph);
        record_recipe(graph, &recipe, second);
        assert_memory_equal(first, second, sizeof first);
        assert_int_equal(graph_size(graph), size);
    }
    destroy_without_leaks(graph);
}

static void identities_fold_but_sums_keep_their_order(void **state) {
    (void)state;
    Graph *graph = graph_create(ROOMY);
    Scalar x = s_input(graph, INPUT_POS, 0), small = s_less(graph, x, scalar(1));
    assert_same(s_mul(graph, scalar(1), s_add(graph, x, scalar(0))), x);
    assert_same(s_mul(graph, x, scalar(0)), scalar(0));
    assert_same(s_mul(graph, scalar(3), x), s_mul(graph, x, scalar(3)));
    assert_same(s_select(graph, small, x, x), x);
    assert_same(s_and(graph, scalar(1), small), small);
    assert_same(s_and(graph, small, scalar(0)), scalar(0));
    assert_same(s_or(graph, small, scalar(1)), scalar(1));
    Scalar sum = s_add(graph, s_add(graph, s_input(graph, INPUT_TIME, 0), scalar(1e20)), scalar(-1e20));
    assert_true(scalar_at(graph, sum, 1) == 0);
    assert_int_equal(scalar_inputs(s_add(graph, sum, x)), READS(TIME) | READS(POS));
    destroy_without_leaks(graph);
}

static void remainders_are_exact_and_take_the_divisors_sign(void **state) {
    (void)state;
    const double cases[][3] = {{-1, 3, 2},    {1, -3, -2},          {-3, 3, 0},  {1e17, 3, 1},
                               {5.5, 2, 1.5}, {5.5, INFINITY, 5.5}, {1, 0, NAN}, {-0.25, 1, 0.75}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_same(s_mod(NULL, scalar(cases[i][0]), scalar(cases[i][1])), scalar(cases[i][2]));
}

// Folding may lose a NaN, an infinity or the sign of a zero, so formulas are compared only until one of those appears.
static int comparable_values(const Scalar *values) {
    int count = 0;
    while (count < RECIPE_VALUES && isfinite(values[count].number) && values[count].bits != scalar(-0.0).bits) count++;
    return count;
}

static void substituting_numbers_is_computing_with_them(void **state) {
    (void)state;
    Graph *graph = graph_create(ROOMY);
    uint64_t seed = 2;
    int compared = 0;
    for (int round = 0; round < 3000; round++) {
        Recipe recipe = draw_recipe(&seed);
        Scalar formulas[RECIPE_VALUES], plain[RECIPE_VALUES], at_once[RECIPE_VALUES], timed[RECIPE_VALUES];
        for (int i = 0; i < RECIPE_INPUTS; i++) plain[i] = scalar(draw_number(&seed));
        follow_recipe(graph, &recipe, plain);
        record_recipe(graph, &recipe, formulas);
        Substitution substitution = {READS(POS),
                                     {[INPUT_TIME] = {plain[3]}, [INPUT_POS] = {plain[0], plain[1], plain[2]}}};
        graph_substitute(graph, &substitution, formulas, RECIPE_VALUES, timed);
        substitution.inputs |= READS(TIME);
        graph_substitute(graph, &substitution, formulas, RECIPE_VALUES, at_once);
        for (int i = 0; i < comparable_values(plain); i++, compared++) {
            assert_true(at_once[i].number == plain[i].number);
            assert_true(scalar_at(graph, timed[i], plain[3].number) == plain[i].number);
        }
        graph_sweep(graph, 0);
    }
    assert_true(compared > 3000 * 2 * FIRST_STEP);
    destroy_without_leaks(graph);
}

static void substitution_is_simultaneous(void **state) {
    (void)state;
    Graph *graph = graph_create(ROOMY);
    uint64_t seed = 3;
    for (int round = 0; round < 500; round++) {
        Recipe recipe = draw_recipe(&seed);
        Scalar values[RECIPE_VALUES];
        record_recipe(graph, &recipe, values);
        Scalar turned[RECIPE_VALUES] = {values[1], values[2], values[3], values[0]};
        follow_recipe(graph, &recipe, turned);
        Substitution turn = {READS(POS) | READS(TIME),
                             {[INPUT_TIME] = {turned[3]}, [INPUT_POS] = {turned[0], turned[1], turned[2]}}};
        graph_substitute(graph, &turn, values, RECIPE_VALUES, values);
        assert_memory_equal(values, turned, sizeof values);
    }
    destroy_without_leaks(graph);
}

static void deep_formulas_need_no_deep_stack(void **state) {
    (void)state;
    Graph *graph = graph_create(ROOMY);
    Scalar time = s_input(graph, INPUT_TIME, 0), sum = time;
    for (int i = 0; i < 200000; i++) sum = s_add(graph, sum, scalar(1));
    scalar_retain(sum);
    graph_sweep(graph, 0);
    assert_true(scalar_at(graph, with_time(graph, sum, s_neg(graph, time)), 5) == 199995);
    scalar_release(graph, sum);
    destroy_without_leaks(graph);
}

static void the_limit_gives_nan_until_there_is_room(void **state) {
    (void)state;
    for (size_t limit = 1; limit < 60; limit++) {
        Graph *graph = graph_create(limit);
        uint64_t seed = limit;
        Scalar values[RECIPE_VALUES];
        for (int round = 0; round < 20; round++) {
            graph_sweep(graph, 0);
            Recipe recipe = draw_recipe(&seed);
            record_recipe(graph, &recipe, values);
            for (int i = 0; i < RECIPE_VALUES; i++) with_time(graph, values[i], values[RECIPE_VALUES - 1 - i]);
            assert_true(graph_size(graph) <= limit);
        }
        assert_true(graph_overflowed(graph));
        graph_sweep(graph, 0);
        Scalar x = s_input(graph, INPUT_TIME, 0);
        for (size_t i = 1; i < limit; i++) x = s_sin(graph, x);
        assert_false(graph_overflowed(graph));
        assert_same(s_sin(graph, x), scalar(NAN));
        assert_true(graph_overflowed(graph));
        destroy_without_leaks(graph);
    }
}

static void tables_clamp_their_index(void **state) {
    (void)state;
    Graph *graph = graph_create(ROOMY);
    Scalar time = s_input(graph, INPUT_TIME, 0), row[2];
    const Scalar cells[] = {scalar(10), scalar(7), scalar(20), scalar(7), scalar(30), scalar(7)};
    s_lookup(graph, cells, 3, 2, time, row);
    assert_same(row[1], scalar(7));
    Scalar found = s_search(graph, (double[]){0, 1, 1, 2.5}, 4, time);
    const double cases[][3] = {{-1, 10, 0}, {0.9, 10, 0}, {1, 20, 2}, {2.5, 30, 3}, {INFINITY, 30, 3}, {NAN, 10, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(scalar_at(graph, row[0], cases[i][0]) == cases[i][1]);
        assert_true(scalar_at(graph, found, cases[i][0]) == cases[i][2]);
    }
    destroy_without_leaks(graph);
}

static void externs_are_called_once_a_time_and_only_if_chosen(void **state) {
    (void)state;
    Graph *graph = graph_create(ROOMY);
    Doubler doubler = {0};
    Scalar time = s_input(graph, INPUT_TIME, 0), doubled = s_doubled(graph, &doubler, time), looked_up;
    Scalar selected = s_select(graph, s_less(graph, time, scalar(1)), scalar(-1), doubled);
    s_lookup(graph, (Scalar[]){scalar(-2), doubled}, 2, 1, time, &looked_up);
    assert_true(scalar_at(graph, selected, 0) == -1 && scalar_at(graph, looked_up, 0) == -2);
    assert_int_equal(doubler.calls, 0);
    assert_true(scalar_at(graph, selected, 3) == 6 && scalar_at(graph, looked_up, 3) == 6);
    assert_int_equal(doubler.calls, 1);
    assert_int_equal(doubler.owners, 1);
    graph_destroy(graph);
    assert_int_equal(doubler.owners, 0);
}

typedef struct {
    Graph *graph;
    Scalar signal;
} Delay;

static void delay_call(void *data, const double *arguments, double *results) {
    const Delay *delay = data;
    results[0] = scalar_at(delay->graph, delay->signal, arguments[0] - 1);
}

static void an_extern_may_evaluate_the_graph(void **state) {
    (void)state;
    Graph *graph = graph_create(ROOMY);
    Scalar time = s_input(graph, INPUT_TIME, 0), square = s_mul(graph, time, time), delayed;
    static const ExternClass class = {.name = "delay", .plain = delay_call};
    Delay delay = {graph, square};
    s_extern(graph, &(Extern){&class, &delay, 0, 1, 1, 0}, &time, &delayed);
    Scalar sum = s_add(graph, s_add(graph, square, delayed), s_mul(graph, square, time));
    assert_true(scalar_at(graph, sum, 3) == 9 + 4 + 27);
    assert_true(scalar_at(graph, square, 2) == 4);
    destroy_without_leaks(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_formulas_are_one_node),
        cmocka_unit_test(identities_fold_but_sums_keep_their_order),
        cmocka_unit_test(remainders_are_exact_and_take_the_divisors_sign),
        cmocka_unit_test(substituting_numbers_is_computing_with_them),
        cmocka_unit_test(substitution_is_simultaneous),
        cmocka_unit_test(deep_formulas_need_no_deep_stack),
        cmocka_unit_test(the_limit_gives_nan_until_there_is_room),
        cmocka_unit_test(tables_clamp_their_index),
        cmocka_unit_test(externs_are_called_once_a_time_and_only_if_chosen),
        cmocka_unit_test(an_extern_may_evaluate_the_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
