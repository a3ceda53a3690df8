// glTF 2.0, as JSON or GLB: the default scene, with its skins, morph targets and animations.
#include "lang/base/hash.h"
#include "lang/base/map.h"
#include "runtime/io/gltf_accessors.h"
#include "runtime/io/gltf_buffers.h"
#include "runtime/io/gltf_clips.h"
#include "runtime/io/gltf_materials.h"
#include "runtime/io/gltf_meshes.h"
#include "runtime/io/gltf_nodes.h"

static bool check_version(Gltf *gltf) {
    const char *version = gltf_string(gltf_object(gltf_root(gltf), "asset"), "version");
    if (!version) return gltf_problem(gltf_root(gltf), "it is JSON, but not glTF: it has no `asset.version`");
    if (strtol(version, NULL, 10) == 2) return true;
    return gltf_problem(gltf_root(gltf), "it is glTF version %.8s, and only version 2 is read", version);
}

static bool is_supported(const char *extension) {
    static const char *const supported[] = {
        "KHR_materials_emissive_strength",
        "KHR_materials_ior",
        "KHR_materials_pbrSpecularGlossiness",
        "KHR_materials_specular",
        "KHR_materials_transmission",
        "KHR_materials_unlit",
        "KHR_mesh_quantization",
        "KHR_texture_transform",
        "KHR_lights_punctual", // a model brings no lights, so it makes no difference
    };
    for (size_t i = 0; i < COUNT_OF(supported); i++)
        if (strcmp(extension, supported[i]) == 0) return true;
    return false;
}

static bool check_extensions(Gltf *gltf) {
    GltfObject root = gltf_root(gltf);
    for (size_t i = 0; i < gltf_length(root, "extensionsRequired"); i++) {
        const char *name = json_string_value(json_array_get(json_object_get(root.json, "extensionsRequired"), i));
        if (!name) return gltf_problem(root, "`extensionsRequired` must hold strings");
        if (is_supported(name)) continue;
        return gltf_problem(root, "it needs the extension %.60s, which is not supported; export it without %s", name,
                            strstr(name, "compression") ? "compression" : "that");
    }
    return !gltf->failed;
}

typedef struct {
    Gltf *gltf;
    Model *model;
    GltfTree tree;
    size_t *uv_sets; // by material
    GltfSkin *skins; // by the file's index; empty until a mesh needs it
    Map first_users; // the model's first node with a mesh and a skin, plus 1
    double triangles;
} SceneReader;

static bool add_part(SceneReader *reader, GltfObject primitive, const GltfSkin *skin) {
    const double effort_per_primitive = 1000;
    size_t count = gltf_triangle_count(primitive);
    int material = gltf_index(primitive, "material", "materials");
    if (!gltf_spend(reader->gltf, effort_per_primitive) || !count) return !reader->gltf->failed;
    reader->triangles += (double)count;
    if (!model_check_triangles(reader->gltf->reading, reader->triangles)) return false;
    array_push(&reader->model->parts, (ModelPart){.material = material});
    return gltf_read_primitive(primitive, material == MODEL_NONE ? 0 : reader->uv_sets[material], skin,
                               &array_last(&reader->model->parts));
}

static bool add_parts(SceneReader *reader, GltfObject mesh, GltfObject skin) {
    GltfSkin *bones = skin.json ? &reader->skins[skin.index] : NULL;
    if (bones && !bones->count) {
        bones->first = reader->model->bones.count;
        if (!gltf_read_skin(skin, &reader->tree)) return false;
        bones->count = reader->model->bones.count - bones->first;
    }
    bool ok = gltf_require(mesh, "primitives");
    for (size_t i = 0; ok && i < gltf_length(mesh, "primitives"); i++)
        ok = add_part(reader, gltf_object_at(mesh, "primitives", i), bones);
    return ok;
}

// Exporters name the targets in `extras`, which may hold anything. One with no name there is called by its number.
static char *morph_name(GltfObject mesh, size_t index) {
    const json_t *names = json_object_get(json_object_get(mesh.json, "extras"), "targetNames");
    const char *name = json_string_value(json_array_get(names, index));
    return name && *name ? mem_string(name) : model_numbered_name(index);
}

// Gives the model's last node its morphs.
static bool attach_morphs(SceneReader *reader, GltfObject node, GltfObject mesh) {
    size_t count = 0, primitives = gltf_length(mesh, "primitives");
    for (size_t i = 0; i < primitives; i++) {
        size_t targets = gltf_length(gltf_object_at(mesh, "primitives", i), "targets");
        if (targets > count) count = targets;
    }
    const double effort_per_morph = 100;
    if (!gltf_spend(reader->gltf, (double)primitives + effort_per_morph * (double)count)) return false;
    GltfObject weighted = gltf_has(node, "weights") ? node : mesh;
    size_t given = gltf_length(weighted, "weights");
    if (!gltf_spend(reader->gltf, (double)(given * sizeof(double)))) return false;
    double *weights = mem_zeroed(given + count, sizeof *weights);
    gltf_numbers(weighted, "weights", weights, given);
    Model *model = reader->model;
    array_last(&model->nodes).first_morph = model->morphs.count;
    array_last(&model->nodes).morph_count = count;
    for (size_t i = 0; i < count; i++) array_push(&model->morphs, (ModelMorph){morph_name(mesh, i), weights[i]});
    free(weights);
    return !reader->gltf->failed;
}

// Gives the model's last node its parts, which it shares with any that has the same mesh and skin.
static bool attach_mesh(SceneReader *reader, GltfObject mesh, GltfObject skin) {
    Model *model = reader->model;
    ModelNode *user = &array_last(&model->nodes);
    MapEntry *first =
        map_insert(&reader->first_users, hash_mix(hash_mix(0, (uint64_t)skin.index), (uint64_t)mesh.index));
    if (first->number) {
        user->first_part = model->nodes.items[first->number - 1].first_part;
        user->part_count = model->nodes.items[first->number - 1].part_count;
        return true;
    }
    first->number = model->nodes.count;
    user->first_part = model->parts.count;
    bool ok = add_parts(reader, mesh, skin);
    user->part_count = model->parts.count - user->first_part;
    return ok;
}

// A node outside the scene may carry a joint, so it is kept, without its mesh.
static bool add_node(SceneReader *reader, int index) {
    Gltf *gltf = reader->gltf;
    const GltfNode *place = &reader->tree.nodes[index];
    GltfObject node = gltf_item(gltf, "nodes", index);
    const char *name = place->is_shown || place->is_joint ? gltf_string(node, "name") : NULL;
    ModelNode added = {.name = name && *name ? mem_string(name) : NULL,
                       .parent = place->parent == MODEL_NONE ? MODEL_NONE : reader->tree.nodes[place->parent].position};
    gltf_read_transform(node, &added);
    array_push(&reader->model->nodes, added);
    if (!place->is_shown) return !gltf->failed;
    if (gltf_extension(node, "EXT_mesh_gpu_instancing").json)
        model_warning(gltf->reading, "the copies made by EXT_mesh_gpu_instancing are left out");
    GltfObject mesh = gltf_item(gltf, "meshes", gltf_index(node, "mesh", "meshes"));
    GltfObject skin = gltf_item(gltf, "skins", gltf_index(node, "skin", "skins"));
    if (!mesh.json || gltf->failed) return !gltf->failed;
    return attach_mesh(reader, mesh, skin) && attach_morphs(reader, node, mesh);
}

static bool read_scene(Gltf *gltf) {
    SceneReader reader = {.gltf = gltf, .model = &gltf->reading->model};
    reader.uv_sets = mem_zeroed((size_t)gltf_count(gltf, "materials"), sizeof *reader.uv_sets);
    reader.skins = mem_zeroed((size_t)gltf_count(gltf, "skins"), sizeof *reader.skins);
    bool ok = gltf_read_materials(gltf, reader.uv_sets) && gltf_tree_read(gltf, &reader.tree);
    for (int i = 0; ok && i < reader.tree.count; i++) ok = add_node(&reader, reader.tree.order[i]);
    ok = ok && gltf_read_clips(gltf, &reader.tree);
    if (ok && !reader.triangles) model_warning(gltf->reading, "its scene has no triangles");
    gltf_tree_free(&reader.tree);
    map_free(&reader.first_users);
    free(reader.skins);
    free(reader.uv_sets);
    return ok && !gltf->failed;
}

bool read_gltf(ModelReading *reading) {
    Gltf gltf = {.reading = reading};
    bool ok = gltf_open(&gltf) && check_version(&gltf) && check_extensions(&gltf) && gltf_load_views(&gltf) &&
              gltf_load_accessors(&gltf) && read_scene(&gltf);
    gltf_close(&gltf);
    return ok;
}
