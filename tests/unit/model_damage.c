// Damaged OBJ, PLY and STL files: every cut, and seeded changes of bytes. Each file lies in a block of its own length,
// so that the sanitizers see a read past its end.
#include "lang/base/hash.h"
#include "runtime/io/model.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

// A ribbon, in which each triangle adds one vertex.
enum { TRIANGLES = 7, POINTS = TRIANGLES + 2, TRIALS = 3000 };

typedef enum { OBJ, PLY_TEXT, PLY_LITTLE, PLY_BIG, STL_TEXT, STL_BINARY, FORMS } Form;
static const char *const names[FORMS] = {"a.obj", "a.ply", "a.ply", "a.ply", "a.stl", "a.stl"};

static void add_word(Text *file, Form form, uint32_t word) {
    for (int i = 0; i < 4; i++) text_add_bytes(file, &(char){(char)(word >> 8 * (form == PLY_BIG ? 3 - i : i))}, 1);
}

static void add_point(Text *file, Form form, int index) {
    const float point[] = {(float)(index >> 1), (float)(index & 1), 0.5f};
    uint32_t words[3];
    memcpy(words, point, sizeof words);
    if (form == OBJ || form == PLY_TEXT || form == STL_TEXT) {
        const char *keyword = form == OBJ ? "v " : form == STL_TEXT ? "vertex " : "";
        text_format(file, "%s%.2f %.2f %.2f\n", keyword, point[0], point[1], point[2]);
        return;
    }
    for (int i = 0; i < 3; i++) add_word(file, form, words[i]);
}

static void write_obj(Text *file) {
    text_add(file, "# ribbon\no ribbon\n");
    for (int i = 0; i < POINTS; i++) add_point(file, OBJ, i);
    text_add(file, "vt 0 1\nvn 0 0 1\ns 1\n");
    for (int i = 1; i <= TRIANGLES; i++) text_format(file, "f %d/1/1 %d/-1/1 %d/1/1\n", i, i + 1, i + 2);
}

static void write_ply(Text *file, Form form) {
    const char *encoding = form == PLY_TEXT ? "ascii" : form == PLY_BIG ? "binary_big_endian" : "binary_little_endian";
    text_format(file, "ply\nformat %s 1.0\nelement vertex %d\n", encoding, POINTS);
    text_add(file, "property float x\nproperty float y\nproperty float z\n");
    text_format(file, "element face %d\nproperty list int int vertex_indices\nend_header\n", TRIANGLES);
    for (int i = 0; i < POINTS; i++) add_point(file, form, i);
    for (uint32_t i = 0; i < TRIANGLES; i++) {
        if (form == PLY_TEXT) text_format(file, "3 %u %u %u\n", i, i + 1, i + 2);
        for (uint32_t j = 0; form != PLY_TEXT && j < 4; j++) add_word(file, form, j ? i + j - 1 : 3);
    }
}

static void write_text_stl(Text *file) {
    text_add(file, "solid ribbon\n");
    for (int i = 0; i < TRIANGLES; i++) {
        text_add(file, "facet normal 0 0 1\nouter loop\n");
        for (int j = 0; j < 3; j++) add_point(file, STL_TEXT, i + j);
        text_add(file, "endloop\nendfacet\n");
    }
    text_add(file, "endsolid ribbon\n");
}

static void write_binary_stl(Text *file) {
    text_format(file, "%-80s", "solid ribbon");
    add_word(file, STL_BINARY, TRIANGLES);
    for (int i = 0; i < TRIANGLES; i++) {
        add_point(file, STL_BINARY, 0); // the normal
        for (int j = 0; j < 3; j++) add_point(file, STL_BINARY, i + j);
        text_add_bytes(file, "\0", 2);
    }
}

static Text ribbon(Form form) {
    Text file = {0};
    switch (form) {
    case OBJ: write_obj(&file); break;
    case STL_TEXT: write_text_stl(&file); break;
    case STL_BINARY: write_binary_stl(&file); break;
    default: write_ply(&file, form); break;
    }
    return file;
}

// The triangles that were read without a word, or -1 after an error or a warning.
static int silent_triangles(Form form, const char *bytes, size_t length) {
    char *block = mem_zeroed(length + 1, 1);
    memcpy(block, bytes, length);
    ModelReading reading = {.path = names[form], .bytes = block, .length = length, .most_triangles = 1000};
    bool ok = model_read(&reading);
    assert_int_equal(ok, reading.problem.length == 0);
    int triangles = 0;
    for (size_t i = 0; i < reading.model.parts.count; i++)
        triangles += (int)reading.model.parts.items[i].mesh->triangle_count;
    if (!ok || reading.warnings.length) triangles = -1;
    model_reading_free(&reading);
    free(block);
    return triangles;
}

static void no_cut_loses_a_triangle_silently(void **state) {
    (void)state;
    for (Form form = 0; form < FORMS; form++) {
        Text file = ribbon(form);
        assert_int_equal(silent_triangles(form, file.chars, file.length), TRIANGLES);
        for (size_t length = 0; length < file.length; length++) {
            int triangles = silent_triangles(form, file.chars, length);
            if (triangles != -1 && triangles != TRIANGLES)
                fail_msg("form %d, cut at %zu, gives %d triangles", form, length, triangles);
        }
        text_free(&file);
    }
}

// OBJ counts nothing, so a face that became a comment cannot be missed.
static void changed_bytes_give_a_message_or_every_triangle(void **state) {
    (void)state;
    static const char likely[] = "\0\xff\x7f\n\r -/#\\.e09";
    for (Form form = 0; form < FORMS; form++) {
        int refusals = 0;
        Text whole = ribbon(form);
        for (uint64_t trial = 0; trial < TRIALS; trial++) {
            char *bytes = mem_copy(whole.chars, whole.length, 1);
            for (uint64_t change = 0; change <= trial % 3; change++) {
                uint64_t draw = hash_mix(hash_mix(form, trial), change), value = draw >> 40;
                bytes[draw % whole.length] = (char)(trial % 2 ? (int)(value & 255) : likely[value % sizeof likely]);
            }
            int triangles = silent_triangles(form, bytes, whole.length);
            free(bytes);
            refusals += triangles == -1;
            if (form != OBJ && triangles != -1 && triangles != TRIANGLES)
                fail_msg("form %d, trial %d, gives %d triangles", form, (int)trial, triangles);
        }
        assert_in_range(refusals, 1, TRIALS - 1);
        text_free(&whole);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_cut_loses_a_triangle_silently),
                                       cmocka_unit_test(changed_bytes_give_a_message_or_every_triangle)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
