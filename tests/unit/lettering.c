// The expected lengths are those in DejaVu Sans's own tables, which have 2048 units to the em.
#include "runtime/geometry/lettering.h"

#include "tests/unit/mesh_measures.h"

#include <stdio.h>

#define EM 2048.0

static int open_font(void **state) {
    enum { MOST_BYTES = 1 << 22 };
    Typesetting *setting = *state = mem_zeroed(1, sizeof *setting);
    *setting = (Typesetting){.fonts = fonts_create(), .most_points = SIZE_MAX};
    Text hint = {0};
    FontFile file = fonts_find(setting->fonts, DEFAULT_FAMILY, &hint);
    text_free(&hint);
    FILE *stream = file.path ? fopen(file.path, "rb") : NULL;
    if (!stream) return -1;
    char *bytes = mem_alloc(MOST_BYTES, 1);
    setting->font = fonts_add(setting->fonts, file, bytes, fread(bytes, 1, MOST_BYTES, stream));
    fclose(stream);
    return setting->font ? 0 : -1;
}

static int close_font(void **state) {
    fonts_destroy(((Typesetting *)*state)->fonts);
    free(*state);
    return 0;
}

static Mesh *mesh_of(const Typesetting *setting, const char *text, double depth) {
    Lettering lettering = lettering_set(setting, text);
    Mesh *mesh = outline_mesh(&lettering.outline, depth, 1e6);
    outline_free(&lettering.outline);
    assert_non_null(mesh);
    return mesh;
}

static Measures measure_solid(const Typesetting *setting, const char *text, double depth) {
    Mesh *mesh = mesh_of(setting, text, depth);
    Measures measures = measure_mesh(mesh);
    mesh_destroy(mesh);
    return measures;
}

// Fails if a triangle faces away from +Z.
static double flat_area(const Typesetting *setting, const char *text) {
    Mesh *mesh = mesh_of(setting, text, 0);
    double area = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i].corners;
        Vec3 a = to_vec3(mesh->points[corners[0]]), b = to_vec3(mesh->points[corners[1]]);
        double part = vec3_cross(vec3_sub(b, a), vec3_sub(to_vec3(mesh->points[corners[2]]), a)).z / 2;
        assert_true(part > -1e-6);
        area += part;
    }
    mesh_destroy(mesh);
    return area;
}

static void an_h_is_two_stems_and_a_bar(void **state) {
    double area = (2 * 202 * 1493 + 734 * 170) / (EM * EM);
    expect_near("area", flat_area(*state, "H"), area, 1e-6);
    expect_near("volume", measure_solid(*state, "H", 0.25).volume, area / 4, 1e-6);
}

// A solid's Euler characteristic is twice its pieces less its holes.
static void letters_have_their_pieces_and_holes(void **state) {
    static const struct {
        const char *text;
        int pieces, holes;
    } cases[] = {{"S", 1, 0}, {"O", 1, 1}, {"B", 1, 2}, {"i", 2, 0}, {"%", 3, 2}, {"®", 2, 2}, {"8 8\ng", 3, 5}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_near(cases[i].text, (double)measure_solid(*state, cases[i].text, 1).euler,
                    2 * (cases[i].pieces - cases[i].holes), 0);
}

static void expect_watertight(const Typesetting *setting, const char *text) {
    Measures measures = measure_solid(setting, text, 0.5);
    if (measures.open) fail_msg("\"%s\" has %zu open edges", text, measures.open);
    expect_near(text, measures.volume, flat_area(setting, text) / 2, 1e-5);
}

static void every_ascii_letter_is_watertight(void **state) {
    for (int letter = '!'; letter <= '~'; letter++) expect_watertight(*state, (char[]){(char)letter, 0});
}

// Combining marks cross the letter before them, and underscores and box lines touch their neighbours.
static void overlapping_letters_are_watertight(void **state) {
    static const char *const pieces[] = {"O", "f", "_", "Ç", "Å", "ø", "┼", "█", "\u0338", "\u0336", "\n", "W"};
    uint64_t seed = 1;
    for (int i = 0; i < 60; i++) {
        Text text = {0};
        for (int j = 0; j < 5; j++) text_add(&text, pieces[(seed = hash_mix(seed, 0)) % COUNT_OF(pieces)]);
        expect_watertight(*state, text_chars(&text));
        text_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_h_is_two_stems_and_a_bar),
        cmocka_unit_test(letters_have_their_pieces_and_holes),
        cmocka_unit_test(every_ascii_letter_is_watertight),
        cmocka_unit_test(overlapping_letters_are_watertight),
    };
    return cmocka_run_group_tests(tests, open_font, close_font);
}
