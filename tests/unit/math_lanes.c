// The float functions of lanes.h against the C library in doubles.
#include "runtime/math/lanes.h"

#include "lang/base/memory.h"
#include "runtime/math/random.h"
#include "runtime/signal/scalar.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { DRAWS = 100000 };

static const float special[] = {0,          1,       2,     3,   0.5f, 0.49999997f, 2.5f,    1e-42f,   FLT_MIN,
                                8388607.5f, 8388609, 88.7f, 103, PI_F, PI_F / 2,    FLT_MAX, INFINITY, NAN};
enum { SPECIALS = 2 * COUNT_OF(special) };

static float special_value(uint32_t i) { return i % 2 ? -special[i / 2] : special[i / 2]; }

// By turns any float at all, and one of an everyday size.
static float drawn_value(uint32_t i, uint32_t stream) {
    uint32_t bits = random_scramble(random_scramble(i) + stream);
    return i % 2 ? float_from_bits(bits) : (float)(int32_t)bits * (i % 4 ? 0x1p-31f : 0x1p-25f);
}

static void check(const char *name, float x, float y, float found, double exact, double most_ulps) {
    float nearest = (float)exact;
    bool is_right = isnan(exact) ? isnan(found) : found == nearest && signbit(found) == signbit(nearest);
    if (!is_right && most_ulps > 0 && isfinite(nearest) && exact != 0)
        is_right = fabs(found - exact) <= most_ulps * (nextafterf(fabsf(nearest), INFINITY) - fabsf(nearest));
    if (!is_right) fail_msg("%s of %.9g, %.9g is %.9g, not %.9g", name, x, y, found, exact);
}

#define CHECK_UNARY(name, most_ulps) check(#name, x, 0, lane_##name(x), name(x), most_ulps)
#define CHECK_BINARY(name, most_ulps) check(#name, x, y, lane_##name(x, y), name(x, y), most_ulps)

static void check_all(float x, float y) {
    CHECK_UNARY(floor, 0);
    CHECK_UNARY(ceil, 0);
    CHECK_UNARY(round, 0);
    CHECK_UNARY(exp, 2);
    CHECK_UNARY(log, 3);
    CHECK_UNARY(asin, 5);
    CHECK_UNARY(acos, 5);
    CHECK_BINARY(atan2, 4);
    CHECK_BINARY(pow, 2);
    if (!(fabs((double)x / y) > 0x1p29) || y == 0 || isinf(x)) CHECK_BINARY(floored_mod, 0);
    if (isfinite(x) && fabsf(x) > 1e7f) {
        assert_true(fabsf(lane_sin(x)) <= 1 && fabsf(lane_cos(x)) <= 1);
        return;
    }
    CHECK_UNARY(sin, 3);
    CHECK_UNARY(cos, 3);
    CHECK_UNARY(tan, 5);
}

static void special_cases_match(void **state) {
    (void)state;
    for (uint32_t i = 0; i < SPECIALS; i++)
        for (uint32_t k = 0; k < SPECIALS; k++) check_all(special_value(i), special_value(k));
}

static void errors_are_a_few_units_in_the_last_place(void **state) {
    (void)state;
    for (uint32_t i = 0; i < DRAWS; i++) check_all(drawn_value(i, 1), drawn_value(i, 2));
}

static void whole_powers_that_fit_a_float_are_exact(void **state) {
    (void)state;
    for (int base = -20; base <= 20; base++)
        for (int exponent = 0; exponent <= 5; exponent++)
            assert_true(lane_pow((float)base, (float)exponent) == pow(base, exponent));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(special_cases_match),
        cmocka_unit_test(errors_are_a_few_units_in_the_last_place),
        cmocka_unit_test(whole_powers_that_fit_a_float_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
