#include "runtime/io/gltf_json.h"

#include <float.h>

bool gltf_problem(GltfObject object, const char *format, ...) {
    if (object.gltf->failed) return false;
    object.gltf->failed = true;
    Text problem = {0};
    if (object.list) text_format(&problem, "%s[%d]: ", object.list, object.index);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&problem, format, arguments);
    va_end(arguments);
    model_problem(object.gltf->reading, "%s", problem.chars);
    text_free(&problem);
    return false;
}

bool gltf_spend(Gltf *gltf, double effort) {
    const double per_triangle = 64, always_allowed = 1e9;
    gltf->effort += effort;
    if (gltf->effort > fmax(always_allowed, per_triangle * gltf->reading->most_triangles))
        gltf_problem(gltf_root(gltf), "it uses more data than the limit on triangles allows");
    return !gltf->failed;
}

static const json_t *member(GltfObject object, const char *key) {
    const json_t *value = json_object_get(object.json, key);
    return json_is_null(value) ? NULL : value;
}

// NULL if the value is absent or of another type.
static const json_t *expect(GltfObject object, const char *key, const json_t *value, json_type type) {
    static const char *const names[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list", [JSON_STRING] = "a string", [JSON_REAL] = "a number"};
    if (!value || json_typeof(value) == type) return value;
    gltf_problem(object, "`%s` has something else where %s belongs", key, names[type]);
    return NULL;
}

static const json_t *typed_member(GltfObject object, const char *key, json_type type) {
    return expect(object, key, member(object, key), type);
}

GltfObject gltf_root(Gltf *gltf) { return (GltfObject){.gltf = gltf, .json = gltf->root}; }

int gltf_count(Gltf *gltf, const char *list) { return (int)gltf_length(gltf_root(gltf), list); }

GltfObject gltf_item(Gltf *gltf, const char *list, int index) {
    const json_t *json = index == MODEL_NONE ? NULL : gltf_object_at(gltf_root(gltf), list, (size_t)index).json;
    return (GltfObject){gltf, json, list, index};
}

bool gltf_has(GltfObject object, const char *key) { return member(object, key) != NULL; }

bool gltf_require(GltfObject object, const char *key) {
    return gltf_has(object, key) || gltf_problem(object, "`%s` is missing", key);
}

GltfObject gltf_object(GltfObject object, const char *key) {
    object.json = typed_member(object, key, JSON_OBJECT);
    return object;
}

GltfObject gltf_extension(GltfObject object, const char *name) {
    return gltf_object(gltf_object(object, "extensions"), name);
}

const char *gltf_string(GltfObject object, const char *key) {
    return json_string_value(typed_member(object, key, JSON_STRING));
}

static double number_of(GltfObject object, const char *key, const json_t *value, double otherwise) {
    if (!expect(object, key, value, JSON_REAL)) return otherwise;
    return fmin(fmax(json_real_value(value), -FLT_MAX), FLT_MAX);
}

double gltf_number(GltfObject object, const char *key, double otherwise) {
    return number_of(object, key, member(object, key), otherwise);
}

void gltf_numbers(GltfObject object, const char *key, double *numbers, size_t count) {
    const json_t *list = typed_member(object, key, JSON_ARRAY);
    if (!list) return;
    if (json_array_size(list) != count)
        gltf_problem(object, "`%s` must have %zu numbers, not %zu", key, count, json_array_size(list));
    for (size_t i = 0; i < count; i++) numbers[i] = number_of(object, key, json_array_get(list, i), numbers[i]);
}

static size_t size_of(GltfObject object, const char *key, const json_t *value) {
    double number = number_of(object, key, value, 0);
    if (number >= 0 && number <= UINT32_MAX && number == floor(number)) return (size_t)number;
    gltf_problem(object, "`%s` cannot be %.14g", key, number);
    return 0;
}

size_t gltf_size(GltfObject object, const char *key) { return size_of(object, key, member(object, key)); }

static int index_of(GltfObject object, const char *key, const json_t *value, const char *list) {
    if (!value) return MODEL_NONE;
    size_t index = size_of(object, key, value);
    int count = gltf_count(object.gltf, list);
    if (index < (size_t)count) return (int)index;
    gltf_problem(object, "`%s` uses %s[%zu], but there are %d", key, list, index, count);
    return MODEL_NONE;
}

int gltf_index(GltfObject object, const char *key, const char *list) {
    return index_of(object, key, member(object, key), list);
}

size_t gltf_length(GltfObject object, const char *key) {
    return json_array_size(typed_member(object, key, JSON_ARRAY));
}

GltfObject gltf_object_at(GltfObject object, const char *key, size_t position) {
    object.json = expect(object, key, json_array_get(member(object, key), position), JSON_OBJECT);
    return object;
}

int gltf_index_at(GltfObject object, const char *key, size_t position, const char *list) {
    return index_of(object, key, json_array_get(member(object, key), position), list);
}
