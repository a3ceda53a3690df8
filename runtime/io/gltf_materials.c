#include "runtime/io/gltf_materials.h"

#include "lang/base/map.h"
#include "runtime/io/gltf_buffers.h"

#include <string.h>

enum { NEAREST = 9728, CLAMP_TO_EDGE = 33071, MIRRORED_REPEAT = 33648 };

typedef struct {
    Map images; // the model's index for each of the file's that is used
    // Of the material in hand:
    bool has_maps;
    size_t uv_set;
} MaterialReader;

static ModelImage read_image(GltfObject object) {
    ModelImage image = {0};
    const char *uri = gltf_string(object, "uri");
    int view = gltf_index(object, "bufferView", "bufferViews");
    if (view != MODEL_NONE) {
        GltfBytes data = object.gltf->views.items[view].data;
        if (gltf_spend(object.gltf, (double)data.length))
            image = (ModelImage){.bytes = mem_copy(data.bytes, data.length, 1), .length = data.length};
    } else if (!uri) {
        gltf_require(object, "uri");
    } else if (gltf_is_data_uri(uri)) {
        image.bytes = gltf_decode_data_uri(object, uri, &image.length);
    } else {
        image.path = gltf_uri_path(uri);
    }
    return image;
}

static int add_image(MaterialReader *reader, Gltf *gltf, int source) {
    Model *model = &gltf->reading->model;
    MapEntry *entry = map_insert(&reader->images, (uint64_t)source);
    if (!entry->number) {
        array_push(&model->images, read_image(gltf_item(gltf, "images", source)));
        entry->number = model->images.count;
    }
    return (int)entry->number - 1;
}

static ModelWrap read_wrap(GltfObject sampler, const char *key) {
    size_t wrap = gltf_size(sampler, key);
    return wrap == CLAMP_TO_EDGE ? MODEL_CLAMP : wrap == MIRRORED_REPEAT ? MODEL_MIRROR : MODEL_REPEAT;
}

// glTF's v runs down an image and ours up it, so the file's transform stands between two flips of v.
static void read_uv_transform(GltfObject transform, ModelMap *map) {
    double offset[] = {0, 0}, scale[] = {1, 1}, angle = gltf_number(transform, "rotation", 0);
    gltf_numbers(transform, "offset", offset, 2);
    gltf_numbers(transform, "scale", scale, 2);
    double c = cos(angle), s = sin(angle);
    const double rows[2][3] = {{c * scale[0], -s * scale[1], offset[0] + s * scale[1]},
                               {s * scale[0], c * scale[1], 1 - offset[1] - c * scale[1]}};
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 3; j++) map->uv_rows[i][j] = (float)rows[i][j];
}

// The first map that a material reads decides its set of uvs.
static bool agree_on_uv_set(MaterialReader *reader, GltfObject use, GltfObject transform) {
    size_t uv_set = gltf_size(gltf_has(transform, "texCoord") ? transform : use, "texCoord");
    if (!reader->has_maps) reader->uv_set = uv_set;
    reader->has_maps = true;
    if (uv_set == reader->uv_set) return true;
    model_warning(use.gltf->reading, "a texture that needs a second set of uvs is left out");
    return false;
}

static ModelMap read_map(MaterialReader *reader, GltfObject owner, const char *key) {
    Gltf *gltf = owner.gltf;
    GltfObject use = gltf_object(owner, key), transform = gltf_extension(use, "KHR_texture_transform");
    if (!use.json || !gltf_require(use, "index")) return (ModelMap){0};
    GltfObject texture = gltf_item(gltf, "textures", gltf_index(use, "index", "textures"));
    int source = gltf_index(texture, "source", "images");
    if (source == MODEL_NONE) model_warning(gltf->reading, "a texture that has no PNG or JPEG image is left out");
    if (source == MODEL_NONE || !agree_on_uv_set(reader, use, transform)) return (ModelMap){0};
    GltfObject sampler = gltf_item(gltf, "samplers", gltf_index(texture, "sampler", "samplers"));
    ModelMap map = model_map(add_image(reader, gltf, source));
    map.is_nearest = gltf_size(sampler, "magFilter") == NEAREST;
    map.wrap_u = read_wrap(sampler, "wrapS");
    map.wrap_v = read_wrap(sampler, "wrapT");
    read_uv_transform(transform, &map);
    return map;
}

static void read_color(GltfObject owner, const char *key, ModelMaterial *material) {
    double rgba[] = {1, 1, 1, 1};
    gltf_numbers(owner, key, rgba, 4);
    material->color = to_float3((Vec3){rgba[0], rgba[1], rgba[2]});
    material->opacity = (float)rgba[3];
}

static void read_metallic_roughness(MaterialReader *reader, GltfObject surface, ModelMaterial *material) {
    read_color(surface, "baseColorFactor", material);
    material->color_map = read_map(reader, surface, "baseColorTexture");
    material->metallic = (float)gltf_number(surface, "metallicFactor", 1);
    material->roughness = (float)gltf_number(surface, "roughnessFactor", 1);
    material->roughness_map = material->metallic_map = read_map(reader, surface, "metallicRoughnessTexture");
}

// The older way to describe a surface, taken as a non-metal.
static void read_specular_glossiness(MaterialReader *reader, GltfObject surface, ModelMaterial *material) {
    read_color(surface, "diffuseFactor", material);
    material->color_map = read_map(reader, surface, "diffuseTexture");
    if (!gltf_has(surface, "specularGlossinessTexture"))
        material->roughness = (float)(1 - gltf_number(surface, "glossinessFactor", 1));
}

static void read_alpha_mode(GltfObject object, ModelMaterial *material) {
    const char *mode = gltf_string(object, "alphaMode");
    if (mode && strcmp(mode, "MASK") == 0)
        material->cutoff = (float)gltf_number(object, "alphaCutoff", 0.5);
    else if (mode && strcmp(mode, "BLEND") == 0)
        material->uses_alpha = true;
    else if (mode && strcmp(mode, "OPAQUE") != 0)
        gltf_problem(object, "`alphaMode` must be OPAQUE, MASK or BLEND");
    material->uses_alpha |= material->cutoff > 0;
    if (!material->uses_alpha) material->opacity = 1;
}

static void read_emission(MaterialReader *reader, GltfObject object, ModelMaterial *material) {
    double rgb[] = {0, 0, 0};
    gltf_numbers(object, "emissiveFactor", rgb, 3);
    double strength = gltf_number(gltf_extension(object, "KHR_materials_emissive_strength"), "emissiveStrength", 1);
    material->emission = to_float3(vec3_scale((Vec3){rgb[0], rgb[1], rgb[2]}, strength));
    material->emission_map = read_map(reader, object, "emissiveTexture");
}

static ModelMaterial read_material(MaterialReader *reader, GltfObject object) {
    ModelMaterial material = model_material();
    GltfObject glossy = gltf_extension(object, "KHR_materials_pbrSpecularGlossiness");
    if (glossy.json && !gltf_has(object, "pbrMetallicRoughness"))
        read_specular_glossiness(reader, glossy, &material);
    else
        read_metallic_roughness(reader, gltf_object(object, "pbrMetallicRoughness"), &material);
    read_alpha_mode(object, &material);
    read_emission(reader, object, &material);
    material.is_unlit = gltf_extension(object, "KHR_materials_unlit").json != NULL;
    material.transmission =
        (float)gltf_number(gltf_extension(object, "KHR_materials_transmission"), "transmissionFactor", 0);
    material.specular = (float)gltf_number(gltf_extension(object, "KHR_materials_specular"), "specularFactor", 1);
    material.ior = (float)gltf_number(gltf_extension(object, "KHR_materials_ior"), "ior", material.ior);
    return material;
}

bool gltf_read_materials(Gltf *gltf, size_t *uv_sets) {
    MaterialReader reader = {0};
    for (int i = 0, count = gltf_count(gltf, "materials"); i < count && !gltf->failed; i++) {
        reader = (MaterialReader){.images = reader.images};
        ModelMaterial material = read_material(&reader, gltf_item(gltf, "materials", i));
        array_push(&gltf->reading->model.materials, material);
        uv_sets[i] = reader.uv_set;
    }
    map_free(&reader.images);
    return !gltf->failed;
}
