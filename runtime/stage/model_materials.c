#include "runtime/stage/model_materials.h"

#include "runtime/io/companion.h"
#include "runtime/scene/draft.h"
#include "runtime/stage/studio.h"

enum { RED, GREEN, BLUE, ALPHA };

static Texture *load_image_file(ModelMaterials *materials, const char *written) {
    Vm *vm = materials->vm;
    char *path = companion_path(materials->path, written);
    Texture *texture = texture_files_load_path(&vm->host.studio->textures, vm, path, materials->span);
    free(path);
    if (texture)
        texture->references++;
    else
        diag_note(vm->host.diags, materials->span, "it is a texture of `%s`; a Model with a `material` needs none",
                  materials->path);
    return texture;
}

static Texture *load_inner_image(ModelMaterials *materials, int index) {
    const ModelImage *image = &materials->model->images.items[index];
    Text subject = {0};
    text_format(&subject, "image %d of `%s`", index, materials->path);
    Texture *texture = texture_decode(materials->vm, image->bytes, image->length, subject.chars, materials->span);
    text_free(&subject);
    return texture;
}

static Texture *texture_of(ModelMaterials *materials, int index) {
    const MapEntry *known = map_find(&materials->textures, (uint64_t)index);
    if (known) return known->pointer;
    const char *path = materials->model->images.items[index].path;
    Texture *texture = path ? load_image_file(materials, path) : load_inner_image(materials, index);
    if (!texture) return NULL;
    map_insert(&materials->textures, (uint64_t)index)->pointer = texture;
    materials->texture_bytes += (double)picture_bytes(&texture->picture);
    double bytes = (double)materials->vm->bytes + materials->texture_bytes;
    return vm_check_limit(materials->vm, LIMIT_MEMORY, bytes) ? texture : NULL;
}

// One material on its way to being a node.
typedef struct {
    ModelMaterials *materials;
    Graph *graph;
    Draft draft;
    bool failed;
} Translation;

typedef struct {
    Scalar rgba[4];
    bool has_alpha;
} Texel;

static Wrap wrap_of(ModelWrap wrap) {
    return wrap == MODEL_CLAMP ? WRAP_CLAMP : wrap == MODEL_MIRROR ? WRAP_MIRROR : WRAP_REPEAT;
}

// White for a map that is not used.
static Texel sample(Translation *translation, const ModelMap *map, bool is_srgb) {
    Texel texel = {.rgba = {scalar(1), scalar(1), scalar(1), scalar(1)}};
    if (!map->is_used || translation->failed) return texel;
    Texture *texture = texture_of(translation->materials, map->image);
    translation->failed = !texture;
    if (!texture) return texel;
    Graph *graph = translation->graph;
    Scalar uv[2];
    for (int row = 0; row < 2; row++) {
        uv[row] = scalar(map->uv_rows[row][2]);
        for (int i = 0; i < 2; i++)
            uv[row] = s_add(graph, uv[row], s_mul(graph, s_input(graph, INPUT_UV, i), scalar(map->uv_rows[row][i])));
    }
    Sampling sampling = {is_srgb, map->is_nearest, wrap_of(map->wrap_u), wrap_of(map->wrap_v)};
    texture_sample(graph, texture, sampling, uv, texel.rgba);
    texel.has_alpha = texture->picture.channels % 2 == 0 && texture->picture.format != TEXELS_RGBE;
    return texel;
}

// Files hold numbers that a script would be told off for, so they are brought into the property's range.
static void set_number(Translation *translation, PropertyId id, double factor, Scalar texel) {
    const PropertySpec *spec = &property_specs[id];
    if (spec->least != spec->most) factor = fmin(fmax(factor, spec->least), spec->most);
    Scalar product = s_mul(translation->graph, texel, scalar(factor));
    draft_set(&translation->draft, id, value_from_scalars(translation->materials->vm, TYPE_NUMBER, &product));
}

static void set_color(Translation *translation, PropertyId id, Float3 factor, Texel texel) {
    const float factors[] = {factor.x, factor.y, factor.z};
    for (int i = RED; i <= BLUE; i++)
        texel.rgba[i] = s_mul(translation->graph, texel.rgba[i], scalar(fmaxf(factors[i], 0)));
    draft_set(&translation->draft, id, value_from_scalars(translation->materials->vm, TYPE_VEC3, texel.rgba));
}

static void set_opacity(Translation *translation, const ModelMaterial *material, Scalar color_alpha) {
    Graph *graph = translation->graph;
    Texel mask = sample(translation, &material->opacity_map, false);
    // Blender names the colour's image again for its alpha, even if it has none.
    bool is_color_map = material->color_map.is_used && material->color_map.image == material->opacity_map.image;
    Scalar opacity = mask.has_alpha ? mask.rgba[ALPHA] : is_color_map ? scalar(1) : mask.rgba[GREEN];
    if (material->uses_alpha) opacity = s_mul(graph, opacity, color_alpha);
    if (material->cutoff <= 0) {
        set_number(translation, Material_opacity, material->opacity, opacity);
        return;
    }
    Scalar is_cut = s_less(graph, s_mul(graph, opacity, scalar(material->opacity)), scalar(material->cutoff));
    set_number(translation, Material_opacity, 1, s_select(graph, is_cut, scalar(0), scalar(1)));
}

static void translate(Translation *translation, const ModelMaterial *material, bool has_colors) {
    Graph *graph = translation->graph;
    Texel color = sample(translation, &material->color_map, true);
    for (int i = RED; has_colors && i <= BLUE; i++)
        color.rgba[i] = s_mul(graph, color.rgba[i], s_input(graph, INPUT_COLOR, i));
    set_color(translation, Material_color, material->color, color);
    set_opacity(translation, material, color.has_alpha ? color.rgba[ALPHA] : scalar(1));
    if (material->is_unlit) {
        draft_set(&translation->draft, Material_unlit, value_bool(true));
        return;
    }
    set_color(translation, Material_emission, material->emission, sample(translation, &material->emission_map, true));
    set_number(translation, Material_roughness, material->roughness,
               sample(translation, &material->roughness_map, false).rgba[GREEN]);
    set_number(translation, Material_metallic, material->metallic,
               sample(translation, &material->metallic_map, false).rgba[BLUE]);
    set_number(translation, Material_specular, material->specular, scalar(1));
    set_number(translation, Material_transmission, material->transmission, scalar(1));
    set_number(translation, Material_ior, material->ior, scalar(1));
    if (material->bump_map.is_used)
        set_number(translation, Material_bump, material->bump_height,
                   sample(translation, &material->bump_map, false).rgba[GREEN]);
}

Node *model_materials_get(ModelMaterials *materials, int material, bool has_colors) {
    uint64_t key = 2 * (uint64_t)material + has_colors;
    const MapEntry *known = map_find(&materials->nodes, key);
    if (known) return known->pointer;
    Vm *vm = materials->vm;
    Translation translation = {materials, vm->graph, {.kind = KIND_Material, .span = materials->span}, false};
    size_t mark = graph_mark(vm->graph);
    translate(&translation, &materials->model->materials.items[material], has_colors);
    graph_sweep(vm->graph, mark);
    Value node;
    if (translation.failed) draft_free(vm, &translation.draft);
    if (translation.failed || !draft_finish(vm, &translation.draft, &node)) return NULL;
    map_insert(&materials->nodes, key)->pointer = node.node;
    return node.node;
}

void model_materials_free(ModelMaterials *materials) {
    for (size_t i = 0; i < materials->textures.capacity; i++)
        if (materials->textures.entries[i].used) texture_release(materials->textures.entries[i].pointer);
    for (size_t i = 0; i < materials->nodes.capacity; i++)
        if (materials->nodes.entries[i].used)
            value_release(materials->vm, value_of(materials->nodes.entries[i].pointer));
    map_free(&materials->textures);
    map_free(&materials->nodes);
}
