#include "runtime/io/model.h"

#include "runtime/io/scanner.h"
#include "runtime/system/path.h"

#include <string.h>
#include <strings.h>

enum { MOST_WARNING_BYTES = 2000 };

bool model_problem(ModelReading *reading, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!reading->problem.length) text_vformat(&reading->problem, format, arguments);
    va_end(arguments);
    return false;
}

void model_warning(ModelReading *reading, const char *format, ...) {
    if (reading->warnings.length > MOST_WARNING_BYTES) return;
    Text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&line, format, arguments);
    va_end(arguments);
    text_add(&line, "\n");
    if (!strstr(text_chars(&reading->warnings), line.chars)) text_add(&reading->warnings, line.chars);
    text_free(&line);
}

bool model_check_triangles(ModelReading *reading, double count) {
    if (count <= reading->most_triangles) return true;
    reading->refused_triangles = count;
    return model_problem(reading, "it has more than %.0f triangles", reading->most_triangles);
}

char *model_numbered_name(size_t index) {
    Text name = {0};
    text_format(&name, "%zu", index);
    return text_take(&name);
}

ModelMaterial model_material(void) {
    return (ModelMaterial){.color = {1, 1, 1}, .opacity = 1, .roughness = 0.5f, .specular = 1, .ior = 1.5f};
}

ModelMap model_map(int image) { return (ModelMap){.is_used = true, .image = image, .uv_rows = {{1, 0, 0}, {0, 1, 0}}}; }

static void clip_free(ModelClip *clip) {
    for (size_t i = 0; i < clip->channels.count; i++) track_free(&clip->channels.items[i].track);
    array_free(&clip->channels);
    free(clip->name);
}

void model_free(Model *model) {
    for (size_t i = 0; i < model->nodes.count; i++) free(model->nodes.items[i].name);
    for (size_t i = 0; i < model->parts.count; i++) {
        mesh_destroy(model->parts.items[i].mesh);
        free(model->parts.items[i].influences);
        free(model->parts.items[i].shifts);
    }
    for (size_t i = 0; i < model->morphs.count; i++) free(model->morphs.items[i].name);
    for (size_t i = 0; i < model->clips.count; i++) clip_free(&model->clips.items[i]);
    for (size_t i = 0; i < model->images.count; i++) {
        free(model->images.items[i].path);
        free(model->images.items[i].bytes);
    }
    array_free(&model->nodes);
    array_free(&model->parts);
    array_free(&model->materials);
    array_free(&model->images);
    array_free(&model->bones);
    array_free(&model->morphs);
    array_free(&model->clips);
    array_free(&model->cameras);
}

void model_reading_free(ModelReading *reading) {
    model_free(&reading->model);
    text_free(&reading->problem);
    text_free(&reading->warnings);
}

// Telling the format

typedef struct {
    const char *opening, *extension;
    bool (*read)(ModelReading *reading);
} Format;

static const Format formats[] = {
    {"glTF", ".glb", read_gltf},       {"{", ".gltf", read_gltf},
    {"ply", ".ply", read_ply},         {"solid", ".stl", read_stl},
    {NULL, ".obj", read_obj},          {"Kaydara FBX", ".fbx", read_with_assimp},
    {"; FBX", NULL, read_with_assimp}, {"<?xml", ".dae", read_with_assimp},
};

// What is often taken for a model.
static const struct {
    const char *opening, *problem;
} strangers[] = {
    {"version https://git-lfs", "it is a Git LFS pointer, not the file itself; `git lfs pull` fetches that"},
    {"BLENDER", "it is a Blender project; export it from Blender as glTF"},
    {"PK\3\4", "it is a zip archive; unpack it, or export the model as glTF"},
    {"\x1f\x8b", "it is compressed with gzip; unpack it, or export the model as glTF"},
    {"\x28\xb5\x2f\xfd", "it is compressed with Zstandard; unpack it, or export the model as glTF"},
    {"PXR-USDC", "it is a USD file; export the model as glTF"},
    {"#usda", "it is a USD file; export the model as glTF"},
    {"\x89PNG", "it is a PNG image, not a model"},
    {"\xff\xd8\xff", "it is a JPEG image, not a model"},
    {"<!DOCTYPE html", "it is a web page, not a model; a download may have failed"},
    {"<html", "it is a web page, not a model; a download may have failed"},
};

static bool opens_with(const char *text, const char *opening) { return !strncasecmp(text, opening, strlen(opening)); }

static const char *after_space(const char *text) { return text + strspn(text, " \t\r\n"); }

static const Format *find_format(const char *content, const char *path) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].opening && opens_with(content, formats[i].opening)) return &formats[i];
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].extension && !strcasecmp(path_extension(path), formats[i].extension)) return &formats[i];
    return NULL;
}

bool model_is_recognised(const char *bytes, const char *path) { return find_format(after_space(bytes), path) != NULL; }

static bool opens_like_obj(const char *content) {
    while (*content == '#') content = after_space(content + strcspn(content, "\r\n"));
    return opens_with(content, "v ") || opens_with(content, "mtllib ") || opens_with(content, "o ") ||
           opens_with(content, "g ");
}

// `text` is the file's, decoded if it is UTF-16.
static bool read_by_opening(ModelReading *reading, const Scanner *text) {
    const char *content = after_space(text->start);
    if (content >= text->end) return model_problem(reading, "it is empty");
    for (size_t i = 0; i < COUNT_OF(strangers); i++)
        if (opens_with(content, strangers[i].opening)) return model_problem(reading, "%s", strangers[i].problem);
    const Format *format = find_format(content, reading->path);
    if (!format && opens_like_obj(content)) return read_obj(reading);
    if (!format) return model_problem(reading, "it is not a glTF, GLB, OBJ, PLY, STL, FBX or Collada file");
    return format->read(reading);
}

static bool read_any_format(ModelReading *reading) {
    // Its first 80 bytes are free text, which may look like any other format.
    if (is_binary_stl(reading->bytes, reading->length)) return read_stl(reading);
    Scanner text = scanner_open(reading->bytes, reading->length, &reading->problem);
    bool ok = read_by_opening(reading, &text);
    scanner_close(&text);
    return ok;
}

// What every reader's result must satisfy

static bool are_finite(const void *floats, size_t size) {
    const float *numbers = floats;
    bool finite = true;
    for (size_t i = 0; numbers && i < size / sizeof *numbers; i++) finite &= isfinite(numbers[i]) != 0;
    return finite;
}

static bool check_mesh(ModelReading *reading, const Mesh *mesh) {
    size_t count = mesh->point_count;
    if (!are_finite(mesh->points, count * sizeof(Float3)))
        return model_problem(reading, "a vertex's position is not a finite number");
    if (!are_finite(mesh->normals, count * sizeof(Float3)) || !are_finite(mesh->uvs, count * sizeof(Float2)) ||
        !are_finite(mesh->colors, count * sizeof(Float3)))
        return model_problem(reading, "a vertex's normal, colour or uv is not a finite number");
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int j = 0; j < 3; j++)
            if (mesh->triangles[i].corners[j] >= count)
                return model_problem(reading, "a face uses vertex %u, but there are %zu", mesh->triangles[i].corners[j],
                                     count);
    return true;
}

static bool is_index_or_none(int index, size_t count) { return index == MODEL_NONE || (size_t)index < count; }

static bool check_deformation(ModelReading *reading, const ModelPart *part) {
    for (size_t i = 0; part->influences && i < part->width * part->mesh->point_count; i++) {
        const Influence *influence = &part->influences[i];
        if (!isfinite(influence->weight)) return model_problem(reading, "a vertex's weight is not a finite number");
        if (influence->weight < 0 || (influence->weight > 0 && influence->joint >= reading->model.bones.count))
            return model_problem(reading, "a vertex has a negative weight, or a joint that is not there");
    }
    for (size_t i = 0; i < part->shift_count; i++) {
        const ModelShift *shift = &part->shifts[i];
        if (shift->point >= part->mesh->point_count || !are_finite(&shift->offset, sizeof(Float3)) ||
            !are_finite(&shift->normal_offset, sizeof(Float3)))
            return model_problem(reading, "a morph target holds a number that is not finite, or a stray vertex");
    }
    return true;
}

static bool check_parts(ModelReading *reading) {
    const Model *model = &reading->model;
    double triangles = 0;
    for (size_t i = 0; i < model->parts.count; i++) {
        const ModelPart *part = &model->parts.items[i];
        if (!is_index_or_none(part->material, model->materials.count))
            return model_problem(reading, "a mesh uses a material that is not there");
        if (!check_mesh(reading, part->mesh) || !check_deformation(reading, part)) return false;
        triangles += (double)part->mesh->triangle_count;
    }
    return model_check_triangles(reading, triangles);
}

static bool is_run(size_t first, size_t count, size_t total) { return first <= total && count <= total - first; }

static bool check_node(ModelReading *reading, size_t index) {
    const Model *model = &reading->model;
    const ModelNode *node = &model->nodes.items[index];
    if (!is_index_or_none(node->parent, index) || !is_run(node->first_part, node->part_count, model->parts.count) ||
        !is_run(node->first_morph, node->morph_count, model->morphs.count))
        return model_problem(reading, "node %zu uses a node or a mesh that is not there", index);
    if (!affine_is_finite(&node->transform))
        return model_problem(reading, "the transform of node %zu is not made of finite numbers", index);
    return true;
}

// What is wrong with it, or NULL.
static const char *channel_fault(const Model *model, const ModelChannel *channel) {
    const Track *track = &channel->track;
    if ((size_t)channel->node >= model->nodes.count) return "moves a node that is not there";
    size_t width = channel->part == TRACK_ROTATE ? 4 : 3;
    if (channel->is_weights) width = model->nodes.items[channel->node].morph_count;
    if (!track->count || !width || (size_t)track->width != width) return "has a channel whose keys do not fit it";
    if (!are_finite(track->values, model_track_floats(track) * sizeof(float))) return "has a key that is not finite";
    for (size_t i = 0; i < track->count; i++)
        if (!isfinite(track->times[i]) || (i && track->times[i] < track->times[i - 1]))
            return "has times that go backwards or are not finite";
    return NULL;
}

static bool check_animation(ModelReading *reading) {
    const Model *model = &reading->model;
    for (size_t i = 0; i < model->bones.count; i++) {
        const ModelBone *bone = &model->bones.items[i];
        if ((size_t)bone->node >= model->nodes.count || !affine_is_finite(&bone->inverse_bind))
            return model_problem(reading, "a joint of a skin is not there, or its bind matrix is not finite");
    }
    for (size_t i = 0; i < model->morphs.count; i++)
        if (!isfinite(model->morphs.items[i].weight)) return model_problem(reading, "a morph's weight is not finite");
    for (size_t i = 0; i < model->clips.count; i++)
        for (size_t j = 0; j < model->clips.items[i].channels.count; j++) {
            const char *fault = channel_fault(model, &model->clips.items[i].channels.items[j]);
            if (fault) return model_problem(reading, "clip %zu %s", i, fault);
        }
    return true;
}

static bool check_material(ModelReading *reading, const ModelMaterial *m) {
    const float factors[] = {m->opacity,      m->roughness, m->metallic, m->specular,
                             m->transmission, m->ior,       m->cutoff,   m->bump_height};
    bool finite = are_finite(factors, sizeof factors) && are_finite(&m->color, sizeof m->color) &&
                  are_finite(&m->emission, sizeof m->emission);
    const ModelMap *maps[] = {&m->color_map,     &m->emission_map, &m->opacity_map,
                              &m->roughness_map, &m->metallic_map, &m->bump_map};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        if (maps[i]->is_used && (size_t)maps[i]->image >= reading->model.images.count)
            return model_problem(reading, "a material uses an image that is not there");
        finite = finite && are_finite(maps[i]->uv_rows, sizeof maps[i]->uv_rows);
    }
    return finite || model_problem(reading, "a material holds a number that is not finite");
}

static bool check_model(ModelReading *reading) {
    for (size_t i = 0; i < reading->model.nodes.count; i++)
        if (!check_node(reading, i)) return false;
    for (size_t i = 0; i < reading->model.materials.count; i++)
        if (!check_material(reading, &reading->model.materials.items[i])) return false;
    return check_parts(reading) && check_animation(reading);
}

bool model_read(ModelReading *reading) { return read_any_format(reading) && check_model(reading); }
