// The rewriter on a ruleset that is built by hand.
#include "runtime/lsystem/rewrite.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// axiom BACAD; A -> XYZ; C -> *; B => FF
static const RuleSymbol symbols[RULESET_FIRST_NAME];
static const RuleModule axiom[] = {{.symbol = 'B'}, {.symbol = 'A'}, {.symbol = 'C'}, {.symbol = 'A'}, {.symbol = 'D'}};
static const RuleModule grown[] = {{.symbol = 'X'}, {.symbol = 'Y'}, {.symbol = 'Z'}};
static const RuleModule drawn[] = {{.symbol = 'F'}, {.symbol = 'F'}};
#define ALWAYS .condition = NO_FORMULA, .weight = NO_FORMULA
static const RulesetRule rules[] = {
    {.predecessor.symbol = 'A', .successor = {grown, 3}, ALWAYS},
    {.predecessor.symbol = 'C', ALWAYS},
    {.predecessor.symbol = 'B', .successor = {drawn, 2}, .is_drawing = true, ALWAYS},
};
static const Ruleset ruleset = {
    .symbols = symbols, .symbol_count = RULESET_FIRST_NAME, .axiom = {axiom, 5}, .rules = rules, .rule_count = 3};

static bool allow(void *most, size_t module_count, size_t parameter_count) {
    return module_count + parameter_count <= *(size_t *)most;
}

// `wanted` is NULL if the word is to be refused for having over `most` modules.
static void check_pass(bool is_drawing, size_t most, const char *wanted, const uint32_t *wanted_starts) {
    Arithmetic arithmetic = {0};
    Rewriter *rewriter = rewriter_create(&ruleset, &arithmetic);
    RewriteHost host = {.context = &most, .allow = allow};
    Word word = {0}, next = {0};
    uint32_t *starts = NULL;
    assert_true(rewrite_axiom(rewriter, 0, &host, &word));
    assert_int_equal(rewrite(rewriter, &word, (RewritePass){.is_drawing = is_drawing}, &host, &next, &starts),
                     !!wanted);
    if (wanted) {
        assert_int_equal(next.module_count, strlen(wanted));
        for (size_t i = 0; wanted[i]; i++) assert_int_equal(next.modules[i].symbol, wanted[i]);
        assert_memory_equal(starts, wanted_starts, (word.module_count + 1) * sizeof *starts);
    } else {
        assert_null(next.modules);
        assert_null(starts);
    }
    free(starts);
    word_free(&word);
    word_free(&next);
    rewriter_destroy(rewriter);
}

static void starts_say_what_each_module_became(void **state) {
    (void)state;
    check_pass(false, 8, "BXYZXYZD", (uint32_t[]){0, 1, 4, 4, 7, 8});
    check_pass(true, 8, "FFACAD", (uint32_t[]){0, 2, 3, 4, 5, 6});
}

static void a_refused_word_is_never_allocated(void **state) {
    (void)state;
    check_pass(false, 7, NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(starts_say_what_each_module_became),
        cmocka_unit_test(a_refused_word_is_never_allocated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
