#include "runtime/io/glb_materials.h"

#include "lang/base/hash.h"
#include "runtime/io/model_support.h"
#include "runtime/io/model_writers.h"

enum { NEAREST = 9728, LINEAR = 9729, LINEAR_MIPMAP_LINEAR = 9987 };
#define USUAL_IOR 1.5f

typedef struct {
    Glb *glb;
    Map images, textures; // the file's index, plus 1
} Writer;

static int add_image(Writer *writer, int index) {
    MapEntry *entry = map_insert(&writer->images, (uint64_t)index);
    if (!entry->number) {
        const ModelImage *image = &writer->glb->model->images.items[index];
        json_t *json =
            json_pack("{siss}", "bufferView", glb_add_view(writer->glb, image->bytes, image->length, GLB_OTHER),
                      "mimeType", model_image_is_jpeg(image) ? "image/jpeg" : "image/png");
        entry->number = (size_t)glb_append(writer->glb->root, "images", json) + 1;
    }
    return (int)entry->number - 1;
}

static int add_texture(Writer *writer, const ModelMap *map) {
    static const int wraps[] = {[MODEL_REPEAT] = 10497, [MODEL_CLAMP] = 33071, [MODEL_MIRROR] = 33648};
    const int key[] = {map->image, map->is_nearest, wraps[map->wrap_u], wraps[map->wrap_v]};
    MapEntry *entry = map_insert(&writer->textures, hash_bytes(0, key, sizeof key));
    if (!entry->number) {
        json_t *root = writer->glb->root;
        json_t *sampler = json_pack("{sisisisi}", "magFilter", map->is_nearest ? NEAREST : LINEAR, "minFilter",
                                    map->is_nearest ? NEAREST : LINEAR_MIPMAP_LINEAR, "wrapS", wraps[map->wrap_u],
                                    "wrapT", wraps[map->wrap_v]);
        json_t *texture = json_pack("{sisi}", "sampler", glb_append(root, "samplers", sampler), "source",
                                    add_image(writer, map->image));
        entry->number = (size_t)glb_append(root, "textures", texture) + 1;
    }
    return (int)entry->number - 1;
}

// glTF's v runs down an image and ours up it, so its transform stands between two flips of v. It has no shear.
static void set_uv_transform(Glb *glb, json_t *use, const float rows[2][3]) {
    double a = rows[0][0], b = rows[0][1], c = rows[1][0], d = rows[1][1];
    if (a == 1 && b == 0 && c == 0 && d == 1 && rows[0][2] == 0 && rows[1][2] == 0) return;
    double angle = a != 0 || c != 0 ? atan2(c, a) : atan2(-b, d);
    const double scale[] = {hypot(a, c), d * cos(angle) - b * sin(angle)},
                 offset[] = {rows[0][2] + b, 1 - d - rows[1][2]};
    json_t *transform = json_pack("{sosfso}", "offset", glb_numbers(glb, offset, 2), "rotation", angle, "scale",
                                  glb_numbers(glb, scale, 2));
    glb_extend(glb, use, "KHR_texture_transform", transform);
}

static void set_map(Writer *writer, json_t *owner, const char *key, const ModelMap *map) {
    if (!map->is_used) return;
    json_t *use = json_pack("{si}", "index", add_texture(writer, map));
    set_uv_transform(writer->glb, use, map->uv_rows);
    json_object_set_new(owner, key, use);
}

// glTF has one image for both, so a map is kept only if it can serve for the other too.
static const ModelMap *metallic_roughness_map(const ModelMaterial *material) {
    static const ModelMap unused = {0};
    const ModelMap *rough = &material->roughness_map, *metal = &material->metallic_map;
    if (rough->is_used && (material->metallic == 0 || (metal->is_used && metal->image == rough->image))) return rough;
    return material->roughness == 0 ? metal : &unused;
}

static json_t *surface_of(Writer *writer, const ModelMaterial *material) {
    Float3 color = material->color;
    const double rgba[] = {unit_clamp(color.x), unit_clamp(color.y), unit_clamp(color.z),
                           unit_clamp(material->opacity)};
    json_t *surface = json_pack("{sosfsf}", "baseColorFactor", glb_numbers(writer->glb, rgba, 4), "metallicFactor",
                                unit_clamp(material->metallic), "roughnessFactor", unit_clamp(material->roughness));
    set_map(writer, surface, "baseColorTexture", &material->color_map);
    set_map(writer, surface, "metallicRoughnessTexture", metallic_roughness_map(material));
    return surface;
}

static void extend_with(Glb *glb, json_t *owner, const char *extension, const char *key, double number) {
    glb_extend(glb, owner, extension, json_pack("{sf}", key, number));
}

static void set_emission(Writer *writer, json_t *json, const ModelMaterial *material) {
    Float3 light = material->emission;
    if (!(brightest(light) > 0)) return;
    float strength = fmaxf(brightest(light), 1);
    const double rgb[] = {unit_clamp(light.x / strength), unit_clamp(light.y / strength),
                          unit_clamp(light.z / strength)};
    json_object_set_new(json, "emissiveFactor", glb_numbers(writer->glb, rgb, 3));
    set_map(writer, json, "emissiveTexture", &material->emission_map);
    if (strength > 1) extend_with(writer->glb, json, "KHR_materials_emissive_strength", "emissiveStrength", strength);
}

static void set_lobes(Glb *glb, json_t *json, const ModelMaterial *material) {
    if (material->transmission > 0)
        extend_with(glb, json, "KHR_materials_transmission", "transmissionFactor", unit_clamp(material->transmission));
    if (material->specular < 1)
        extend_with(glb, json, "KHR_materials_specular", "specularFactor", unit_clamp(material->specular));
    if (material->ior != USUAL_IOR) extend_with(glb, json, "KHR_materials_ior", "ior", fmaxf(material->ior, 1));
}

static json_t *material_of(Writer *writer, const ModelMaterial *material) {
    json_t *json = json_pack("{sosb}", "pbrMetallicRoughness", surface_of(writer, material), "doubleSided", true);
    if (material->cutoff > 0) {
        json_object_set_new(json, "alphaMode", json_string("MASK"));
        json_object_set_new(json, "alphaCutoff", json_real(material->cutoff));
    } else if (material->opacity < 1 || (material->uses_alpha && material->color_map.is_used)) {
        json_object_set_new(json, "alphaMode", json_string("BLEND"));
    }
    if (material->is_unlit) {
        glb_extend(writer->glb, json, "KHR_materials_unlit", json_object());
    } else {
        set_emission(writer, json, material);
        set_lobes(writer->glb, json, material);
    }
    return json;
}

void glb_add_materials(Glb *glb) {
    Writer writer = {.glb = glb};
    for (size_t i = 0; i < glb->model->materials.count; i++)
        glb_append(glb->root, "materials", material_of(&writer, &glb->model->materials.items[i]));
    map_free(&writer.images);
    map_free(&writer.textures);
}

bool glb_material_needs_uvs(const Glb *glb, int material) {
    if (material == MODEL_NONE) return false;
    const ModelMaterial *it = &glb->model->materials.items[material];
    return it->color_map.is_used || it->emission_map.is_used || metallic_roughness_map(it)->is_used;
}
