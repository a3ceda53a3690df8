#include "runtime/stage/model_node.h"

#include "lang/base/hash.h"
#include "runtime/scene/draft.h"
#include "runtime/stage/model_materials.h"
#include "runtime/stage/model_pose.h"
#include "runtime/stage/motion_value.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/files.h"

// A part's mesh as a value, so that it lives as long as any node that shows it.
typedef struct {
    Opaque opaque;
    Mesh *mesh;
} MeshValue;

static size_t mesh_bytes(const Mesh *mesh) {
    size_t by_point = sizeof(Float3) * (1 + !!mesh->normals + !!mesh->colors) + (mesh->uvs ? sizeof(Float2) : 0);
    return mesh->point_count * by_point + mesh->triangle_count * sizeof(Triangle);
}

static void mesh_value_destroy(Vm *vm, Opaque *opaque) {
    Mesh *mesh = ((MeshValue *)opaque)->mesh;
    vm->bytes -= mesh_bytes(mesh);
    mesh_destroy(mesh);
}

static uint64_t mesh_value_digest(const Opaque *opaque) {
    const Mesh *mesh = ((const MeshValue *)opaque)->mesh;
    uint64_t digest = hash_bytes(0, mesh->triangles, mesh->triangle_count * sizeof(Triangle));
    digest = hash_bytes(digest, mesh->points, mesh->point_count * sizeof(Float3));
    digest = hash_bytes(digest, mesh->normals, mesh->normals ? mesh->point_count * sizeof(Float3) : 0);
    digest = hash_bytes(digest, mesh->colors, mesh->colors ? mesh->point_count * sizeof(Float3) : 0);
    return hash_bytes(digest, mesh->uvs, mesh->uvs ? mesh->point_count * sizeof(Float2) : 0);
}

static const OpaqueClass mesh_class = {.name = "mesh", .destroy = mesh_value_destroy, .digest = mesh_value_digest};

Solid *model_part_solid(const Context *context, const Node *node) {
    const Mesh *mesh = ((MeshValue *)node_value(node, ModelPart_mesh).opaque)->mesh;
    uint64_t digest = hash_pointer(KIND_ModelPart, mesh);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;
    solid = solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh}, node);
    solid->borrows_mesh = true;
    return solid;
}

// A file that has been read.
typedef struct {
    Asset asset;
    ModelRig *rig;
    Text warnings;       // about its shapes and materials, until a Model has reported them
    MeshValue **meshes;  // by part
    Value bare, dressed; // its subtree without and with its materials; nil until it is needed
} ModelFile;

static void model_file_destroy(Vm *vm, Asset *asset) {
    ModelFile *file = (ModelFile *)asset;
    value_release(vm, file->bare);
    value_release(vm, file->dressed);
    for (size_t i = 0; i < file->rig->model.parts.count; i++)
        value_release(vm, value_of(&file->meshes[i]->opaque.object));
    free(file->meshes);
    text_free(&file->warnings);
    value_release(vm, value_of(&file->rig->opaque.object));
}

// Takes the reading's model and warnings.
static ModelFile *model_file_create(Vm *vm, ModelReading *reading) {
    ModelFile *file = mem_alloc(1, sizeof *file);
    *file = (ModelFile){.asset.destroy = model_file_destroy, .warnings = reading->warnings};
    reading->warnings = (Text){0};
    file->rig = model_rig_create(vm, &reading->model, hash_bytes(0, reading->path, strlen(reading->path)));
    file->meshes = mem_alloc(file->rig->model.parts.count, sizeof(MeshValue *));
    for (size_t i = 0; i < file->rig->model.parts.count; i++) {
        ModelPart *part = &file->rig->model.parts.items[i];
        file->meshes[i] = opaque_create(vm, TYPE_OPAQUE, &mesh_class, sizeof(MeshValue));
        file->meshes[i]->mesh = part->mesh;
        file->asset.bytes += mesh_bytes(part->mesh);
        part->mesh = NULL;
    }
    vm->bytes += file->asset.bytes;
    return file;
}

static void report_warnings(Vm *vm, ModelFile *file, const char *path, Span span) {
    for (const char *line = text_chars(&file->warnings); *line;) {
        size_t length = strcspn(line, "\n");
        diag_warning(vm->host.diags, span, "`%s`: %.*s", path, (int)length, line);
        line += length + (line[length] == '\n');
    }
    text_free(&file->warnings);
}

static ModelFile *model_file_read(Vm *vm, const char *path, Span span) {
    ModelReading reading = {.path = path, .most_triangles = vm->host.limits->most[LIMIT_TRIANGLES]};
    char *bytes = vm_file_read(vm, path, span, &reading.length);
    if (!bytes) return NULL;
    reading.bytes = bytes;
    reading.ledger = vm->host.ledger;
    ModelFile *file = NULL;
    if (model_read(&reading)) {
        vm->files_digest = hash_mix(vm->files_digest, reading.buffers_digest);
        file = model_file_create(vm, &reading);
    } else {
        vm_file_error(vm, path, span, text_chars(&reading.problem));
        if (reading.refused_triangles > 0) vm_hint_at_limit(vm, LIMIT_TRIANGLES, reading.refused_triangles);
    }
    model_reading_free(&reading);
    free(bytes);
    return file;
}

static ModelFile *model_file_load(Vm *vm, const char *path, Span span) {
    Assets *assets = &vm->host.studio->assets;
    uint64_t digest = hash_bytes(KIND_Model, path, strlen(path));
    ModelFile *file = assets_find(assets, digest);
    if (file) return file;
    file = model_file_read(vm, path, span);
    if (!file) return NULL;
    assets_add(assets, digest, &file->asset);
    return vm_check_limit(vm, LIMIT_MEMORY, (double)vm->bytes) ? file : NULL;
}

// A file on its way to being a subtree.
typedef struct {
    Vm *vm;
    const ModelFile *file;
    Span span;
    ModelMaterials *materials; // NULL to leave them out
    Map contents;              // the node that shows a run of parts
    ARRAY(Value) made;         // every node, until the root holds them
} Expansion;

// Borrowed, or NULL after an error.
static Node *finish(Expansion *expansion, Draft *draft) {
    Value node;
    if (!draft_finish(expansion->vm, draft, &node)) return NULL;
    array_push(&expansion->made, node);
    return node.node;
}

static Node *part_node(Expansion *expansion, size_t index) {
    MeshValue *mesh = expansion->file->meshes[index];
    int material = expansion->file->rig->model.parts.items[index].material;
    bool has_colors = mesh->mesh->colors != NULL;
    Draft draft = {.kind = KIND_ModelPart, .span = expansion->span};
    if (expansion->materials && material != MODEL_NONE) {
        Node *node = model_materials_get(expansion->materials, material, has_colors);
        if (!node) return NULL;
        draft_set(&draft, Group_material, value_retain(value_of(&node->object)));
    }
    draft_set(&draft, ModelPart_mesh, value_retain(value_of(&mesh->opaque.object)));
    if (has_colors) draft_set(&draft, ModelPart_has_colors, value_bool(true));
    return finish(expansion, &draft);
}

// False, with the draft freed, if the child could not be made.
static bool add_child(Expansion *expansion, Draft *draft, Node *child) {
    if (child)
        array_push(&draft->children, child);
    else
        draft_free(expansion->vm, draft);
    return child != NULL;
}

static Node *parts_group(Expansion *expansion, const ModelNode *source) {
    Draft draft = {.kind = KIND_Group, .span = expansion->span};
    for (size_t i = 0; i < source->part_count; i++)
        if (!add_child(expansion, &draft, part_node(expansion, source->first_part + i))) return NULL;
    return finish(expansion, &draft);
}

static Node *contents_of(Expansion *expansion, const ModelNode *source) {
    MapEntry *entry = map_insert(&expansion->contents, hash_mix(source->first_part, source->part_count));
    if (!entry->pointer)
        entry->pointer =
            source->part_count == 1 ? part_node(expansion, source->first_part) : parts_group(expansion, source);
    return entry->pointer;
}

static Value name_value(Vm *vm, const char *name) { return value_string(vm, name, strlen(name)); }

static bool is_identity(const Affine *transform) {
    return affine_gap(transform, &AFFINE_IDENTITY, &(Bounds){{-1, -1, -1}, {1, 1, 1}}) == 0;
}

static Value transform_value(Vm *vm, const Affine *transform) {
    const Vec3 columns[] = {transform->x, transform->y, transform->z, transform->origin};
    Scalar parts[MAX_WIDTH], *next = parts;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        *next++ = scalar(columns[i].x);
        *next++ = scalar(columns[i].y);
        *next++ = scalar(columns[i].z);
    }
    return value_from_scalars(vm, TYPE_TRANSFORM, parts);
}

static Node *placed_node(Expansion *expansion, const ModelNode *source, const Affine *place) {
    Draft draft = {.kind = KIND_Group, .span = expansion->span};
    if (source->name) draft_set(&draft, Group_name, name_value(expansion->vm, source->name));
    if (!is_identity(place)) draft_set(&draft, Group_transform, transform_value(expansion->vm, place));
    if (source->part_count && !add_child(expansion, &draft, contents_of(expansion, source))) return NULL;
    return finish(expansion, &draft);
}

// The file's nodes all become children of one Group, so a tree of any depth is walked without deep recursion.
static Node *root_node(Expansion *expansion, const char *path) {
    const Model *model = &expansion->file->rig->model;
    Affine *places = mem_alloc(model->nodes.count, sizeof *places);
    Draft draft = {.kind = KIND_Group, .span = expansion->span};
    bool ok = true;
    for (size_t i = 0; ok && i < model->nodes.count; i++) {
        const ModelNode *source = &model->nodes.items[i];
        places[i] = source->transform;
        if (source->parent != MODEL_NONE) places[i] = affine_mul(&places[source->parent], &source->transform);
        if (!source->name && !source->part_count) continue;
        ok = affine_is_finite(&places[i]) ||
             vm_file_error(expansion->vm, path, expansion->span, "its transforms overflow");
        ok = add_child(expansion, &draft, ok ? placed_node(expansion, source, &places[i]) : NULL);
    }
    free(places);
    return ok ? finish(expansion, &draft) : NULL;
}

// Borrowed, or NULL after an error.
static Node *subtree_of_file(Vm *vm, ModelFile *file, const char *path, Span span, bool with_materials) {
    report_warnings(vm, file, path, span);
    with_materials &= file->rig->model.materials.count > 0;
    Value *subtree = with_materials ? &file->dressed : &file->bare;
    if (subtree->type == TYPE_NODE) return subtree->node;
    ModelMaterials materials = {.vm = vm, .model = &file->rig->model, .path = path, .span = span};
    Expansion expansion = {.vm = vm, .file = file, .span = span, .materials = with_materials ? &materials : NULL};
    Node *root = root_node(&expansion, path);
    if (root) *subtree = value_retain(value_of(&root->object));
    while (expansion.made.count) value_release(vm, array_pop(&expansion.made));
    array_free(&expansion.made);
    map_free(&expansion.contents);
    model_materials_free(&materials);
    return root;
}

// The first child of a Model, as it was written.
static bool make_contents(Vm *vm, const Node *written, Value *out) {
    char *path = vm_file_path(vm, node_value(written, Model_file).string);
    Span span = node_span(written, Model_file);
    ModelFile *file = model_file_load(vm, path, span);
    Node *subtree = file ? subtree_of_file(vm, file, path, span, !node_has_common(written, Group_material)) : NULL;
    free(path);
    if (!subtree) return false;
    if (model_is_posed(written) || model_rig_deforms(file->rig))
        return posed_model_make(vm, file->rig, written, subtree, out);
    *out = value_retain(value_of(&subtree->object));
    return true;
}

bool model_node_make(Vm *vm, const NodeBody *body, Value *out) {
    // Made once as it was written, so that its mistakes are found before any file is read.
    Value written, contents;
    if (!scene_nodes.make(vm, &kinds[KIND_Model], body, &written)) return false;
    bool ok = make_contents(vm, written.node, &contents);
    value_release(vm, written);
    if (!ok) return false;
    Node **children = mem_alloc(body->child_count + 1, sizeof(Node *));
    children[0] = contents.node;
    for (size_t i = 0; i < body->child_count; i++) children[i + 1] = body->children[i];
    NodeBody whole = {body->span, body->fields, children, body->field_count, body->child_count + 1};
    ok = scene_nodes.make(vm, &kinds[KIND_Model], &whole, out);
    value_release(vm, contents);
    free(children);
    return ok;
}

Movement *model_load_motion(Vm *vm, const char *path, Span span, Value clip, Span clip_span) {
    ModelFile *file = model_file_load(vm, path, span);
    int index = file ? model_rig_find_clip(vm, file->rig, clip, clip.type == TYPE_NIL ? span : clip_span) : MODEL_NONE;
    return index == MODEL_NONE ? NULL : movement_retain(model_rig_clip(file->rig, index));
}

Skeleton *model_load_skeleton(Vm *vm, const char *path, Span span) {
    ModelFile *file = model_file_load(vm, path, span);
    return file ? skeleton_retain(file->rig->skeleton) : NULL;
}

bool model_has_field(const String *name) { return !strcmp(name->chars, "skeleton") || !strcmp(name->chars, "clips"); }

bool model_field(Vm *vm, const Node *node, const String *name, Value *out) {
    char *path = vm_file_path(vm, node_value(node, Model_file).string);
    const ModelFile *file = model_file_load(vm, path, node_span(node, Model_file));
    free(path);
    if (!file) return false;
    if (!strcmp(name->chars, "skeleton")) {
        *out = value_of_skeleton(vm, file->rig->skeleton);
        return true;
    }
    const Model *model = &file->rig->model;
    Value clips = list_create(vm, model->clips.count);
    for (size_t i = 0; i < model->clips.count; i++) {
        const char *clip = model->clips.items[i].name;
        if (list_push(vm, clips.list, clip ? name_value(vm, clip) : value_number((double)i))) continue;
        value_release(vm, clips);
        return false;
    }
    *out = clips;
    return true;
}
