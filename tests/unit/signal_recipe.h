// Seeded random formulas for the tests of signals. A recipe is a list of steps on earlier values, so that it can be
// followed from any inputs, plain or not.
#pragma once

#include "lang/base/hash.h"
#include "lang/base/memory.h"
#include "runtime/signal/wide.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { RECIPE_INPUTS = 4, RECIPE_NUMBERS = 6, FIRST_STEP = RECIPE_INPUTS + RECIPE_NUMBERS, RECIPE_VALUES = 50 };
enum { STEP_RANDOM = SCALAR_OP_COUNT, STEP_NOISE, STEP_PERLIN, STEP_LOOKUP, STEP_SEARCH, STEP_EXTERN, STEP_KINDS };

typedef struct {
    int kind, count, operands[5];
} Step;

typedef struct {
    double numbers[RECIPE_NUMBERS];
    Step steps[RECIPE_VALUES]; // from FIRST_STEP
} Recipe;

static inline int draw_below(uint64_t *seed, int limit) {
    return (int)((*seed = hash_mix(*seed, 0)) % (uint64_t)limit);
}

// In -4..4, and exact as a float.
static inline double draw_number(uint64_t *seed) { return draw_below(seed, 1 << 16) / 8192.0 - 4; }

static inline Recipe draw_recipe(uint64_t *seed) {
    Recipe recipe = {0};
    for (int i = 0; i < RECIPE_NUMBERS; i++) recipe.numbers[i] = i % 2 ? draw_number(seed) : draw_below(seed, 4) - 1;
    for (int i = FIRST_STEP; i < RECIPE_VALUES; i++) {
        recipe.steps[i].kind = draw_below(seed, STEP_KINDS);
        recipe.steps[i].count = 1 + draw_below(seed, 4);
        for (int k = 0; k < 5; k++) recipe.steps[i].operands[k] = draw_below(seed, i);
    }
    return recipe;
}

static inline void sum_and_difference(void *data, const double *arguments, double *results) {
    (void)data;
    results[0] = arguments[0] + arguments[1];
    results[1] = arguments[0] - arguments[1];
}

static inline Scalar follow_step(Graph *graph, const Step *step, const Scalar *values) {
    static const ExternClass class = {.name = "sum_and_difference", .plain = sum_and_difference};
    static const double rising[] = {-2, -0.5, 0, 0, 1, 3};
    Scalar in[5], out[2];
    for (int k = 0; k < 5; k++) in[k] = values[step->operands[k]];
#define UNARY(id, name, value)                                                                                         \
    if (step->kind == OP_##id) return s_##name(graph, in[0]);
#define BINARY(id, name, value)                                                                                        \
    if (step->kind == OP_##id) return s_##name(graph, in[0], in[1]);
#define TERNARY(id, name, value)                                                                                       \
    if (step->kind == OP_##id) return s_##name(graph, in[0], in[1], in[2]);
#include "runtime/signal/ops.def"
#undef UNARY
#undef BINARY
#undef TERNARY
    switch (step->kind) {
    case STEP_RANDOM: return s_random(graph, in, step->count, in[4], step->operands[0]);
    case STEP_NOISE: return s_noise(graph, in, step->count, in[4]);
    case STEP_PERLIN: return s_perlin(graph, in);
    case STEP_LOOKUP: s_lookup(graph, in, (size_t)step->count, 1, in[4], out); return out[0];
    case STEP_SEARCH: return s_search(graph, rising, (size_t)step->count + 2, in[0]);
    default: s_extern(graph, &(Extern){&class, NULL, 0, 2, 2, 0}, in, out); return out[step->count % 2];
    }
}

// Fills in the values after the inputs.
static inline void follow_recipe(Graph *graph, const Recipe *recipe, Scalar values[RECIPE_VALUES]) {
    for (int i = 0; i < RECIPE_NUMBERS; i++) values[RECIPE_INPUTS + i] = scalar(recipe->numbers[i]);
    for (int i = FIRST_STEP; i < RECIPE_VALUES; i++) values[i] = follow_step(graph, &recipe->steps[i], values);
}

// Follows a recipe from @pos and time.
static inline void record_recipe(Graph *graph, const Recipe *recipe, Scalar values[RECIPE_VALUES]) {
    for (int i = 0; i < 3; i++) values[i] = s_input(graph, INPUT_POS, i);
    values[3] = s_input(graph, INPUT_TIME, 0);
    follow_recipe(graph, recipe, values);
}

// Destroys a graph, and fails if anything but its temporaries kept a node alive.
static inline void destroy_without_leaks(Graph *graph) {
    graph_sweep(graph, 0);
    assert_int_equal(graph_size(graph), 0);
    graph_destroy(graph);
}

// An extern that doubles its argument, and counts its calls and its owners.
typedef struct {
    int calls, owners;
} Doubler;

static inline void doubler_call(void *data, const double *arguments, double *results) {
    ((Doubler *)data)->calls++;
    results[0] = 2 * arguments[0];
}

static inline void doubler_retain(void *data) { ((Doubler *)data)->owners++; }
static inline void doubler_release(void *data) { ((Doubler *)data)->owners--; }

static inline Scalar s_doubled(Graph *graph, Doubler *doubler, Scalar x) {
    static const ExternClass class = {"doubler", doubler_call, NULL, doubler_retain, doubler_release};
    s_extern(graph, &(Extern){&class, doubler, 0, 1, 1, 0}, &x, &x);
    return x;
}
