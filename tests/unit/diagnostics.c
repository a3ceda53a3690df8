// Sources, the layout of diagnostics, suggestions and limits.
#include "lang/base/limits.h"
#include "lang/base/suggest.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static const Source *add_text(Sources *sources, const char *path, const char *text, bool is_library) {
    return sources_add(sources, path, text, strlen(text), is_library);
}

static Span span_of(const Source *source, const char *words) {
    uint32_t start = source->base + (uint32_t)(strstr(source->text, words) - source->text);
    return (Span){start, start + (uint32_t)strlen(words)};
}

// Formats the diagnostics, and releases them and the sources.
static char *shown(Diags *diags, Sources *sources) {
    Text text = {0};
    diags_format(diags, sources, false, &text);
    diags_free(diags);
    sources_free(sources);
    return text_take(&text);
}

static void expect_shown(Diags *diags, Sources *sources, const char *expected) {
    char *text = shown(diags, sources);
    assert_string_equal(text, expected);
    free(text);
}

static void every_encoding_reads_the_same(void **state) {
    (void)state;
    static const char marked[] = "\xef\xbb\xbfé\r\n😀\r";
    static const char little[] = "\xff\xfe\xe9\0\r\0\n\0\x3d\xd8\0\xde\n\0";
    static const char big[] = "\xfe\xff\0\xe9\0\r\xd8\x3d\xde\0\0\n";
    Sources sources = {0};
    assert_string_equal(sources_add(&sources, "a", marked, sizeof marked - 1, false)->text, "é\n😀\n");
    assert_string_equal(sources_add(&sources, "b", little, sizeof little - 1, false)->text, "é\n😀\n");
    assert_string_equal(sources_add(&sources, "c", big, sizeof big - 1, false)->text, "é\n😀\n");
    sources_free(&sources);
}

static void an_offset_names_its_file_line_and_character(void **state) {
    (void)state;
    Sources sources = {0};
    const Source *empty = add_text(&sources, "a", "", false), *second = add_text(&sources, "b", "1\né😀\xe9 x", false);
    Place place = sources_locate(&sources, span_of(second, "x").start);
    assert_ptr_equal(place.source, second);
    assert_int_equal(place.line, 2);
    assert_int_equal(place.column, 5);
    assert_ptr_equal(sources_locate(&sources, empty->base).source, empty);
    assert_null(sources_locate(&sources, 0).source);
    sources_free(&sources);
}

static void the_underline_allows_for_tabs_wide_characters_and_controls(void **state) {
    (void)state;
    Sources sources = {0};
    Diags diags = {0};
    const Source *source = add_text(&sources, "a.anim", "top\n\t木\x1b\xff bad\n", false);
    diag_error(&diags, span_of(source, "bad"), "wrong");
    diag_hint(&diags, "mend it");
    diag_note(&diags, span_of(source, "op\n\t"), "from here");
    expect_shown(&diags, &sources,
                 "a.anim:2:6: error: wrong\n"
                 "    2 |     木\uFFFD\uFFFD bad\n"
                 "      |          ^~~\n"
                 "  hint: mend it\n"
                 "a.anim:1:2: note: from here\n"
                 "    1 | top\n"
                 "      |  ^~\n");
}

static void a_long_line_is_clipped_around_the_span(void **state) {
    (void)state;
    Sources sources = {0};
    Diags diags = {0};
    char line[10000] = {0};
    memset(line, 'a', sizeof line - 1);
    line[5000] = 'X';
    diag_error(&diags, span_of(add_text(&sources, "a", line, false), "X"), "wrong");
    char *text = shown(&diags, &sources);
    const char *excerpt = strchr(text, '\n') + 1, *underline = strchr(excerpt, '\n') + 1;
    assert_in_range(strlen(text), 100, 300);
    assert_int_equal(strchr(excerpt, 'X') - excerpt, strchr(underline, '^') - underline);
    free(text);
}

static void library_frames_and_recursion_are_folded(void **state) {
    (void)state;
    Sources sources = {0};
    Diags diags = {0};
    const Source *library = add_text(&sources, "lib", "fail inner()", true);
    const Source *user = add_text(&sources, "a", "ease(x)\nf(n)\nf(9)", false);
    diag_error(&diags, span_of(library, "fail"), "wrong");
    diag_call(&diags, span_of(library, "inner()"), "inner");
    diag_call(&diags, span_of(user, "ease(x)"), "ease");
    for (int i = 0; i < 9; i++) diag_call(&diags, span_of(user, "f(n)"), "f");
    diag_call(&diags, span_of(user, "f(9)"), "f");
    expect_shown(&diags, &sources,
                 "a:1:1: error: wrong\n"
                 "    1 | ease(x)\n"
                 "      | ^~~~~~~\n"
                 "  in `ease`, called at a:1:1\n"
                 "  in `f`, called at a:2:1 (9 times)\n"
                 "  in `f`, called at a:3:1\n");
}

static void mutual_recursion_keeps_only_its_ends(void **state) {
    (void)state;
    Sources sources = {0};
    Diags diags = {0};
    const Source *source = add_text(&sources, "a", "odd() even()", false);
    diag_error(&diags, span_of(source, "odd"), "wrong");
    for (int i = 0; i < 1000; i++) diag_call(&diags, span_of(source, i % 2 ? "odd()" : "even()"), "f");
    char *text = shown(&diags, &sources);
    assert_non_null(strstr(text, "990 more calls"));
    free(text);
}

static void a_repeated_warning_is_shown_once(void **state) {
    (void)state;
    Sources sources = {0};
    Diags diags = {0};
    for (int i = 0; i < 4; i++) diag_warning(&diags, (Span){0}, "number %d", i % 2);
    assert_int_equal(diags.error_count, 0);
    expect_shown(&diags, &sources, "warning: number 0\nwarning: number 1\n");
}

static const char *nearest(const char *word) {
    static const char *const names[] = {"radius", "rotate", "color", "height", "weight", "x", "Sphere"};
    Suggestion suggestion = {.word = word};
    for (size_t i = 0; i < COUNT_OF(names); i++) suggest_offer(&suggestion, names[i]);
    return suggestion.best ? suggestion.best : "";
}

static void only_near_names_are_suggested(void **state) {
    (void)state;
    assert_string_equal(nearest("raduis"), "radius");
    assert_string_equal(nearest("wieght"), "weight");
    assert_string_equal(nearest("colour"), "color");
    assert_string_equal(nearest("rotation"), "rotate");
    assert_string_equal(nearest("SPHERE"), "Sphere");
    assert_string_equal(nearest("y"), "");
    assert_string_equal(nearest("banana"), "");
}

static void a_limit_names_its_flag(void **state) {
    (void)state;
    Diags diags = {0};
    Limits limits = limits_default();
    limits.most[LIMIT_LIST] = 10;
    assert_true(limit_check(&limits, LIMIT_LIST, 10, &diags, (Span){0}));
    assert_false(limit_check(&limits, LIMIT_LIST, 11, &diags, (Span){0}));
    assert_int_equal(diags.error_count, 1);
    assert_non_null(strstr(diags.list.items[0].hint, "--limit list="));
    diags_free(&diags);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_reads_the_same),
        cmocka_unit_test(an_offset_names_its_file_line_and_character),
        cmocka_unit_test(the_underline_allows_for_tabs_wide_characters_and_controls),
        cmocka_unit_test(a_long_line_is_clipped_around_the_span),
        cmocka_unit_test(library_frames_and_recursion_are_folded),
        cmocka_unit_test(mutual_recursion_keeps_only_its_ends),
        cmocka_unit_test(a_repeated_warning_is_shown_once),
        cmocka_unit_test(only_near_names_are_suggested),
        cmocka_unit_test(a_limit_names_its_flag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
