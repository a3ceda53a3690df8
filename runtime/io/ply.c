// PLY: polygons or triangle strips, with normals by vertex, and colours and uvs by vertex or by face.
#include "runtime/io/model_support.h"
#include "runtime/io/ply_header.h"

#include <float.h>
#include <string.h>

typedef ARRAY(double) List;

// One vertex, face or other element.
typedef struct {
    float values[PLY_CORNERS];
    List corners, corner_uvs, unused;
} Record;

typedef struct {
    ModelReading *reading;
    Scanner scanner;
    PlyHeader header;
    const PlyElement *vertex_element, *face_element;
    Record record;
    ARRAY(Float3) points, normals, colors, face_colors;
    ARRAY(Float2) uvs, corner_uvs;
    Indexes sizes, corners;
    Indexes face_textures; // if there are several, each with uvs by corner
} Ply;

static bool is_ascii(const Ply *ply) { return ply->header.encoding == PLY_ASCII; }

static size_t bytes_left(const Ply *ply) { return (size_t)(ply->scanner.end - ply->scanner.at); }

static PRINTF_LIKE(2) bool problem_here(Ply *ply, const char *format, ...) {
    Text clause = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&clause, format, arguments);
    va_end(arguments);
    if (is_ascii(ply))
        scanner_problem(&ply->scanner, "%s", clause.chars);
    else
        model_problem(ply->reading, "byte %td: %s", ply->scanner.at - ply->scanner.start, clause.chars);
    text_free(&clause);
    return false;
}

static double decode(const uint8_t *bytes, const PlyType *type, bool is_big_endian) {
    uint64_t bits = 0;
    for (size_t i = 0; i < type->size; i++) bits = bits << 8 | bytes[is_big_endian ? i : type->size - 1 - i];
    if (!type->is_float) {
        uint64_t sign = type->is_signed ? (uint64_t)1 << (8 * type->size - 1) : 0;
        return bits & sign ? (double)(int64_t)(bits | -sign) : (double)bits;
    }
    union {
        uint32_t bits;
        float number;
    } narrow = {(uint32_t)bits};
    union {
        uint64_t bits;
        double number;
    } wide = {bits};
    return type->size == sizeof(float) ? narrow.number : wide.number;
}

static bool read_value(Ply *ply, const PlyType *type, double *value) {
    if (is_ascii(ply)) return scan_number(&ply->scanner, value);
    if (bytes_left(ply) < type->size) return problem_here(ply, "the file is cut short");
    *value = decode((const uint8_t *)ply->scanner.at, type, ply->header.encoding == PLY_BIG_ENDIAN);
    ply->scanner.at += type->size;
    return true;
}

static bool is_index_below(double value, double count) {
    return value >= 0 && value < count && value == (uint32_t)value;
}

static bool read_list(Ply *ply, const PlyProperty *property, List *list) {
    double count = 0;
    if (!read_value(ply, property->count_type, &count)) return false;
    if (!is_index_below(count, UINT32_MAX)) return problem_here(ply, "a list cannot have %g items", count);
    list->count = 0;
    for (size_t left = (size_t)count; left; left--) {
        double value = 0;
        if (!read_value(ply, property->type, &value)) return false;
        array_push(list, value);
    }
    return true;
}

static float narrowed(double value) { return fabs(value) <= FLT_MAX ? (float)value : NAN; }

static bool read_property(Ply *ply, const PlyProperty *property) {
    Record *record = &ply->record;
    if (property->role == PLY_CORNERS) return read_list(ply, property, &record->corners);
    if (property->role == PLY_CORNER_UVS) return read_list(ply, property, &record->corner_uvs);
    if (property->count_type) return read_list(ply, property, &record->unused);
    double value = 0;
    if (!read_value(ply, property->type, &value)) return false;
    if (property->role != PLY_UNUSED) record->values[property->role] = narrowed(value);
    return true;
}

static bool read_record(Ply *ply, const PlyElement *element) {
    if (is_ascii(ply)) scan_to_word(&ply->scanner);
    for (size_t i = 0; i < element->properties.count; i++)
        if (!read_property(ply, &element->properties.items[i])) return false;
    return !is_ascii(ply) || scan_line_end(&ply->scanner);
}

static Float3 triple(const Record *record, PlyRole first) {
    return (Float3){record->values[first], record->values[first + 1], record->values[first + 2]};
}

static bool read_vertices(Ply *ply, const PlyElement *element) {
    bool has_normals = ply_property(element, PLY_NX), has_colors = ply_property(element, PLY_RED),
         has_uvs = ply_property(element, PLY_U) && ply_property(element, PLY_V);
    const Record *record = &ply->record;
    for (size_t i = 0; i < element->count; i++) {
        if (!read_record(ply, element)) return false;
        Float3 point = triple(record, PLY_X);
        if (isnan(point.x) || isnan(point.y) || isnan(point.z))
            return problem_here(ply, "the position of vertex %zu is not a finite number", i);
        array_push(&ply->points, point);
        if (has_normals) array_push(&ply->normals, triple(record, PLY_NX));
        if (has_colors) array_push(&ply->colors, triple(record, PLY_RED));
        if (has_uvs) array_push(&ply->uvs, (Float2){record->values[PLY_U], record->values[PLY_V]});
    }
    return true;
}

static bool add_face(Ply *ply, const double *corners, size_t count) {
    size_t vertex_count = ply->vertex_element->count;
    for (size_t i = 0; i < count; i++) {
        if (!is_index_below(corners[i], (double)vertex_count))
            return problem_here(ply, "a face uses vertex %.10g, but there are %zu", corners[i], vertex_count);
        array_push(&ply->corners, (uint32_t)corners[i]);
    }
    array_push(&ply->sizes, (uint32_t)count);
    return model_check_triangles(ply->reading, (double)(ply->corners.count - 2 * ply->sizes.count));
}

// -1 starts a new strip.
static bool add_strips(Ply *ply) {
    const double *corners = ply->record.corners.items;
    for (size_t i = 0, length = 0; i < ply->record.corners.count; i++) {
        length = corners[i] == -1 ? 0 : length + 1;
        if (length < 3) continue;
        double triangle[3] = {corners[i - 1 - length % 2], corners[i - 2 + length % 2], corners[i]};
        if (!add_face(ply, triangle, 3)) return false;
    }
    return true;
}

static bool add_polygon(Ply *ply, bool has_color, bool has_uvs) {
    const Record *record = &ply->record;
    if (record->corners.count < 3) {
        model_warning(ply->reading, "its faces with fewer than 3 corners are left out");
        return true;
    }
    if (has_color) array_push(&ply->face_colors, triple(record, PLY_RED));
    size_t textures = ply->header.textures.count;
    float texture = record->values[PLY_TEXTURE];
    if (has_uvs && textures > 1)
        array_push(&ply->face_textures,
                   (uint32_t)(is_index_below(texture, (double)textures) ? (size_t)texture : textures));
    const double *uvs = record->corner_uvs.items;
    for (size_t i = 0; has_uvs && i < record->corners.count; i++) {
        bool is_given = 2 * i + 1 < record->corner_uvs.count;
        array_push(&ply->corner_uvs, is_given ? (Float2){narrowed(uvs[2 * i]), narrowed(uvs[2 * i + 1])} : (Float2){0});
    }
    return add_face(ply, record->corners.items, record->corners.count);
}

static bool read_faces(Ply *ply, const PlyElement *element) {
    bool is_strips = word_is(element->name, "tristrips"), has_uvs = ply_property(element, PLY_CORNER_UVS),
         has_color = ply_property(element, PLY_RED) && !ply_property(ply->vertex_element, PLY_RED);
    for (size_t i = 0; i < element->count; i++)
        if (!read_record(ply, element) || !(is_strips ? add_strips(ply) : add_polygon(ply, has_color, has_uvs)))
            return false;
    return true;
}

static bool read_element(Ply *ply, const PlyElement *element) {
    if (element == ply->vertex_element) return read_vertices(ply, element);
    if (element == ply->face_element) return read_faces(ply, element);
    for (size_t i = 0; element->properties.count && i < element->count; i++)
        if (!read_record(ply, element)) return false;
    return true;
}

static double fewest_bytes(const Ply *ply, const PlyElement *element) {
    size_t record = 0;
    for (size_t i = 0; i < element->properties.count; i++) {
        const PlyProperty *property = &element->properties.items[i];
        record += is_ascii(ply) ? 1 : (property->count_type ? property->count_type : property->type)->size;
    }
    return (double)record * (double)element->count;
}

static bool check_elements(Ply *ply) {
    double needed = 0;
    for (size_t i = 0; i < ply->header.elements.count; i++) {
        const PlyElement *element = &ply->header.elements.items[i];
        needed += fewest_bytes(ply, element);
        if (word_is(element->name, "vertex")) ply->vertex_element = element;
        if ((word_is(element->name, "face") || word_is(element->name, "tristrips")) && element->count)
            ply->face_element = element;
    }
    if (needed > (double)bytes_left(ply))
        return model_problem(ply->reading, "it is cut short at byte %zu: its header calls for at least %.0f more",
                             ply->reading->length, needed - (double)bytes_left(ply));
    const PlyElement *vertices = ply->vertex_element;
    if (!vertices || !ply_property(vertices, PLY_X) || !ply_property(vertices, PLY_Y) || !ply_property(vertices, PLY_Z))
        return model_problem(ply->reading, "its header has no `vertex` element with x, y and z");
    if (!ply->face_element)
        return model_problem(ply->reading, "it is a cloud of %zu points with no faces; make a mesh of it first",
                             vertices->count);
    if (!ply_property(ply->face_element, PLY_CORNERS))
        return model_problem(ply->reading, "its faces have no list called `vertex_indices`");
    return model_check_triangles(ply->reading, (double)ply->face_element->count);
}

// More data than the header counts means that a count is wrong. Binary files sometimes end in a line break.
static bool check_end(Ply *ply) {
    if (!scan_to_word(&ply->scanner)) return true;
    return problem_here(ply, "there is more in the file than its header counts");
}

static void make_colors_linear(Float3 *colors, size_t count, const PlyElement *element) {
    if (!count) return;
    const PlyType *type = ply_property(element, PLY_RED)->type;
    float highest = 0;
    for (size_t i = 0; i < count; i++) highest = fmaxf(highest, brightest(colors[i]));
    float white = type->is_float && highest < 2 ? 1.0f : highest > 255 ? 65535.0f : 255.0f;
    for (size_t i = 0; i < count; i++) colors[i] = linear_color(colors[i], white);
}

// A copy of an array by vertex; if `corners` is not NULL, with an item for each corner instead.
static void *gather(const void *items, size_t count, size_t size, const Indexes *corners) {
    if (!count) return NULL;
    if (!corners) return mem_copy(items, count, size);
    char *gathered = mem_alloc(corners->count, size);
    for (size_t i = 0; i < corners->count; i++)
        memcpy(gathered + i * size, (const char *)items + corners->items[i] * size, size);
    return gathered;
}

// What is given by face needs a vertex for each corner.
static Mesh *mesh_of_corners(const Ply *ply) {
    size_t count = ply->corners.count;
    Float3 *points = gather(ply->points.items, ply->points.count, sizeof(Float3), &ply->corners);
    uint32_t *corners = mem_alloc(count, sizeof *corners);
    for (size_t i = 0; i < count; i++) corners[i] = (uint32_t)i;
    Mesh *mesh = mesh_from_faces(points, count, (Faces){ply->sizes.items, corners, ply->sizes.count});
    free(points);
    free(corners);
    mesh->uvs = gather(ply->corner_uvs.items, ply->corner_uvs.count, sizeof(Float2), NULL);
    if (ply->face_colors.count) mesh->colors = mem_alloc(count, sizeof(Float3));
    for (size_t face = 0, corner = 0; face < ply->face_colors.count; face++)
        for (uint32_t i = 0; i < ply->sizes.items[face]; i++) mesh->colors[corner++] = ply->face_colors.items[face];
    return mesh;
}

static Mesh *build_mesh(const Ply *ply) {
    const Indexes *split = ply->face_colors.count || ply->corner_uvs.count ? &ply->corners : NULL;
    Faces faces = {ply->sizes.items, ply->corners.items, ply->sizes.count};
    Mesh *mesh = split ? mesh_of_corners(ply) : mesh_from_faces(ply->points.items, ply->points.count, faces);
    mesh->normals = gather(ply->normals.items, ply->normals.count, sizeof(Float3), split);
    if (!mesh->colors) mesh->colors = gather(ply->colors.items, ply->colors.count, sizeof(Float3), split);
    if (!mesh->uvs) mesh->uvs = gather(ply->uvs.items, ply->uvs.count, sizeof(Float2), split);
    mend_normals(mesh);
    return mesh;
}

static int add_material(Ply *ply, size_t texture) {
    if (texture >= ply->header.textures.count || !(ply->uvs.count || ply->corner_uvs.count)) return MODEL_NONE;
    char *name = word_string(ply->header.textures.items[texture]);
    ModelMaterial material = model_material();
    if (*name) material.color_map = model_file_map(ply->reading, "", name);
    free(name);
    if (!material.color_map.is_used) return MODEL_NONE;
    array_push(&ply->reading->model.materials, material);
    return (int)ply->reading->model.materials.count - 1;
}

static void free_faces(Ply *ply) {
    array_free(&ply->sizes);
    array_free(&ply->corners);
    array_free(&ply->corner_uvs);
    array_free(&ply->face_colors);
}

// The last part has the faces with no texture.
static void add_part_for_each_texture(Ply *ply) {
    size_t count = ply->header.textures.count + 1;
    Ply *parts = mem_alloc(count, sizeof *parts);
    for (size_t i = 0; i < count; i++)
        parts[i] = (Ply){.points = ply->points, .normals = ply->normals, .colors = ply->colors};
    for (size_t face = 0, corner = 0; face < ply->sizes.count; face++) {
        Ply *part = &parts[ply->face_textures.items[face]];
        array_push(&part->sizes, ply->sizes.items[face]);
        if (ply->face_colors.count) array_push(&part->face_colors, ply->face_colors.items[face]);
        for (uint32_t i = 0; i < ply->sizes.items[face]; i++, corner++) {
            array_push(&part->corners, ply->corners.items[corner]);
            array_push(&part->corner_uvs, ply->corner_uvs.items[corner]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (parts[i].sizes.count)
            model_add_mesh(&ply->reading->model, NULL, build_mesh(&parts[i]), add_material(ply, i));
        free_faces(&parts[i]);
    }
    free(parts);
}

static bool read_all(Ply *ply) {
    if (!ply_header_read(&ply->scanner, &ply->header)) return false;
    if (!is_ascii(ply)) {
        if (ply->scanner.converted) return model_problem(ply->reading, "it is binary, but was saved as UTF-16 text");
        ply->scanner.end = ply->reading->bytes + ply->reading->length;
    }
    if (!check_elements(ply)) return false;
    for (size_t i = 0; i < ply->header.elements.count; i++)
        if (!read_element(ply, &ply->header.elements.items[i])) return false;
    if (!check_end(ply)) return false;
    if (!ply->sizes.count) return model_problem(ply->reading, "it has no faces");
    make_colors_linear(ply->colors.items, ply->colors.count, ply->vertex_element);
    make_colors_linear(ply->face_colors.items, ply->face_colors.count, ply->face_element);
    if (ply->face_textures.count)
        add_part_for_each_texture(ply);
    else
        model_add_mesh(&ply->reading->model, NULL, build_mesh(ply), add_material(ply, 0));
    return true;
}

bool read_ply(ModelReading *reading) {
    Ply ply = {.reading = reading, .scanner = scanner_open(reading->bytes, reading->length, &reading->problem)};
    bool ok = read_all(&ply);
    free_faces(&ply);
    void *arrays[] = {ply.record.corners.items,
                      ply.record.corner_uvs.items,
                      ply.record.unused.items,
                      ply.points.items,
                      ply.normals.items,
                      ply.colors.items,
                      ply.uvs.items,
                      ply.face_textures.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) free(arrays[i]);
    ply_header_free(&ply.header);
    scanner_close(&ply.scanner);
    return ok;
}
