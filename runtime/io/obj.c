// Wavefront OBJ. An object is a node, and a group is a node inside its object.
#include "lang/base/hash.h"
#include "runtime/io/mtl.h"
#include "runtime/io/obj_faces.h"

#include <float.h>

static const char *const index_names[OBJ_INDEX_KINDS] = {"vertex", "uv", "normal"};

typedef struct {
    ModelReading *reading;
    Scanner scanner;
    ObjFaces faces;
    Word object, group;
    ObjRun run;      // what the next face is like; `material` is an index of `material_names` until the end
    bool starts_run; // something has changed since the last face
    Map nodes, materials, libraries; // by the hash of a name
    ARRAY(Word) material_names;
    bool has_all_libraries;
    bool has_other_elements; // lines, points or curves, which use vertices too
    struct {
        size_t count;      // that the faces need, since they may come before what they use
        const char *place; // of the corner that needs it
    } needed[OBJ_INDEX_KINDS];
} Obj;

static size_t count_of(const Obj *obj, int kind) {
    return kind == OBJ_POINT ? obj->faces.points.count
           : kind == OBJ_UV  ? obj->faces.uvs.count
                             : obj->faces.normals.count;
}

// After x, y and z there may be a weight, a colour, or a colour and its alpha.
static bool read_point(Obj *obj) {
    float n[7];
    size_t count = 3;
    if (!scan_floats(&obj->scanner, n, count)) return false;
    for (; count < COUNT_OF(n) && (count == 5 || !scan_line_is_over(&obj->scanner)); count++)
        if (!scan_floats(&obj->scanner, &n[count], 1)) return false;
    ObjFaces *faces = &obj->faces;
    if (count >= 6) {
        while (faces->colors.count < faces->points.count) array_push(&faces->colors, (Float3){NAN, NAN, NAN});
        array_push(&faces->colors, (Float3){n[3], n[4], n[5]});
    }
    array_push(&faces->points, (Float3){n[0], n[1], n[2]});
    return scan_line_end(&obj->scanner);
}

// Exporters write NaN for the normals and uvs of faces that have no area.
static bool read_attribute(Scanner *scanner, float numbers[3], int fewest) {
    for (int i = 0; i < 3; i++) {
        double number = 0;
        if ((i < fewest || !scan_line_is_over(scanner)) && !scan_number(scanner, &number)) return false;
        numbers[i] = fabs(number) <= FLT_MAX ? (float)number : 0;
    }
    return scan_line_end(scanner);
}

static bool read_uv(Obj *obj) {
    float n[3];
    if (!read_attribute(&obj->scanner, n, 1)) return false;
    array_push(&obj->faces.uvs, (Float2){n[0], n[1]});
    return true;
}

static bool read_normal(Obj *obj) {
    float n[3];
    if (!read_attribute(&obj->scanner, n, 3)) return false;
    array_push(&obj->faces.normals, (Float3){n[0], n[1], n[2]});
    return true;
}

static bool missing_index(Obj *obj, int kind, int64_t index) {
    if (!index) return scanner_problem(&obj->scanner, "a face uses %s 0, but they count from 1", index_names[kind]);
    return scanner_problem(&obj->scanner, "a face uses %s %lld, but there are %zu", index_names[kind], (long long)index,
                           count_of(obj, kind));
}

static bool resolve_index(Obj *obj, int kind, int64_t written, uint32_t *index) {
    int64_t from_zero = written < 0 ? (int64_t)count_of(obj, kind) + written : written - 1;
    if (from_zero < 0 || from_zero >= OBJ_ABSENT) return missing_index(obj, kind, written);
    *index = (uint32_t)from_zero;
    if (*index >= obj->needed[kind].count) {
        obj->needed[kind].count = (size_t)*index + 1;
        obj->needed[kind].place = obj->scanner.at;
    }
    return true;
}

static bool read_corner(Obj *obj, VertexKey *corner) {
    Scanner *scanner = &obj->scanner;
    const char *start = scanner->at;
    *corner = (VertexKey){{OBJ_ABSENT, OBJ_ABSENT, OBJ_ABSENT}};
    for (int kind = OBJ_POINT;; kind++) {
        int64_t written;
        if (scan_if_integer(scanner, &written) && !resolve_index(obj, kind, written, &corner->words[kind]))
            return false;
        if (kind == OBJ_NORMAL || *scanner->at != '/') break;
        scanner->at++;
    }
    if (corner->words[OBJ_POINT] != OBJ_ABSENT && scanner_is_between_words(scanner)) return true;
    scanner->at = start;
    return scanner_expected(scanner, "a corner, such as 3 or 3/1/2");
}

static int node_called(Obj *obj, Word name, int parent) {
    Model *model = &obj->reading->model;
    MapEntry *entry = map_insert(&obj->nodes, hash_bytes((uint64_t)parent, name.chars, name.length));
    if (!entry->number) {
        array_push(&model->nodes,
                   (ModelNode){name.length ? word_string(name) : NULL, parent, .transform = AFFINE_IDENTITY});
        entry->number = model->nodes.count;
    }
    return (int)entry->number - 1;
}

static void start_run(Obj *obj, size_t first_corner) {
    ObjRun *run = &obj->run;
    if (obj->starts_run) {
        run->node = obj->object.length || !obj->group.length ? node_called(obj, obj->object, MODEL_NONE) : MODEL_NONE;
        if (obj->group.length) run->node = node_called(obj, obj->group, run->node);
    }
    run->first_face = obj->faces.sizes.count;
    run->first_corner = first_corner;
    array_push(&obj->faces.runs, *run);
    obj->starts_run = false;
}

static bool is_same_form(const VertexKey *a, const VertexKey *b) {
    return (a->words[OBJ_UV] == OBJ_ABSENT) == (b->words[OBJ_UV] == OBJ_ABSENT) &&
           (a->words[OBJ_NORMAL] == OBJ_ABSENT) == (b->words[OBJ_NORMAL] == OBJ_ABSENT);
}

static bool read_face(Obj *obj) {
    ObjFaces *faces = &obj->faces;
    size_t first = faces->corners.count;
    bool has_normals = false;
    while (faces->corners.count < first + 3 || !scan_line_is_over(&obj->scanner)) {
        VertexKey corner;
        if (scan_line_is_over(&obj->scanner)) return scanner_expected(&obj->scanner, "a face with 3 corners or more");
        if (!read_corner(obj, &corner)) return false;
        has_normals |= corner.words[OBJ_NORMAL] != OBJ_ABSENT;
        array_push(&faces->corners, corner);
    }
    if (obj->scanner.at == obj->scanner.end &&
        !is_same_form(&faces->corners.items[first], &array_last(&faces->corners)))
        return scanner_problem(&obj->scanner, "the file is cut short in the middle of a face");
    if (obj->starts_run || has_normals != obj->run.has_normals) {
        obj->run.has_normals = has_normals;
        start_run(obj, first);
    }
    array_push(&faces->sizes, (uint32_t)(faces->corners.count - first));
    array_last(&faces->runs).face_count++;
    array_last(&faces->runs).corner_count += faces->corners.count - first;
    return model_check_triangles(obj->reading, (double)(faces->corners.count - 2 * faces->sizes.count));
}

static bool read_object(Obj *obj) {
    obj->object = scan_rest(&obj->scanner);
    obj->group = (Word){"", 0};
    obj->starts_run = true;
    return true;
}

static bool read_group(Obj *obj) {
    obj->group = scan_rest(&obj->scanner);
    obj->starts_run = true;
    return true;
}

static bool read_smoothing(Obj *obj) {
    Word group = scan_word(&obj->scanner);
    bool is_off = !group.length || word_is(group, "off") || word_is(group, "0");
    obj->run.smoothing = is_off ? 0 : (uint32_t)hash_bytes(0, group.chars, group.length) | 1;
    obj->starts_run = true;
    return true;
}

static bool read_material(Obj *obj) {
    obj->run.material = (int)obj->material_names.count;
    array_push(&obj->material_names, scan_rest(&obj->scanner));
    obj->starts_run = true;
    return true;
}

static bool read_library(Obj *obj) {
    Word names = scan_rest(&obj->scanner);
    if (map_insert(&obj->libraries, mtl_key(names))->number++) return true;
    return read_mtl(obj->reading, names, &obj->materials, &obj->has_all_libraries);
}

static bool skip_statement(Obj *obj) {
    while (scan_word(&obj->scanner).length) continue;
    return true;
}

static bool skip_element(Obj *obj) {
    obj->has_other_elements = true;
    return skip_statement(obj);
}

static bool skip_free_form(Obj *obj) {
    model_warning(obj->reading, "its free-form curves and surfaces are left out; export them as polygons");
    return skip_element(obj);
}

static const struct {
    const char *keyword;
    bool (*read)(Obj *obj);
} statements[] = {
    {"f", read_face},
    {"v", read_point},
    {"vt", read_uv},
    {"vn", read_normal},
    {"s", read_smoothing},
    {"g", read_group},
    {"o", read_object},
    {"usemtl", read_material},
    {"mtllib", read_library},
    {"fo", read_face},
    {"l", skip_element},
    {"p", skip_element},
    {"vp", skip_statement},
    {"vc", skip_statement},
    {"mg", skip_statement},
    {"lod", skip_statement},
    {"bevel", skip_statement},
    {"c_interp", skip_statement},
    {"d_interp", skip_statement},
    {"usemap", skip_statement},
    {"maplib", skip_statement},
    {"shadow_obj", skip_statement},
    {"trace_obj", skip_statement},
    {"ctech", skip_statement},
    {"stech", skip_statement},
    {"cstype", skip_free_form},
    {"deg", skip_free_form},
    {"bmat", skip_free_form},
    {"step", skip_free_form},
    {"curv", skip_free_form},
    {"curv2", skip_free_form},
    {"surf", skip_free_form},
    {"parm", skip_free_form},
    {"trim", skip_free_form},
    {"hole", skip_free_form},
    {"scrv", skip_free_form},
    {"sp", skip_free_form},
    {"end", skip_free_form},
    {"con", skip_free_form},
};

// An unknown statement may be a damaged vertex, and leaving that out would shift all those after it.
static bool read_statement(Obj *obj) {
    Word keyword = scan_word(&obj->scanner);
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        if (word_is(keyword, statements[i].keyword)) return statements[i].read(obj);
    obj->scanner.at = keyword.chars;
    return scanner_expected(&obj->scanner, "a statement of OBJ, such as `v` or `f`");
}

// OBJ has no mark at its end. But a whole file does not stop, without a line break, at a vertex that nothing uses.
static bool check_last_line(Obj *obj, const size_t counts_before[OBJ_INDEX_KINDS]) {
    for (int kind = 0; kind < OBJ_INDEX_KINDS; kind++)
        if (count_of(obj, kind) > counts_before[kind] && count_of(obj, kind) > obj->needed[kind].count)
            return scanner_problem(&obj->scanner, "the file is cut short in a list of vertices");
    return true;
}

static bool read_statements(Obj *obj) {
    Scanner *scanner = &obj->scanner;
    if (!scanner_check_text(scanner)) return false;
    for (; scan_to_word(scanner); scan_skip_line(scanner)) {
        size_t counts[] = {count_of(obj, OBJ_POINT), count_of(obj, OBJ_UV), count_of(obj, OBJ_NORMAL)};
        if (!read_statement(obj) || (scanner->at == scanner->end && !check_last_line(obj, counts))) return false;
    }
    for (int kind = 0; kind < OBJ_INDEX_KINDS; kind++) {
        if (obj->needed[kind].count <= count_of(obj, kind)) continue;
        scanner->at = obj->needed[kind].place;
        return missing_index(obj, kind, (int64_t)obj->needed[kind].count);
    }
    return obj->faces.sizes.count ||
           model_problem(obj->reading, "it has %zu vertices but no faces", obj->faces.points.count);
}

// ZBrush lists the vertices' colours in comments, with eight hex digits each: a mask, red, green and blue.
static void read_polypaint(Obj *obj) {
    ObjFaces *faces = &obj->faces;
    if (faces->colors.count) return;
    for (const char *at = obj->scanner.start; (at = strstr(at, "#MRGB "));) {
        at += strlen("#MRGB ");
        for (size_t left = strspn(at, "0123456789abcdefABCDEF") / 8; left; left--, at += 8) {
            char digits[9] = {0};
            unsigned long bits = strtoul(memcpy(digits, at, 8), NULL, 16);
            Float3 levels = {(float)(bits >> 16 & 255), (float)(bits >> 8 & 255), (float)(bits & 255)};
            array_push(&faces->colors, float3_scale(levels, 1.0f / 255));
        }
    }
}

static size_t count_unused_points(const ObjFaces *faces) {
    bool *is_used = mem_zeroed(faces->points.count, sizeof *is_used);
    for (size_t i = 0; i < faces->corners.count; i++) is_used[faces->corners.items[i].words[OBJ_POINT]] = true;
    size_t unused = 0;
    for (size_t i = 0; i < faces->points.count; i++) unused += !is_used[i];
    free(is_used);
    return unused;
}

// All that shows of a cut among the faces is the vertices that it strands. Whole scans have some stray ones too, so it
// takes a second sign: most of them come after the last one in use, or the last line has no break.
static void warn_of_lost_faces(Obj *obj) {
    size_t count = obj->faces.points.count, trailing = count - obj->needed[OBJ_POINT].count;
    bool ends_line = strchr("\r\n", obj->scanner.end[-1]);
    if (obj->has_other_elements || (ends_line && !trailing)) return;
    size_t unused = count_unused_points(&obj->faces);
    if (ends_line ? 2 * trailing > unused : unused > 0)
        model_warning(obj->reading, "no face uses %zu of its %zu vertices, so it may be cut short", unused, count);
}

static int material_called(Obj *obj, Word name) {
    const MapEntry *entry = map_find(&obj->materials, mtl_key(name));
    if (entry) return (int)entry->number;
    bool means_none = !name.length || word_is(name, "(null)") || word_is(name, "none") || word_is(name, "default");
    if (obj->libraries.count && obj->has_all_libraries && !means_none) {
        char *text = word_string(name);
        model_warning(obj->reading, "its material \"%.200s\" is not defined", text);
        free(text);
    }
    return MODEL_NONE;
}

bool read_obj(ModelReading *reading) {
    Obj obj = {.reading = reading,
               .scanner = scanner_open(reading->bytes, reading->length, &reading->problem),
               .object = {"", 0},
               .run.material = MODEL_NONE,
               .starts_run = true,
               .has_all_libraries = true};
    obj.scanner.has_comments = obj.scanner.has_continuations = true;
    bool ok = read_statements(&obj);
    if (ok) warn_of_lost_faces(&obj);
    for (size_t i = 0; ok && i < obj.faces.runs.count; i++) {
        int *material = &obj.faces.runs.items[i].material;
        if (*material != MODEL_NONE) *material = material_called(&obj, obj.material_names.items[*material]);
    }
    if (ok) read_polypaint(&obj);
    if (ok) obj_build_parts(&obj.faces, &reading->model);
    obj_faces_free(&obj.faces);
    map_free(&obj.nodes);
    map_free(&obj.materials);
    map_free(&obj.libraries);
    array_free(&obj.material_names);
    scanner_close(&obj.scanner);
    return ok;
}
