// The catalogue agrees with the tables that it is made from, and reads scripts and their comments.
#include "editors/catalogue.h"
#include "lang/base/hash.h"
#include "lang/token.h"
#include "runtime/builtins/builtins.h"
#include "runtime/scene/kinds.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static const char library[] = "# About the file.\n"
                              "\n"
                              "fn bare() = 1 # Said after.\n"
                              "fn silent() = 2\n"
                              "# A heading.\n"
                              "\n"
                              "# Twice `x`,\n"
                              "#   or more * so.\n"
                              "fn twice(x, by = (2,\n    2), label = \"a, b)\") = x * by\n"
                              "fn _hidden() = 0\n"
                              "let red =\n"
                              "  #ff0000\n"
                              "let half = fn(x) { x / 2 }\n"
                              "# A post.\n"
                              "node Post(height, scale = 2) { Box {} }\n"
                              "fn sin(x) = x\n";

static int set_up(void **state) {
    Catalogue *catalogue = *state = calloc(1, sizeof *catalogue);
    catalogue_add_language(catalogue);
    return !catalogue_add_library(catalogue, "yard", library);
}

static int tear_down(void **state) {
    catalogue_free(*state);
    free(*state);
    return 0;
}

static const Entry *found(void **state, const char *name) {
    const Entry *entry = catalogue_find(*state, name);
    if (!entry) fail_msg("no entry for %s", name);
    return entry;
}

static void expect_text(Text *text, const char *wanted) {
    assert_string_equal(text_chars(text), wanted);
    text_free(text);
}

static void every_keyword_has_help(void **state) {
#define TOKEN(id, spelling, traits) TOKEN_##id,
    static const TokenKind tokens[] = {
#include "lang/tokens.def"
    };
#undef TOKEN
    for (size_t i = 0; i < COUNT_OF(tokens); i++)
        if (token_has(tokens[i], KEYWORD))
            assert_int_equal(found(state, token_spelling(tokens[i]))->sort, ENTRY_KEYWORD);
    for (Input input = 0; input < INPUT_COUNT; input++) assert_true(found(state, input_name(input))->help[0]);
    assert_string_equal(found(state, "@uv")->type, "vec2");
    assert_string_equal(found(state, "@front")->type, "bool");
}

static void every_signature_is_put_together_as_it_was_declared(void **state) {
    for (size_t i = 0; i < builtin_group_count; i++) {
        for (size_t k = 0; k < builtin_groups[i]->count; k++) {
            const Builtin *row = &builtin_groups[i]->rows[k];
            const Entry *entry = found(state, row->name);
            Text wanted = {0}, text = {0};
            text_format(&wanted, "%s%s%s", row->name, entry->sort == ENTRY_CONSTANT ? ": " : "", row->signature);
            entry_signature(entry, &text);
            expect_text(&text, wanted.chars);
            assert_string_equal(entry->group, builtin_groups[i]->name);
            text_free(&wanted);
        }
    }
    assert_int_equal(found(state, "transform")->member_count, 3);
    assert_string_equal(found(state, "transform.rotate")->initial, "(0, 0, 0)");
    assert_true(found(state, "at.x")->is_required);
    assert_false(found(state, "at")->members[2].is_required);
}

static void every_kind_has_the_properties_that_scripts_may_set(void **state) {
    for (const Kind *kind = kinds; kind < kinds + KIND_COUNT; kind++) {
        const Entry *entry = catalogue_find(*state, kind->name);
        assert_int_equal(entry == NULL, kind->is_internal);
        if (!entry) continue;
        PropertyId ids[PROPERTY_COUNT];
        size_t count = kind_properties(kind, ids);
        assert_int_equal(entry->member_count, count);
        for (size_t i = 0; i < count; i++) {
            const Entry *member = entry_member(entry, property_specs[ids[i]].name);
            assert_string_equal(member->help, property_specs[ids[i]].help);
            assert_int_equal(member->is_common, property_specs[ids[i]].kind != kind->id);
        }
    }
    assert_string_equal(found(state, "Box.material")->type, "Material");
    assert_string_equal(found(state, "Material.color")->initial, "@color");
}

static void a_script_gives_its_public_names_with_their_comments(void **state) {
    const Entry *twice = found(state, "twice");
    assert_string_equal(twice->help, "Twice `x`, or more * so.");
    assert_int_equal(twice->line, 9);
    assert_int_equal(twice->column, 4);
    assert_string_equal(found(state, "bare")->help, "Said after.");
    assert_string_equal(found(state, "silent")->help, "");
    assert_string_equal(found(state, "red")->initial, "#ff0000");
    assert_string_equal(found(state, "half")->help, "");
    assert_int_equal(found(state, "half")->sort, ENTRY_FUNCTION);
    assert_null(catalogue_find(*state, "_hidden"));
    assert_true(found(state, "Post.height")->is_required);
    assert_string_equal(found(state, "yard.Post.scale")->initial, "2");
    assert_true(found(state, "Post.translate")->is_common);
}

static void a_name_in_scope_wins_over_one_that_needs_an_import(void **state) {
    assert_string_equal(found(state, "sin")->group, "maths");
    assert_string_equal(found(state, "yard.sin")->group, "yard");
    assert_false(catalogue_add_library(*state, "prelude", "fn sin(x) = 1\nfn ("));
    assert_string_equal(found(state, "sin")->group, "maths");
    assert_true(catalogue_add_library(*state, "prelude", "fn sin(x) = 1"));
    assert_string_equal(found(state, "sin")->group, "prelude");
}

static void near_names_are_suggested(void **state) {
    static const char *const pairs[][2] = {
        {"Spere", "Sphere"}, {"Sphere.radios", "Sphere.radius"},  {"Spere.radius", "Sphere.radius"},
        {"uv", "@uv"},       {"roughness", "Material.roughness"}, {"yard.twise", "twice"},
        {"qqqqqqqq", ""},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        Text text = {0};
        assert_int_equal(catalogue_suggest(*state, pairs[i][0], &text), pairs[i][1][0] != 0);
        expect_text(&text, pairs[i][1]);
    }
}

static void an_entry_is_written_as_text_and_as_markdown(void **state) {
    Text text = {0};
    entry_text(found(state, "Sphere.radius"), 30, &text);
    expect_text(&text, "Sphere.radius: number = 1\n  In metres. Takes: at least\n  0. May vary with time.\n");
    entry_markdown(found(state, "twice"), &text);
    expect_text(&text, "```\ntwice(x, by = (2, 2), label = \"a, b)\")\n```\n\nTwice `x`, or more \\* so.\n\n"
                       "Needs `import \"yard\"`. Defined at `stdlib/yard.anim:9`.\n");
    entry_markdown(found(state, "Sphere"), &text);
    assert_non_null(
        strstr(text.chars, "\n- `radius: number = 1`: In metres. Takes: at least 0. May vary with `time`.\n"));
    text_free(&text);
    assert_true(catalogue_explain(*state, "yard", 80, &text));
    expect_text(&text, "import \"yard\": bare, silent, twice, red, half, Post, sin\n");
    assert_false(catalogue_explain(*state, "Spere", 80, &text));
    expect_text(&text, "nothing is called `Spere`; did you mean `Sphere`?");
}

static void whatever_is_suggested_can_be_found(void **state) {
    const Catalogue *catalogue = *state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        uint64_t random = hash_mix(hash_mix(1, seed), 2);
        const Entry *entry = catalogue->entries.items[random % catalogue->entries.count];
        Text name = {0}, near = {0};
        text_add(&name, entry->name);
        if (entry->member_count) text_format(&name, ".%s", entry->members[(random >> 16) % entry->member_count].name);
        name.chars[(random >> 32) % name.length] = "x.@e"[random >> 62];
        if (catalogue_suggest(catalogue, name.chars, &near)) found(state, near.chars);
        text_free(&name);
        text_free(&near);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_keyword_has_help),
        TEST(every_signature_is_put_together_as_it_was_declared),
        TEST(every_kind_has_the_properties_that_scripts_may_set),
        TEST(a_script_gives_its_public_names_with_their_comments),
        TEST(a_name_in_scope_wins_over_one_that_needs_an_import),
        TEST(near_names_are_suggested),
        TEST(an_entry_is_written_as_text_and_as_markdown),
        TEST(whatever_is_suggested_can_be_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
