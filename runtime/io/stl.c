// STL, binary and ASCII. Its normals are ignored, since the order of the corners says the same and is right more often.
#include "runtime/io/model_support.h"
#include "runtime/io/scanner.h"

#include <string.h>

enum { COUNT_OFFSET = 80, HEADER_BYTES = 84, NORMAL_BYTES = 12, FACET_BYTES = 50, SNIFFED_BYTES = 512 };

// Corners at the same place become one vertex.
typedef struct {
    Welder welder;
    ARRAY(Triangle) triangles;
} Solid;

static void add_facet(Solid *solid, const float coordinates[9]) {
    Triangle triangle;
    for (size_t i = 0; i < 3; i++) {
        const float *corner = &coordinates[3 * i];
        float point[3] = {corner[0] + 0.0f, corner[1] + 0.0f, corner[2] + 0.0f}; // which makes -0 into 0
        VertexKey key;
        memcpy(&key, point, sizeof key);
        triangle.corners[i] = welder_number(&solid->welder, key);
    }
    array_push(&solid->triangles, triangle);
}

// Adds the solid to the model if it has any triangles, and frees it.
static void finish_solid(Model *model, Solid *solid, Word name) {
    if (solid->triangles.count) {
        Mesh *mesh = mesh_create(solid->welder.keys.count, solid->triangles.count);
        memcpy(mesh->points, solid->welder.keys.items, mesh->point_count * sizeof(Float3));
        memcpy(mesh->triangles, solid->triangles.items, mesh->triangle_count * sizeof(Triangle));
        model_add_mesh(model, name.length ? word_string(name) : NULL, mesh, MODEL_NONE);
    }
    welder_free(&solid->welder);
    array_free(&solid->triangles);
}

static uint64_t binary_length(const char *bytes) {
    return HEADER_BYTES + little_endian(bytes + COUNT_OFFSET, 4) * FACET_BYTES;
}

bool is_binary_stl(const char *bytes, size_t length) { return length > HEADER_BYTES && binary_length(bytes) == length; }

static bool read_binary_facet(ModelReading *reading, Solid *solid, size_t offset) {
    float coordinates[9];
    for (size_t i = 0; i < COUNT_OF(coordinates); i++, offset += sizeof(float)) {
        uint32_t bits = (uint32_t)little_endian(reading->bytes + offset, sizeof bits);
        memcpy(&coordinates[i], &bits, sizeof bits);
        if (!isfinite(coordinates[i]))
            return model_problem(reading, "byte %zu: a position is not a finite number", offset);
    }
    add_facet(solid, coordinates);
    return true;
}

// An interrupted copy leaves zeros. One such facet is only an exporter's slip.
static void warn_of_zeros(ModelReading *reading) {
    static const char zeros[2 * FACET_BYTES] = {0};
    for (size_t offset = HEADER_BYTES; offset + sizeof zeros <= reading->length; offset += FACET_BYTES) {
        if (memcmp(reading->bytes + offset, zeros, sizeof zeros) != 0) continue;
        model_warning(reading, "its triangles at byte %zu are all zeros, so it may be damaged", offset);
        return;
    }
}

static bool read_binary(ModelReading *reading) {
    if (reading->length < HEADER_BYTES)
        return model_problem(reading, "it is cut short at byte %zu, inside its header", reading->length);
    size_t count = little_endian(reading->bytes + COUNT_OFFSET, 4),
           room = (reading->length - HEADER_BYTES) / FACET_BYTES;
    if (count > room)
        return model_problem(reading, "it is cut short at byte %zu, after %zu of its %zu triangles", reading->length,
                             room, count);
    if (count < room)
        return model_problem(reading, "byte %d: its header counts %zu triangles, but it is as long as %zu",
                             COUNT_OFFSET, count, room);
    if (!model_check_triangles(reading, (double)count)) return false;
    warn_of_zeros(reading);
    Solid solid = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = read_binary_facet(reading, &solid, HEADER_BYTES + i * FACET_BYTES + NORMAL_BYTES);
    finish_solid(&reading->model, &solid, (Word){0});
    return ok;
}

static bool expect(Scanner *scanner, const char *keyword) {
    if (scan_if_next_word(scanner, keyword)) return true;
    Text wanted = {0};
    text_format(&wanted, "`%s`", keyword);
    scanner_expected(scanner, wanted.chars);
    text_free(&wanted);
    return false;
}

static bool read_ascii_facet(Scanner *scanner, Solid *solid) {
    double ignored;
    if (scan_if_next_word(scanner, "normal"))
        for (int i = 0; i < 3; i++)
            if (!scan_number(scanner, &ignored)) return false;
    if (!expect(scanner, "outer") || !expect(scanner, "loop")) return false;
    float coordinates[9];
    for (size_t i = 0; i < 3; i++)
        if (!expect(scanner, "vertex") || !scan_floats(scanner, &coordinates[3 * i], 3)) return false;
    add_facet(solid, coordinates);
    return expect(scanner, "endloop") && expect(scanner, "endfacet");
}

static bool read_ascii_solid(ModelReading *reading, Scanner *scanner, double *triangles) {
    if (!expect(scanner, "solid")) return false;
    Word name = scan_rest(scanner);
    if (scan_if_next_word(scanner, "color")) scan_skip_line(scanner);
    Solid solid = {0};
    bool ok = true;
    while (ok && scan_if_next_word(scanner, "facet"))
        ok = model_check_triangles(reading, ++*triangles) && read_ascii_facet(scanner, &solid);
    ok = ok && (scan_if_next_word(scanner, "endsolid") || scan_if_next_word(scanner, "end") ||
                scanner_expected(scanner, "`facet` or `endsolid`"));
    scan_skip_line(scanner);
    finish_solid(&reading->model, &solid, name);
    return ok;
}

// Many binary files open with "solid" too, but their count of triangles holds a zero byte.
static bool is_text(const Scanner *scanner) {
    size_t length = (size_t)(scanner->end - scanner->start);
    return !memchr(scanner->start, '\0', length < SNIFFED_BYTES ? length : SNIFFED_BYTES);
}

bool read_stl(ModelReading *reading) {
    if (is_binary_stl(reading->bytes, reading->length)) return read_binary(reading);
    Scanner scanner = scanner_open(reading->bytes, reading->length, &reading->problem);
    bool is_ascii = is_text(&scanner), ok = is_ascii || read_binary(reading);
    double triangles = 0;
    while (is_ascii && ok && scan_to_word(&scanner)) ok = read_ascii_solid(reading, &scanner, &triangles);
    scanner_close(&scanner);
    return ok && (reading->model.parts.count || model_problem(reading, "it has no triangles"));
}
