// Tapes against the plain path, on every instruction set that the processor has.
#include "runtime/signal/tape.h"

#include "tests/unit/signal_recipe.h"

#include <float.h>

typedef float Row[TAPE_BATCH];

typedef struct {
    Graph *graph;
    Tapes *tapes;
    TapeScratch *scratch;
    TapeBatch batch;
    Row positions[3];
} Bench;

static int set_up(void **state) {
    Bench *bench = *state = mem_alloc(1, sizeof *bench);
    *bench = (Bench){graph_create(1000000), tapes_create(), tape_scratch_create(), {.count = TAPE_BATCH}, {{0}}};
    uint64_t seed = 1;
    const float special[] = {0, -0.0f, 1, -1, 0.5f, -2.5f, INFINITY, NAN};
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < TAPE_BATCH; i++)
            bench->positions[k][i] = i % 8 == 7 ? special[draw_below(&seed, 8)] : (float)draw_number(&seed);
        bench->batch.inputs[INPUT_POS][k] = bench->positions[k];
    }
    return 0;
}

static int tear_down(void **state) {
    Bench *bench = *state;
    tape_scratch_destroy(bench->scratch);
    tapes_destroy(bench->tapes);
    destroy_without_leaks(bench->graph);
    free(bench);
    return 0;
}

static void run(Bench *bench, const Scalar *outputs, size_t count, double time, Row *rows) {
    Formula formula = formula_create(bench->tapes, bench->graph, outputs, count);
    float *params = mem_alloc(formula.param_count, sizeof *params), *results[RECIPE_VALUES];
    formula_params(&formula, bench->graph, time, params);
    for (size_t i = 0; i < count; i++) results[i] = rows[i];
    bench->batch.params = params;
    tape_run(formula.tape, bench->scratch, &bench->batch, results);
    free(params);
    formula_destroy(bench->tapes, bench->graph, &formula);
}

static bool same_float(float a, float b) { return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b); }

static void assert_same_row(const float *a, const float *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!same_float(a[i], b[i])) fail_msg("sample %zu: %.9g and %.9g", i, a[i], b[i]);
}

// Floats promise no accuracy for huge angles and quotients.
static bool is_beyond_floats(const Step *step, const Scalar *values) {
    double a = values[step->operands[0]].number, b = values[step->operands[1]].number;
    if (step->kind == OP_MOD) return fabs(a / b) > 1e8;
    return (step->kind == OP_SIN || step->kind == OP_COS || step->kind == OP_TAN) && fabs(a) > 1e6;
}

// Each step is checked from the tape's own operands, since a random formula magnifies rounding without bound.
static void check_sample(Graph *graph, const Recipe *recipe, const Scalar *formulas, Row *rows, size_t sample) {
    Scalar values[RECIPE_VALUES];
    for (int i = 0; i < RECIPE_VALUES; i++) values[i] = scalar(rows[i][sample]);
    for (int i = FIRST_STEP; i < RECIPE_VALUES; i++) {
        const Step *step = &recipe->steps[i];
        if (!(scalar_inputs(formulas[i]) & READS(POS)) || is_beyond_floats(step, values)) continue;
        float plain = (float)follow_step(graph, step, values).number, batched = rows[i][sample];
        bool is_noise = step->kind == STEP_NOISE || step->kind == STEP_PERLIN;
        float tolerance = is_noise ? 1e-5f : 5 * FLT_EPSILON * fabsf(plain) + FLT_MIN;
        if (!same_float(plain, batched) && !(isfinite(plain) && fabsf(plain - batched) <= tolerance))
            fail_msg("a step of kind %d gives %.9g plain and %.9g batched", step->kind, plain, batched);
    }
}

static void batches_agree_with_the_plain_path(void **state) {
    Bench *bench = *state;
    uint64_t seed = 2;
    for (int round = 0; round < 150; round++) {
        Recipe recipe = draw_recipe(&seed);
        Scalar formulas[RECIPE_VALUES];
        Row rows[RECIPE_VALUES];
        double time = draw_number(&seed);
        record_recipe(bench->graph, &recipe, formulas);
        run(bench, formulas, RECIPE_VALUES, time, rows);
        for (int k = 0; k < 3; k++) assert_same_row(rows[k], bench->positions[k], TAPE_BATCH);
        for (int i = 0; i < RECIPE_VALUES; i++)
            if (!(scalar_inputs(formulas[i]) & READS(POS)))
                assert_true(same_float(rows[i][TAPE_BATCH - 1], (float)scalar_at(bench->graph, formulas[i], time)));
        for (size_t i = 0; i < TAPE_BATCH; i++) check_sample(bench->graph, &recipe, formulas, rows, i);
    }
}

// A tape with few outputs also uses its registers again, which the one with every value as an output cannot.
static void neither_instruction_set_nor_batch_size_changes_a_bit(void **state) {
    Bench *bench = *state;
    uint64_t seed = 3;
    enum { FEW = 8, FIRST = RECIPE_VALUES - FEW };
    for (int round = 0; round < 300; round++) {
        Recipe recipe = draw_recipe(&seed);
        Scalar formulas[RECIPE_VALUES];
        Row all[RECIPE_VALUES], few[FEW];
        record_recipe(bench->graph, &recipe, formulas);
        bench->batch.count = TAPE_BATCH;
        run(bench, formulas, RECIPE_VALUES, 0.7, all);
        for (InstructionSet set = INSTRUCTION_SET_PORTABLE; set <= INSTRUCTION_SET_AVX512; set++) {
            tape_scratch_destroy(bench->scratch);
            bench->scratch = tape_scratch_create_up_to(set);
            bench->batch.count = (size_t)draw_below(&seed, TAPE_BATCH + 1);
            run(bench, formulas + FIRST, FEW, 0.7, few);
            for (int i = 0; i < FEW; i++) assert_same_row(few[i], all[FIRST + i], bench->batch.count);
        }
    }
}

static void each_sample_may_have_its_own_parameters(void **state) {
    Bench *bench = *state;
    uint64_t seed = 4;
    enum { COUNT = 37, MOST_PARAMS = 400 };
    bench->batch.count = COUNT;
    for (int round = 0; round < 200; round++) {
        Recipe recipe = draw_recipe(&seed);
        Scalar formulas[RECIPE_VALUES];
        Row apart[2][RECIPE_VALUES], mixed[RECIPE_VALUES];
        float params[2][MOST_PARAMS], *outputs[RECIPE_VALUES];
        const float *sample_params[COUNT];
        record_recipe(bench->graph, &recipe, formulas);
        Formula formula = formula_create(bench->tapes, bench->graph, formulas, RECIPE_VALUES);
        assert_true(formula.param_count <= MOST_PARAMS);
        for (int k = 0; k < 2; k++) {
            run(bench, formulas, RECIPE_VALUES, k + 0.3, apart[k]);
            formula_params(&formula, bench->graph, k + 0.3, params[k]);
        }
        for (int i = 0; i < COUNT; i++) sample_params[i] = params[i % 2];
        for (int i = 0; i < RECIPE_VALUES; i++) outputs[i] = mixed[i];
        bench->batch.params = NULL;
        bench->batch.sample_params = sample_params;
        tape_run(formula.tape, bench->scratch, &bench->batch, outputs);
        for (int k = 0; k < RECIPE_VALUES; k++)
            for (int i = 0; i < COUNT; i++) assert_true(same_float(mixed[k][i], apart[i % 2][k][i]));
        formula_destroy(bench->tapes, bench->graph, &formula);
    }
}

static void formulas_of_one_shape_share_a_tape(void **state) {
    Bench *bench = *state;
    Graph *graph = bench->graph;
    Scalar x = s_input(graph, INPUT_POS, 0), wave = s_sin(graph, s_input(graph, INPUT_TIME, 0));
    const Scalar outputs[] = {s_add(graph, s_mul(graph, x, scalar(2)), scalar(2)),
                              s_add(graph, s_mul(graph, x, wave), scalar(5)),
                              s_sub(graph, s_mul(graph, x, scalar(2)), scalar(2))};
    Formula formulas[3];
    for (int i = 0; i < 3; i++) formulas[i] = formula_create(bench->tapes, graph, &outputs[i], 1);
    assert_ptr_equal(formulas[0].tape, formulas[1].tape);
    assert_int_not_equal(tape_digest(formulas[0].tape), tape_digest(formulas[2].tape));
    assert_int_equal(tape_inputs(formulas[1].tape), READS(POS));
    for (int i = 0; i < 3; i++) formula_destroy(bench->tapes, graph, &formulas[i]);
}

static void long_tables_stay_out_of_the_parameters(void **state) {
    Bench *bench = *state;
    enum { ROWS = 1024 };
    double rising[ROWS];
    Scalar cells[ROWS], found[2];
    for (int i = 0; i < ROWS; i++) rising[i] = i / 128.0 - 4;
    Scalar row = s_search(bench->graph, rising, ROWS, s_input(bench->graph, INPUT_POS, 0));
    Formula formulas[2];
    for (int k = 0; k < 2; k++) {
        for (int i = 0; i < ROWS; i++) cells[i] = scalar(3 * i + k);
        s_lookup(bench->graph, cells, ROWS, 1, row, &found[k]);
        formulas[k] = formula_create(bench->tapes, bench->graph, &found[k], 1);
        assert_int_equal(formulas[k].param_count, 0);
        Row out;
        run(bench, &found[k], 1, 0, &out);
        for (int i = 0; i < TAPE_BATCH; i++)
            assert_true(out[i] == 3 * fmin(fmax(floor((bench->positions[0][i] + 4) * 128), 0), ROWS - 1) + k);
    }
    for (int k = 0; k < 2; k++) formula_destroy(bench->tapes, bench->graph, &formulas[k]);
}

static void a_deep_formula_may_hold_thousands_of_values(void **state) {
    Bench *bench = *state;
    Scalar x = s_input(bench->graph, INPUT_POS, 0), sum = scalar(0);
    for (int i = 0; i < 20000; i++) sum = s_add(bench->graph, s_less(bench->graph, scalar(i), x), sum);
    for (int i = 0; i < TAPE_BATCH; i++) bench->positions[0][i] = (float)(70 * i);
    Row out;
    bench->batch.count = 75;
    run(bench, &sum, 1, 0, &out);
    assert_same_row(out, bench->positions[0], 75);
}

static void outputs_may_overwrite_inputs(void **state) {
    Bench *bench = *state;
    Row before[2];
    memcpy(before, bench->positions, sizeof before);
    const Scalar swapped[] = {s_input(bench->graph, INPUT_POS, 1), s_input(bench->graph, INPUT_POS, 0)};
    run(bench, swapped, 2, 0, bench->positions);
    for (int k = 0; k < 2; k++) assert_same_row(bench->positions[k], before[1 - k], TAPE_BATCH);
}

static void a_tape_keeps_its_externs_alive(void **state) {
    Bench *bench = *state;
    Doubler doubler = {0};
    Scalar doubled = s_doubled(bench->graph, &doubler, s_input(bench->graph, INPUT_POS, 0));
    Formula formula = formula_create(bench->tapes, bench->graph, &doubled, 1);
    graph_sweep(bench->graph, 0);
    assert_int_equal(doubler.owners, 1);
    Row out;
    bench->batch.count = 5;
    tape_run(formula.tape, bench->scratch, &bench->batch, (float *[]){out});
    assert_int_equal(doubler.calls, 5);
    assert_true(out[4] == 2 * bench->positions[0][4]);
    formula_destroy(bench->tapes, bench->graph, &formula);
    assert_int_equal(doubler.owners, 0);
}

static void negate_batch(void *data, size_t count, const float *const *arguments, float *const *results) {
    (void)data;
    for (size_t i = 0; i < count; i++) results[0][i] = -arguments[0][i];
}

static void an_extern_may_take_a_whole_batch(void **state) {
    Bench *bench = *state;
    static const ExternClass class = {.name = "negate", .batch = negate_batch};
    Scalar x = s_input(bench->graph, INPUT_POS, 0);
    s_extern(bench->graph, &(Extern){&class, NULL, 0, 1, 1, 0}, &x, &x);
    Row out;
    run(bench, &x, 1, 0, &out);
    for (int i = 0; i < TAPE_BATCH; i++) assert_true(same_float(out[i], -bench->positions[0][i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(batches_agree_with_the_plain_path, set_up, tear_down),
        cmocka_unit_test_setup_teardown(neither_instruction_set_nor_batch_size_changes_a_bit, set_up, tear_down),
        cmocka_unit_test_setup_teardown(each_sample_may_have_its_own_parameters, set_up, tear_down),
        cmocka_unit_test_setup_teardown(formulas_of_one_shape_share_a_tape, set_up, tear_down),
        cmocka_unit_test_setup_teardown(long_tables_stay_out_of_the_parameters, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_deep_formula_may_hold_thousands_of_values, set_up, tear_down),
        cmocka_unit_test_setup_teardown(outputs_may_overwrite_inputs, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_tape_keeps_its_externs_alive, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_extern_may_take_a_whole_batch, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
