#include "runtime/lsystem/turtle.h"
#include "runtime/lsystem/growth.h"

#include "tests/unit/mesh_measures.h"

enum { MOST_MODULES = 1024, PARTS = 12 };

static const Pen pen = {.angle = 35, .length = 1, .width = 0.2, .taper = 0.7};
static const Vec3 tropism = {0.1, -0.2, 0.05};

// A word in parts, each the same module's share in one step.
typedef struct {
    WordModule modules[MOST_MODULES];
    uint32_t count, starts[PARTS + 1];
    Moves moves;
} Spelling;

static unsigned pick(uint64_t *seed, unsigned count) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(*seed >> 33) % count;
}

static void spell(Spelling *spelling, uint64_t *seed) {
    static const char *const phrases[] = {"F", "F", "G", "f", "+", "-", "&", "/", "|", "$", "!", "[+F]", "[&F[-F]!F]"};
    for (int part = 0; part < PARTS; part++) {
        spelling->starts[part] = spelling->count;
        for (unsigned left = pick(seed, 5); left; left--)
            for (const char *c = phrases[pick(seed, COUNT_OF(phrases))]; *c; c++)
                spelling->modules[spelling->count++].symbol = (uint16_t)*c;
    }
    spelling->starts[PARTS] = spelling->count;
    uint32_t to_moves[MOST_MODULES + 1];
    Word word = {.module_count = spelling->count, .modules = spelling->modules};
    assert_true(moves_read(&word, &pen, &spelling->moves, to_moves, &(WordFault){0}));
    for (int part = 0; part <= PARTS; part++) spelling->starts[part] = to_moves[spelling->starts[part]];
}

// The length of the lines and their first moment, which do not depend on how they are cut into segments.
static Vec3 weigh(const Moves *moves, double *length) {
    Drawing drawing = turtle_draw(moves, tropism);
    const Curves *curves = drawing.branches[0];
    Vec3 moment = {0, 0, 0};
    *length = 0;
    for (size_t i = 0; curves && i < curves->segment_count; i++) {
        const Knot *ends = &curves->knots[curves->segments[i]];
        Vec3 a = knot_centre(ends[0]), b = knot_centre(ends[1]);
        *length += vec3_length(vec3_sub(a, b));
        moment = vec3_step(moment, vec3_lerp(a, b, 0.5), vec3_length(vec3_sub(a, b)));
    }
    drawing_free(&drawing);
    return moment;
}

static void assert_blend_is(const Growth *growth, double share, const Moves *wanted) {
    Moves moves = {0};
    growth_blend(growth, share, &moves);
    double length, wanted_length;
    Vec3 gap = vec3_sub(weigh(&moves, &length), weigh(wanted, &wanted_length));
    // Knots are floats.
    assert_true(fabs(length - wanted_length) < 1e-4 && vec3_length(gap) < 1e-3);
    array_free(&moves);
}

static void growth_starts_at_one_drawing_and_ends_at_the_other(void **state) {
    (void)state;
    for (uint64_t trial = 0, seed = 1; trial < 500; trial++) {
        Spelling before = {0}, after = {0};
        spell(&before, &seed);
        spell(&after, &seed);
        Growth growth = {&before.moves, &after.moves, before.starts, after.starts, .part_count = PARTS};
        assert_blend_is(&growth, 0, &before.moves);
        assert_blend_is(&growth, 1, &after.moves);
        array_free(&before.moves);
        array_free(&after.moves);
    }
}

static void right_angles_are_exact(void **state) {
    (void)state;
    assert_true(unit_circle(-90).x == 0 && unit_circle(-90).y == -1);
    assert_true(unit_circle(540).x == -1 && unit_circle(540).y == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(growth_starts_at_one_drawing_and_ends_at_the_other),
        cmocka_unit_test(right_angles_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
