#include "runtime/io/glb_meshes.h"

#include "lang/base/hash.h"
#include "runtime/io/glb_materials.h"
#include "runtime/io/model_support.h"

#include <errno.h>
#include <string.h>

enum { SET_WIDTH = 4 }; // of JOINTS_n and WEIGHTS_n

// The joints of one mesh: a run of the model's bones, and after them any nodes that hold what no bone does.
typedef struct {
    uint32_t first_bone;
    ARRAY(ModelBone) joints;
} Skin;

typedef struct {
    Glb *glb;
    int top;
    Map first_users; // of each mesh: the node, plus 1
    Map skins;       // by the digest of the joints: the index, plus 1
    Map shapes;      // by the digest of an array: its accessor, plus 1
} Writer;

// Meshes that differ only in material share their arrays.
static int add_shared(Writer *writer, GlbArray array) {
    const size_t form[] = {array.count, (size_t)array.width, array.component, array.target, array.has_range};
    size_t length = array.count * (size_t)array.width * (array.component == GLB_UINT16 ? 2 : 4);
    MapEntry *entry = map_insert(&writer->shapes, hash_bytes(hash_bytes(0, form, sizeof form), array.data, length));
    if (!entry->number) entry->number = (size_t)glb_add_accessor(writer->glb, array) + 1;
    return (int)entry->number - 1;
}

static void set_floats(Writer *writer, json_t *attributes, const char *name, const void *data, size_t count,
                       int width) {
    GlbArray array = {data, count, width, GLB_FLOAT, GLB_VERTICES, .has_range = strcmp(name, "POSITION") == 0};
    glb_set_index(attributes, name, add_shared(writer, array));
}

static Float3 unit_normal(Float3 normal) {
    Vec3 wide = to_vec3(normal);
    return vec3_is_finite(wide) && vec3_length(wide) > 0 ? to_float3(vec3_normalize(wide)) : (Float3){0, 1, 0};
}

static void set_uvs(Writer *writer, json_t *attributes, const Mesh *mesh) {
    Float2 *uvs = mem_alloc(mesh->point_count, sizeof *uvs);
    for (size_t i = 0; i < mesh->point_count; i++) {
        Vec3 facing = mesh->normals ? to_vec3(mesh->normals[i]) : (Vec3){0, 0, 1};
        Float2 uv = mesh->uvs ? mesh->uvs[i] : projected_uv(facing, mesh->points[i]);
        uvs[i] = (Float2){uv.x, 1 - uv.y};
    }
    set_floats(writer, attributes, "TEXCOORD_0", uvs, mesh->point_count, 2);
    free(uvs);
}

static json_t *attributes_of(Writer *writer, const ModelPart *part) {
    const Mesh *mesh = part->mesh;
    size_t count = mesh->point_count;
    json_t *attributes = json_object();
    set_floats(writer, attributes, "POSITION", mesh->points, count, 3);
    Float3 *vectors = mem_alloc(count, sizeof *vectors);
    if (mesh->normals) {
        for (size_t i = 0; i < count; i++) vectors[i] = unit_normal(mesh->normals[i]);
        set_floats(writer, attributes, "NORMAL", vectors, count, 3);
    }
    if (mesh->colors) {
        for (size_t i = 0; i < count; i++)
            vectors[i] =
                (Float3){unit_clamp(mesh->colors[i].x), unit_clamp(mesh->colors[i].y), unit_clamp(mesh->colors[i].z)};
        set_floats(writer, attributes, "COLOR_0", vectors, count, 3);
    }
    free(vectors);
    if (mesh->uvs || glb_material_needs_uvs(writer->glb, part->material)) set_uvs(writer, attributes, mesh);
    return attributes;
}

static int add_indices(Writer *writer, const Mesh *mesh) {
    GlbArray array = {mesh->triangles, 3 * mesh->triangle_count, 1, GLB_UINT32, GLB_INDICES, false};
    if (mesh->point_count >= UINT16_MAX) return add_shared(writer, array);
    uint16_t *narrow = mem_alloc(array.count, sizeof *narrow);
    for (size_t i = 0; i < array.count; i++) narrow[i] = (uint16_t)mesh->triangles[i / 3].corners[i % 3];
    array.data = narrow;
    array.component = GLB_UINT16;
    int accessor = add_shared(writer, array);
    free(narrow);
    return accessor;
}

static void add_targets(Writer *writer, json_t *primitive, const ModelPart *part, size_t morph_count) {
    size_t count = part->mesh->point_count;
    Float3 *offsets = mem_zeroed(morph_count * count, sizeof *offsets);
    Float3 *turns = mem_zeroed(morph_count * count, sizeof *turns);
    for (const ModelShift *shift = part->shifts; shift && shift < part->shifts + part->shift_count; shift++) {
        if (shift->morph >= morph_count) continue;
        size_t at = shift->morph * count + shift->point;
        offsets[at] = float3_add(offsets[at], shift->offset);
        turns[at] = float3_add(turns[at], shift->normal_offset);
    }
    for (size_t i = 0; i < morph_count; i++) {
        json_t *target = json_object();
        set_floats(writer, target, "POSITION", offsets + i * count, count, 3);
        if (part->mesh->normals) set_floats(writer, target, "NORMAL", turns + i * count, count, 3);
        glb_append(primitive, "targets", target);
    }
    free(offsets);
    free(turns);
}

static Skin skin_of(const Model *model, const ModelPart *parts, size_t count) {
    uint32_t first = UINT32_MAX, end = 0;
    for (const ModelPart *part = parts; part < parts + count; part++)
        for (size_t i = 0; part->influences && i < part->mesh->point_count * part->width; i++) {
            Influence influence = part->influences[i];
            if (influence.weight > 0 && influence.joint < first) first = influence.joint;
            if (influence.weight > 0 && influence.joint >= end) end = influence.joint + 1;
        }
    Skin skin = {.first_bone = first};
    for (uint32_t i = first; i < end; i++) array_push(&skin.joints, model->bones.items[i]);
    return skin;
}

// Writes a point's influences as glTF wants them: heaviest first, no joint twice, and a sum of 1. Gives their number.
static size_t tidy_influences(const Influence *given, size_t width, Influence *tidy) {
    size_t count = 0;
    double sum = 0;
    for (size_t i = 0; i < width; i++) {
        if (!(given[i].weight > 0)) continue;
        size_t at = 0;
        while (at < count && tidy[at].joint != given[i].joint) at++;
        Influence merged = {given[i].joint, given[i].weight + (at < count ? tidy[at].weight : 0)};
        count += at == count;
        for (; at > 0 && tidy[at - 1].weight < merged.weight; at--) tidy[at] = tidy[at - 1];
        tidy[at] = merged;
        sum += given[i].weight;
    }
    for (size_t i = 0; i < count; i++) tidy[i].weight = (float)(tidy[i].weight / sum);
    return count;
}

// Points that no bone carries follow the node `holder`.
static void set_influences(Writer *writer, json_t *attributes, const ModelPart *part, Skin *skin, int holder) {
    size_t count = part->mesh->point_count, width = part->influences ? part->width : 0;
    size_t sets = width / SET_WIDTH + 1, used_sets = 1, set_size = count * SET_WIDTH, spare = skin->joints.count;
    uint16_t *joints = mem_zeroed(sets * set_size, sizeof *joints);
    float *weights = mem_zeroed(sets * set_size, sizeof *weights);
    Influence *tidy = mem_alloc(width + 1, sizeof *tidy);
    for (size_t point = 0; point < count; point++) {
        size_t found = width ? tidy_influences(part->influences + point * width, width, tidy) : 0;
        if (!found) {
            if (skin->joints.count == spare) array_push(&skin->joints, (ModelBone){holder, AFFINE_IDENTITY});
            tidy[found++] = (Influence){skin->first_bone + (uint32_t)spare, 1};
        }
        for (size_t i = 0; i < found; i++) {
            size_t at = i / SET_WIDTH * set_size + point * SET_WIDTH + i % SET_WIDTH;
            joints[at] = (uint16_t)(tidy[i].joint - skin->first_bone);
            weights[at] = tidy[i].weight;
            if (i / SET_WIDTH == used_sets) used_sets++;
        }
    }
    for (size_t set = 0; set < used_sets; set++) {
        char name[32];
        snprintf(name, sizeof name, "JOINTS_%zu", set);
        GlbArray array = {joints + set * set_size, count, SET_WIDTH, GLB_UINT16, GLB_VERTICES, false};
        glb_set_index(attributes, name, add_shared(writer, array));
        snprintf(name, sizeof name, "WEIGHTS_%zu", set);
        set_floats(writer, attributes, name, weights + set * set_size, count, SET_WIDTH);
    }
    free(joints);
    free(weights);
    free(tidy);
}

static json_t *node_at(const Glb *glb, size_t index) {
    return json_array_get(json_object_get(glb->root, "nodes"), index);
}

// A skin may list a node only once, so a child stands in for it after that.
static json_t *joint_list(Glb *glb, const Skin *skin) {
    json_t *list = json_array();
    Map listed = {0};
    for (size_t i = 0; i < skin->joints.count; i++) {
        int node = skin->joints.items[i].node;
        if (map_insert(&listed, (uint64_t)node)->number++) {
            int child = glb_append(glb->root, "nodes", json_object());
            glb_append(node_at(glb, (size_t)node), "children", json_integer(child));
            node = child;
        }
        json_array_append_new(list, json_integer(node));
    }
    map_free(&listed);
    return list;
}

static int add_skin(Writer *writer, const Skin *skin) {
    Glb *glb = writer->glb;
    size_t count = skin->joints.count;
    if (count > UINT16_MAX) glb_fail(glb, EFBIG);
    float *matrices = mem_alloc(count, 16 * sizeof *matrices);
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        const Affine *m = &skin->joints.items[i].inverse_bind;
        const Vec3 columns[] = {m->x, m->y, m->z, m->origin};
        for (size_t j = 0; j < 4; j++) {
            Float3 column = to_float3(columns[j]);
            memcpy(matrices + 16 * i + 4 * j, (float[]){column.x, column.y, column.z, j == 3 ? 1.0f : 0.0f},
                   4 * sizeof(float));
        }
        digest = hash_mix(hash_bytes(digest, m, sizeof *m), (uint64_t)skin->joints.items[i].node);
    }
    MapEntry *entry = map_insert(&writer->skins, digest);
    if (!entry->number) {
        int binds = glb_add_accessor(glb, (GlbArray){matrices, count, 16, GLB_FLOAT, GLB_OTHER, false});
        json_t *json = json_pack("{sosi}", "joints", joint_list(glb, skin), "inverseBindMatrices", binds);
        entry->number = (size_t)glb_append(glb->root, "skins", json) + 1;
    }
    free(matrices);
    return (int)entry->number - 1;
}

static json_t *morph_names(const Model *model, const ModelNode *node) {
    json_t *names = json_array();
    for (size_t i = 0; i < node->morph_count; i++) {
        json_t *name = json_string(model->morphs.items[node->first_morph + i].name);
        json_array_append_new(names, name ? name : json_sprintf("%zu", i));
    }
    return names;
}

static size_t skinned_part_count(const Model *model, const ModelNode *node) {
    size_t count = 0;
    for (size_t i = 0; i < node->part_count; i++) count += model->parts.items[node->first_part + i].influences != NULL;
    return count;
}

static void add_mesh(Writer *writer, size_t index) {
    Glb *glb = writer->glb;
    const ModelNode *node = &glb->model->nodes.items[index];
    const ModelPart *parts = glb->model->parts.items + node->first_part;
    bool is_skinned = skinned_part_count(glb->model, node) > 0;
    Skin skin = skin_of(glb->model, parts, node->part_count);
    json_t *mesh = json_object();
    for (const ModelPart *part = parts; part < parts + node->part_count; part++) {
        if (!part->mesh->triangle_count) continue;
        json_t *attributes = attributes_of(writer, part);
        if (is_skinned) set_influences(writer, attributes, part, &skin, part->influences ? writer->top : (int)index);
        json_t *primitive = json_pack("{sosi}", "attributes", attributes, "indices", add_indices(writer, part->mesh));
        if (part->material != MODEL_NONE) glb_set_index(primitive, "material", part->material);
        if (node->morph_count) add_targets(writer, primitive, part, node->morph_count);
        glb_append(mesh, "primitives", primitive);
    }
    if (json_object_size(mesh)) {
        if (node->name) json_object_set_new(mesh, "name", json_string(node->name));
        if (node->morph_count)
            json_object_set_new(mesh, "extras", json_pack("{so}", "targetNames", morph_names(glb->model, node)));
        glb_set_index(node_at(glb, index), "mesh", glb_append(glb->root, "meshes", json_incref(mesh)));
        if (is_skinned) glb_set_index(node_at(glb, index), "skin", add_skin(writer, &skin));
    }
    json_decref(mesh);
    array_free(&skin.joints);
}

// The same for nodes that can share a mesh and a skin.
static uint64_t mesh_key(const Model *model, size_t index) {
    const ModelNode *node = &model->nodes.items[index];
    size_t skinned = skinned_part_count(model, node);
    const size_t key[] = {node->first_part, node->part_count, node->morph_count,
                          skinned && skinned < node->part_count ? index + 1 : 0};
    return hash_bytes(0, key, sizeof key);
}

static void set_mesh(Writer *writer, size_t index) {
    Glb *glb = writer->glb;
    const ModelNode *node = &glb->model->nodes.items[index];
    MapEntry *entry = map_insert(&writer->first_users, mesh_key(glb->model, index));
    json_t *json = node_at(glb, index);
    if (entry->number) {
        const json_t *first = node_at(glb, entry->number - 1);
        json_object_set(json, "mesh", json_object_get(first, "mesh"));
        json_object_set(json, "skin", json_object_get(first, "skin"));
    } else {
        entry->number = index + 1;
        add_mesh(writer, index);
    }
    for (size_t i = 0; i < node->morph_count && json_object_get(json, "mesh"); i++)
        glb_append(json, "weights", json_real(glb->model->morphs.items[node->first_morph + i].weight));
}

void glb_add_meshes(Glb *glb, int top) {
    Writer writer = {.glb = glb, .top = top};
    for (size_t i = 0; i < glb->model->nodes.count && !glb->error; i++)
        if (glb->model->nodes.items[i].part_count) set_mesh(&writer, i);
    map_free(&writer.first_users);
    map_free(&writer.skins);
    map_free(&writer.shapes);
}
