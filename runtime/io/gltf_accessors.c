#include "runtime/io/gltf_accessors.h"

#include "runtime/io/gltf_buffers.h"

#include <string.h>

// 0 for a type that there is not.
static size_t component_bytes(size_t component) {
    switch (component) {
    case GLTF_INT8:
    case GLTF_UINT8: return 1;
    case GLTF_INT16:
    case GLTF_UINT16: return 2;
    case GLTF_UINT32:
    case GLTF_FLOAT: return 4;
    default: return 0;
    }
}

static bool is_unsigned(GltfComponent component) {
    return component == GLTF_UINT8 || component == GLTF_UINT16 || component == GLTF_UINT32;
}

static inline double component_at(const uint8_t *bytes, GltfComponent component, size_t index) {
    bytes += index * component_bytes(component);
    switch (component) {
    case GLTF_INT8: return (int8_t)bytes[0];
    case GLTF_UINT8: return bytes[0];
    case GLTF_INT16: return (int16_t)(bytes[0] | bytes[1] << 8);
    case GLTF_UINT16: return bytes[0] | bytes[1] << 8;
    case GLTF_UINT32: return gltf_word(bytes);
    default: {
        union {
            uint32_t bits;
            float number;
        } word = {gltf_word(bytes)};
        return word.number;
    }
    }
}

static double normalized(double number, GltfComponent component) {
    switch (component) {
    case GLTF_INT8: return fmax(number / INT8_MAX, -1);
    case GLTF_UINT8: return number / UINT8_MAX;
    case GLTF_INT16: return fmax(number / INT16_MAX, -1);
    case GLTF_UINT16: return number / UINT16_MAX;
    case GLTF_UINT32: return number / UINT32_MAX;
    default: return number;
    }
}

static size_t sparse_index(const GltfAccessor *accessor, size_t position) {
    return (size_t)component_at(accessor->sparse_indexes, accessor->sparse_component, position);
}

// NULL for an element of zeros.
static const uint8_t *element_bytes(const GltfAccessor *accessor, size_t index) {
    for (size_t low = 0, high = accessor->sparse_count; low < high;) {
        size_t middle = low + (high - low) / 2, found = sparse_index(accessor, middle);
        if (found == index) return accessor->sparse_values + middle * accessor->element_bytes;
        if (found < index)
            low = middle + 1;
        else
            high = middle;
    }
    return accessor->bytes ? accessor->bytes + index * accessor->stride : NULL;
}

void gltf_element(const GltfAccessor *accessor, size_t index, double *components) {
    const uint8_t *bytes = element_bytes(accessor, index);
    for (int i = 0; i < accessor->width; i++) {
        double number = bytes ? component_at(bytes, accessor->component, (size_t)i) : 0;
        components[i] = accessor->is_normalized ? normalized(number, accessor->component) : number;
    }
}

Vec3 gltf_vec3(const GltfAccessor *accessor, size_t index) {
    double components[GLTF_MOST_WIDTH];
    components[0] = components[1] = components[2] = 0;
    gltf_element(accessor, index, components);
    return (Vec3){components[0], components[1], components[2]};
}

bool gltf_holds_indexes(const GltfAccessor *accessor) {
    return is_unsigned(accessor->component) && !accessor->is_normalized;
}

static GltfComponent read_component(GltfObject object) {
    size_t component = gltf_require(object, "componentType") ? gltf_size(object, "componentType") : 0;
    if (component_bytes(component)) return (GltfComponent)component;
    gltf_problem(object, "`componentType` cannot be %zu", component);
    return GLTF_UINT8;
}

// MAT2 and MAT3, whose columns may be padded, hold nothing that a model needs, and have the width 0.
static int read_width(GltfObject object) {
    static const struct {
        const char *name;
        int width;
    } types[] = {{"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT2", 0}, {"MAT3", 0}, {"MAT4", 16}};
    const char *type = gltf_string(object, "type");
    for (size_t i = 0; type && i < COUNT_OF(types); i++)
        if (strcmp(type, types[i].name) == 0) return types[i].width;
    gltf_problem(object, "`type` is missing or unknown");
    return 0;
}

// Where `count` elements start in the view that `object` names; NULL if it names none, or after a problem. If `stride`
// is NULL they are packed.
static const uint8_t *find_elements(GltfObject object, size_t count, size_t size, size_t *stride) {
    int index = gltf_index(object, "bufferView", "bufferViews");
    size_t offset = gltf_size(object, "byteOffset");
    if (index == MODEL_NONE) return NULL;
    const GltfView *view = &object.gltf->views.items[index];
    size_t step = stride && view->stride ? view->stride : size;
    if (stride) *stride = step;
    double end = (double)offset + (count ? (double)(count - 1) * (double)step + (double)size : 0);
    if (step < size) gltf_problem(object, "its elements are wider than its view's `byteStride`");
    if (end > (double)view->data.length) gltf_problem(object, "it runs past the end of bufferViews[%d]", index);
    return object.gltf->failed ? NULL : view->data.bytes + offset;
}

static void load_sparse(GltfObject sparse, GltfAccessor *accessor) {
    GltfObject indexes = gltf_object(sparse, "indices"), values = gltf_object(sparse, "values");
    size_t count = accessor->sparse_count = gltf_size(sparse, "count");
    gltf_require(sparse, "count");
    gltf_require(indexes, "bufferView");
    gltf_require(values, "bufferView");
    accessor->sparse_component = read_component(indexes);
    if (!is_unsigned(accessor->sparse_component)) gltf_problem(sparse, "its sparse indices must be unsigned");
    accessor->sparse_indexes = find_elements(indexes, count, component_bytes(accessor->sparse_component), NULL);
    accessor->sparse_values = find_elements(values, count, accessor->element_bytes, NULL);
    if (!gltf_spend(sparse.gltf, (double)count) || !accessor->sparse_indexes) return;
    for (size_t i = 0, least = 0; i < count && !sparse.gltf->failed; i++) {
        size_t index = sparse_index(accessor, i);
        if (index < least || index >= accessor->count)
            gltf_problem(sparse, "its sparse indices must rise, and stay below its `count`");
        least = index + 1;
    }
}

static void load_accessor(GltfObject object, GltfAccessor *accessor) {
    gltf_require(object, "count");
    accessor->count = gltf_size(object, "count");
    accessor->component = read_component(object);
    accessor->width = read_width(object);
    accessor->is_normalized = json_is_true(json_object_get(object.json, "normalized"));
    accessor->element_bytes = (size_t)accessor->width * component_bytes(accessor->component);
    accessor->bytes = find_elements(object, accessor->count, accessor->element_bytes, &accessor->stride);
    if (gltf_has(object, "sparse")) load_sparse(gltf_object(object, "sparse"), accessor);
}

bool gltf_load_accessors(Gltf *gltf) {
    int count = gltf_count(gltf, "accessors");
    gltf->accessors = mem_zeroed((size_t)count, sizeof *gltf->accessors);
    for (int i = 0; i < count && !gltf->failed; i++)
        load_accessor(gltf_item(gltf, "accessors", i), &gltf->accessors[i]);
    return !gltf->failed;
}

const GltfAccessor *gltf_accessor(GltfObject object, const char *key, int least, int most) {
    int index = gltf_index(object, key, "accessors");
    if (index == MODEL_NONE) return NULL;
    const GltfAccessor *accessor = &object.gltf->accessors[index];
    if (accessor->width < least || accessor->width > most)
        gltf_problem(object, "`%s` uses accessors[%d], which has the wrong `type`", key, index);
    return object.gltf->failed ? NULL : accessor;
}
