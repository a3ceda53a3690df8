// glTF 2.0, as JSON or GLB: the default scene, in the pose that it has when no animation plays.
#include "lang/base/hash.h"
#include "lang/base/map.h"
#include "runtime/io/gltf_accessors.h"
#include "runtime/io/gltf_buffers.h"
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
    size_t *uv_sets;  // by material
    int *model_nodes; // by the file's index, for those that are shown
    Map first_users;  // the model's first node with a mesh in a pose, plus 1
    double triangles;
} SceneReader;

static bool add_part(SceneReader *reader, GltfObject primitive, const GltfPose *pose) {
    const double effort_per_primitive = 1000;
    size_t count = gltf_triangle_count(primitive);
    int material = gltf_index(primitive, "material", "materials");
    if (!gltf_spend(reader->gltf, effort_per_primitive) || !count) return !reader->gltf->failed;
    reader->triangles += (double)count;
    if (!model_check_triangles(reader->gltf->reading, reader->triangles)) return false;
    Mesh *mesh = gltf_read_primitive(primitive, material == MODEL_NONE ? 0 : reader->uv_sets[material], pose);
    if (mesh) array_push(&reader->model->parts, (ModelPart){mesh, material});
    return mesh != NULL;
}

static bool add_parts(SceneReader *reader, GltfObject node, GltfObject mesh, GltfObject skin) {
    GltfObject weighted = gltf_has(node, "weights") ? node : mesh;
    GltfPose pose = {.weight_count = gltf_length(weighted, "weights")};
    double *weights = mem_zeroed(pose.weight_count, sizeof *weights);
    gltf_numbers(weighted, "weights", weights, pose.weight_count);
    Affine *joints = skin.json ? gltf_skin_joints(skin, &reader->tree, &pose.joint_count) : NULL;
    pose.weights = weights;
    pose.joints = joints;
    bool ok =
        gltf_require(mesh, "primitives") && gltf_spend(reader->gltf, (double)(pose.weight_count * sizeof *weights));
    for (size_t i = 0; ok && i < gltf_length(mesh, "primitives"); i++)
        ok = add_part(reader, gltf_object_at(mesh, "primitives", i), &pose);
    free(joints);
    free(weights);
    return ok;
}

// Gives the model's last node its parts, which it shares with any that has the same mesh in the same pose.
static bool attach_mesh(SceneReader *reader, GltfObject node, GltfObject mesh, GltfObject skin) {
    Model *model = reader->model;
    ModelNode *user = &array_last(&model->nodes);
    uint64_t pose = hash_mix((uint64_t)skin.index, gltf_has(node, "weights") ? (uint64_t)node.index + 1 : 0);
    MapEntry *first = map_insert(&reader->first_users, hash_mix(pose, (uint64_t)mesh.index));
    if (first->number) {
        user->first_part = model->nodes.items[first->number - 1].first_part;
        user->part_count = model->nodes.items[first->number - 1].part_count;
        return true;
    }
    first->number = model->nodes.count;
    user->first_part = model->parts.count;
    bool ok = add_parts(reader, node, mesh, skin);
    user->part_count = model->parts.count - user->first_part;
    return ok;
}

static void add_model_node(Model *model, const char *name, int parent, Affine transform) {
    array_push(&model->nodes,
               (ModelNode){.name = name && *name ? mem_string(name) : NULL, .parent = parent, .transform = transform});
}

static bool add_node(SceneReader *reader, int index) {
    Gltf *gltf = reader->gltf;
    const GltfNode *place = &reader->tree.nodes[index];
    if (!place->is_shown) return true;
    GltfObject node = gltf_item(gltf, "nodes", index);
    const char *name = gltf_string(node, "name");
    reader->model_nodes[index] = (int)reader->model->nodes.count;
    if (place->parent != MODEL_NONE && reader->tree.nodes[place->parent].is_shown)
        add_model_node(reader->model, name, reader->model_nodes[place->parent], place->local);
    else
        add_model_node(reader->model, name, MODEL_NONE, place->world);
    if (gltf_extension(node, "EXT_mesh_gpu_instancing").json)
        model_warning(gltf->reading, "the copies made by EXT_mesh_gpu_instancing are left out");
    GltfObject mesh = gltf_item(gltf, "meshes", gltf_index(node, "mesh", "meshes"));
    GltfObject skin = gltf_item(gltf, "skins", gltf_index(node, "skin", "skins"));
    if (!mesh.json || gltf->failed) return !gltf->failed;
    // A skinned mesh is placed by its joints alone, and not by the node that has it.
    if (skin.json) add_model_node(reader->model, name, MODEL_NONE, AFFINE_IDENTITY);
    return attach_mesh(reader, node, mesh, skin);
}

static bool read_scene(Gltf *gltf) {
    SceneReader reader = {.gltf = gltf, .model = &gltf->reading->model};
    reader.uv_sets = mem_zeroed((size_t)gltf_count(gltf, "materials"), sizeof *reader.uv_sets);
    reader.model_nodes = mem_zeroed((size_t)gltf_count(gltf, "nodes"), sizeof *reader.model_nodes);
    bool ok = gltf_read_materials(gltf, reader.uv_sets) && gltf_tree_read(gltf, &reader.tree);
    for (int i = 0; ok && i < reader.tree.count; i++) ok = add_node(&reader, reader.tree.order[i]);
    if (ok && !reader.triangles) model_warning(gltf->reading, "its scene has no triangles");
    gltf_tree_free(&reader.tree);
    map_free(&reader.first_users);
    free(reader.model_nodes);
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
