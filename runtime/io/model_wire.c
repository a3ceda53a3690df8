#include "runtime/io/model_wire.h"

#include <string.h>

// Each function below both packs and unpacks, so that the two cannot disagree.
typedef struct {
    Text *packed; // NULL when unpacking
    const char *next;
    size_t left;
    bool is_broken; // from then on, everything unpacks as zero
} Wire;

static bool has_room(Wire *wire, size_t count, size_t size) {
    wire->is_broken |= !wire->packed && count > wire->left / size;
    return !wire->is_broken;
}

static void pass_bytes(Wire *wire, void *bytes, size_t size) {
    if (wire->packed) {
        text_add_bytes(wire->packed, bytes, size);
    } else if (has_room(wire, size, 1)) {
        memcpy(bytes, wire->next, size);
        wire->next += size;
        wire->left -= size;
    } else {
        memset(bytes, 0, size);
    }
}

#define PASS(wire, field) pass_bytes(wire, &(field), sizeof(field))

static int pass_choice(Wire *wire, int choice, int highest) {
    PASS(wire, choice);
    wire->is_broken |= choice < 0 || choice > highest;
    return wire->is_broken ? 0 : choice;
}

static bool pass_flag(Wire *wire, bool flag) { return pass_choice(wire, flag, true); }

// Of things that take a byte or more each.
static size_t pass_count(Wire *wire, size_t count) {
    PASS(wire, count);
    return has_room(wire, count, 1) ? count : 0;
}

// It may be NULL. An unpacked one has a zeroed item to spare, for a string's NUL or the end of Mesh.points.
static void *pass_array(Wire *wire, void *items, size_t count, size_t size) {
    if (!pass_flag(wire, items != NULL) || !has_room(wire, count, size)) return items;
    if (!items) items = mem_zeroed(count + 1, size);
    pass_bytes(wire, items, count * size);
    return items;
}

static char *pass_string(Wire *wire, char *string) {
    return pass_array(wire, string, pass_count(wire, string ? strlen(string) : 0), 1);
}

static void pass_text(Wire *wire, Text *text) {
    char *chars = pass_string(wire, text->chars);
    if (wire->packed || !chars) return;
    text_add(text, chars);
    free(chars);
}

static void pass_node(Wire *wire, ModelNode *node) {
    node->name = pass_string(wire, node->name);
    PASS(wire, node->parent);
    PASS(wire, node->transform);
    PASS(wire, node->first_part);
    PASS(wire, node->part_count);
    PASS(wire, node->first_morph);
    PASS(wire, node->morph_count);
    node->has_trs = pass_flag(wire, node->has_trs);
    PASS(wire, node->trs);
}

static void pass_part(Wire *wire, ModelPart *part) {
    PASS(wire, part->material);
    if (!part->mesh) part->mesh = mem_zeroed(1, sizeof(Mesh));
    Mesh *mesh = part->mesh;
    size_t points = mesh->point_count = pass_count(wire, mesh->point_count);
    size_t triangles = mesh->triangle_count = pass_count(wire, mesh->triangle_count);
    mesh->points = pass_array(wire, mesh->points, points, sizeof(Float3));
    mesh->normals = pass_array(wire, mesh->normals, points, sizeof(Float3));
    mesh->uvs = pass_array(wire, mesh->uvs, points, sizeof(Float2));
    mesh->colors = pass_array(wire, mesh->colors, points, sizeof(Float3));
    mesh->triangles = pass_array(wire, mesh->triangles, triangles, sizeof(Triangle));
    mesh->inner_edges = pass_array(wire, mesh->inner_edges, triangles, 1);
    part->width = pass_count(wire, part->width);
    if (part->width) part->influences = pass_array(wire, part->influences, points, part->width * sizeof(Influence));
    part->shift_count = pass_count(wire, part->shift_count);
    part->shifts = pass_array(wire, part->shifts, part->shift_count, sizeof(ModelShift));
    wire->is_broken |= !mesh->points || !mesh->triangles || (part->shift_count && !part->shifts);
}

static void pass_map(Wire *wire, ModelMap *map) {
    map->is_used = pass_flag(wire, map->is_used);
    map->is_nearest = pass_flag(wire, map->is_nearest);
    map->wrap_u = pass_choice(wire, (int)map->wrap_u, MODEL_MIRROR);
    map->wrap_v = pass_choice(wire, (int)map->wrap_v, MODEL_MIRROR);
    PASS(wire, map->image);
    PASS(wire, map->uv_rows);
}

static void pass_material(Wire *wire, ModelMaterial *m) {
    PASS(wire, m->color);
    PASS(wire, m->emission);
    float *factors[] = {&m->opacity,      &m->roughness, &m->metallic, &m->specular,
                        &m->transmission, &m->ior,       &m->cutoff,   &m->bump_height};
    for (size_t i = 0; i < COUNT_OF(factors); i++) PASS(wire, *factors[i]);
    m->is_unlit = pass_flag(wire, m->is_unlit);
    m->uses_alpha = pass_flag(wire, m->uses_alpha);
    ModelMap *maps[] = {&m->color_map,     &m->emission_map, &m->opacity_map,
                        &m->roughness_map, &m->metallic_map, &m->bump_map};
    for (size_t i = 0; i < COUNT_OF(maps); i++) pass_map(wire, maps[i]);
}

static void pass_image(Wire *wire, ModelImage *image) {
    image->path = pass_string(wire, image->path);
    image->length = pass_count(wire, image->length);
    image->bytes = pass_array(wire, image->bytes, image->length, 1);
    wire->is_broken |= !image->path && !image->bytes;
}

// Unpacking grows the list an item at a time, so that a wrong count cannot claim much memory.
#define PASS_LIST(wire, list, Type, pass_item)                                                                         \
    for (size_t i = 0, count = pass_count(wire, (list)->count); i < count && !(wire)->is_broken; i++) {                \
        if (!(wire)->packed) array_push(list, (Type){0});                                                              \
        pass_item(wire, &(list)->items[i]);                                                                            \
    }

static void pass_bone(Wire *wire, ModelBone *bone) {
    PASS(wire, bone->node);
    PASS(wire, bone->inverse_bind);
}

static void pass_morph(Wire *wire, ModelMorph *morph) {
    morph->name = pass_string(wire, morph->name);
    PASS(wire, morph->weight);
    wire->is_broken |= !morph->name;
}

static void pass_channel(Wire *wire, ModelChannel *channel) {
    enum { MOST_WIDTH = 1 << 20 };
    Track *track = &channel->track;
    PASS(wire, channel->node);
    channel->is_weights = pass_flag(wire, channel->is_weights);
    channel->part = pass_choice(wire, (int)channel->part, TRACK_SCALE);
    track->curve = pass_choice(wire, (int)track->curve, TRACK_CUBIC);
    track->width = pass_choice(wire, track->width, MOST_WIDTH);
    track->count = pass_count(wire, track->count);
    track->times = pass_array(wire, track->times, track->count, sizeof(double));
    track->values = pass_array(wire, track->values, model_track_floats(track), sizeof(float));
    wire->is_broken |= !track->times || !track->values;
}

static void pass_clip(Wire *wire, ModelClip *clip) {
    clip->name = pass_string(wire, clip->name);
    PASS_LIST(wire, &clip->channels, ModelChannel, pass_channel)
}

static void pass_reading(Wire *wire, ModelReading *reading) {
    pass_text(wire, &reading->problem);
    pass_text(wire, &reading->warnings);
    PASS_LIST(wire, &reading->model.nodes, ModelNode, pass_node)
    PASS_LIST(wire, &reading->model.parts, ModelPart, pass_part)
    PASS_LIST(wire, &reading->model.materials, ModelMaterial, pass_material)
    PASS_LIST(wire, &reading->model.images, ModelImage, pass_image)
    PASS_LIST(wire, &reading->model.bones, ModelBone, pass_bone)
    PASS_LIST(wire, &reading->model.morphs, ModelMorph, pass_morph)
    PASS_LIST(wire, &reading->model.clips, ModelClip, pass_clip)
}

void model_pack(ModelReading *reading, Text *bytes) { pass_reading(&(Wire){.packed = bytes}, reading); }

bool model_unpack(ModelReading *reading, const char *bytes, size_t length) {
    Wire wire = {.next = bytes, .left = length};
    pass_reading(&wire, reading);
    return !wire.is_broken && !wire.left;
}
