#include "runtime/io/glb_file.h"

#include "runtime/io/model_writers.h"

#include <errno.h>
#include <float.h>
#include <string.h>

enum { HEADER_BYTES = 12, CHUNK_HEADER_BYTES = 8, FLOAT_DIGITS = 9 };

void glb_fail(Glb *glb, int error) {
    if (!glb->error) glb->error = error;
}

int glb_append(json_t *object, const char *key, json_t *item) {
    if (!json_object_get(object, key)) json_object_set_new(object, key, json_array());
    json_t *array = json_object_get(object, key);
    json_array_append_new(array, item);
    return (int)json_array_size(array) - 1;
}

void glb_set_index(json_t *object, const char *key, int index) {
    json_object_set_new(object, key, json_integer(index));
}

json_t *glb_numbers(Glb *glb, const double *numbers, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        if (fabs(numbers[i]) <= FLT_MAX)
            json_array_append_new(array, json_real((float)numbers[i]));
        else
            glb_fail(glb, ERANGE);
    }
    return array;
}

void glb_extend(Glb *glb, json_t *owner, const char *name, json_t *content) {
    if (!json_object_get(owner, "extensions")) json_object_set_new(owner, "extensions", json_object());
    json_object_set_new(json_object_get(owner, "extensions"), name, content);
    const json_t *used = json_object_get(glb->root, "extensionsUsed");
    for (size_t i = 0; i < json_array_size(used); i++)
        if (strcmp(json_string_value(json_array_get(used, i)), name) == 0) return;
    glb_append(glb->root, "extensionsUsed", json_string(name));
}

static void pad(Text *text, char filler) {
    while (text->length % 4) text_add_bytes(text, &filler, 1);
}

int glb_add_view(Glb *glb, const void *bytes, size_t length, GlbTarget target) {
    json_t *view = json_pack("{sisIsI}", "buffer", 0, "byteOffset", (json_int_t)glb->buffer.length, "byteLength",
                             (json_int_t)length);
    if (target != GLB_OTHER) glb_set_index(view, "target", (int)target);
    if (glb->buffer.length + length > UINT32_MAX) glb_fail(glb, EFBIG);
    if (!glb->error) text_add_bytes(&glb->buffer, bytes, length);
    pad(&glb->buffer, 0);
    return glb_append(glb->root, "bufferViews", view);
}

static void set_range(Glb *glb, json_t *accessor, GlbArray array) {
    const float *numbers = array.data;
    double least[4] = {INFINITY, INFINITY, INFINITY, INFINITY}, most[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < array.count; i++)
        for (int j = 0; j < array.width; j++, numbers++) {
            least[j] = fmin(least[j], *numbers);
            most[j] = fmax(most[j], *numbers);
        }
    json_object_set_new(accessor, "min", glb_numbers(glb, least, (size_t)array.width));
    json_object_set_new(accessor, "max", glb_numbers(glb, most, (size_t)array.width));
}

int glb_add_accessor(Glb *glb, GlbArray array) {
    static const char *const types[] = {[1] = "SCALAR", [2] = "VEC2", [3] = "VEC3", [4] = "VEC4", [16] = "MAT4"};
    size_t components = array.count * (size_t)array.width;
    for (size_t i = 0; array.component == GLB_FLOAT && i < components; i++)
        if (!isfinite(((const float *)array.data)[i])) glb_fail(glb, ERANGE);
    int view = glb_add_view(glb, array.data, components * (array.component == GLB_UINT16 ? 2 : 4), array.target);
    json_t *accessor = json_pack("{sisisIss}", "bufferView", view, "componentType", (int)array.component, "count",
                                 (json_int_t)array.count, "type", types[array.width]);
    if (array.has_range) set_range(glb, accessor, array);
    return glb_append(glb->root, "accessors", accessor);
}

static int add_json(const char *bytes, size_t length, void *text) {
    text_add_bytes(text, bytes, length);
    return 0;
}

static void write_chunk(const char type[4], const Text *content, FILE *stream) {
    write_uint32((uint32_t)content->length, stream);
    fwrite(type, 1, 4, stream);
    fwrite(content->chars, 1, content->length, stream);
}

bool glb_finish(Glb *glb, FILE *stream) {
    size_t binary = glb->buffer.length;
    if (binary) glb_append(glb->root, "buffers", json_pack("{sI}", "byteLength", (json_int_t)binary));
    Text json = {0};
    if (!glb->error && json_dump_callback(glb->root, add_json, &json, JSON_COMPACT | JSON_REAL_PRECISION(FLOAT_DIGITS)))
        glb_fail(glb, ENOMEM);
    pad(&json, ' ');
    size_t length = HEADER_BYTES + CHUNK_HEADER_BYTES + json.length + (binary ? CHUNK_HEADER_BYTES + binary : 0);
    if (length > UINT32_MAX) glb_fail(glb, EFBIG);
    if (!glb->error) {
        fputs("glTF", stream);
        write_uint32(2, stream);
        write_uint32((uint32_t)length, stream);
        write_chunk("JSON", &json, stream);
        if (binary) write_chunk("BIN", &glb->buffer, stream);
    }
    text_free(&json);
    if (glb->error) errno = glb->error;
    return !glb->error && !ferror(stream);
}
