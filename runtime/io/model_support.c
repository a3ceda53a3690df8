#include "runtime/io/model_support.h"

#include "lang/base/hash.h"
#include "runtime/io/companion.h"
#include "runtime/math/srgb.h"
#include "runtime/system/ledger.h"
#include "runtime/system/path.h"

uint32_t welder_number(Welder *welder, VertexKey key) {
    for (uint64_t hash = hash_mix(key.words[2], (uint64_t)key.words[1] << 32 | key.words[0]);; hash++) {
        MapEntry *entry = map_insert(&welder->numbers, hash);
        if (!entry->number) {
            array_push(&welder->keys, key);
            entry->number = welder->keys.count;
        }
        if (!memcmp(&welder->keys.items[entry->number - 1], &key, sizeof key)) return (uint32_t)entry->number - 1;
    }
}

void welder_free(Welder *welder) {
    array_free(&welder->keys);
    map_free(&welder->numbers);
}

void model_add_mesh(Model *model, char *name, Mesh *mesh, int material) {
    array_push(&model->nodes, (ModelNode){name, MODEL_NONE, AFFINE_IDENTITY, model->parts.count, .part_count = 1});
    array_push(&model->parts, (ModelPart){mesh, .material = material});
}

static bool is_direction(Float3 normal) {
    double length = vec3_length(to_vec3(normal));
    return length > 0 && isfinite(length);
}

void mend_normals(Mesh *mesh) {
    Float3 *given = mesh->normals;
    size_t usable = 0;
    for (size_t i = 0; given && i < mesh->point_count; i++) {
        if (!is_direction(given[i])) continue;
        given[i] = to_float3(vec3_normalize(to_vec3(given[i])));
        usable++;
    }
    if (usable == mesh->point_count) return;
    mesh->normals = NULL;
    if (usable) {
        mesh_smooth(mesh);
        for (size_t i = 0; i < mesh->point_count; i++)
            if (is_direction(given[i])) mesh->normals[i] = given[i];
    }
    free(given);
}

float unit_clamp(float value) { return fminf(fmaxf(value, 0), 1); }

static float linear_level(float level) { return (float)srgb_to_linear(unit_clamp(level)); }

Float3 linear_color(Float3 levels, float white) {
    return (Float3){linear_level(levels.x / white), linear_level(levels.y / white), linear_level(levels.z / white)};
}

// Walter and others (2007) match an exponent to a microfacet width of sqrt(2 / (exponent + 2)), the square of
// roughness.
float phong_roughness(float exponent) { return sqrtf(sqrtf(2 / (fmaxf(exponent, 0) + 2))); }

float brightest(Float3 color) { return fmaxf(color.x, fmaxf(color.y, color.z)); }

// Exporters write 0.5 for an ordinary sheen.
float phong_specular(Float3 color) { return unit_clamp(2 * brightest(color)); }

void model_note_missing(ModelReading *reading, const char *naming_file, const char *written) {
    char *relative = path_beside(naming_file, written), *path = companion_path(reading->path, relative);
    ledger_note_path(reading->ledger, path);
    free(path);
    free(relative);
}

ModelMap model_file_map(ModelReading *reading, const char *naming_file, const char *written) {
    char *path = companion_find(reading->path, naming_file, written);
    if (!path) {
        model_note_missing(reading, naming_file, written);
        model_warning(reading, "its texture \"%.200s\" is missing", written);
        return (ModelMap){0};
    }
    Model *model = &reading->model;
    for (size_t i = 0; i < model->images.count; i++) {
        if (!model->images.items[i].path || strcmp(model->images.items[i].path, path) != 0) continue;
        free(path);
        return model_map((int)i);
    }
    array_push(&model->images, (ModelImage){.path = path});
    return model_map((int)model->images.count - 1);
}
