// Binary glTF 2.0: the nodes, cameras and animations.
#include "lang/base/hash.h"
#include "runtime/io/glb_materials.h"
#include "runtime/io/glb_meshes.h"
#include "runtime/io/model_writers.h"

#include <errno.h>
#include <string.h>

enum { MOST_SWEEPS = 30 };
#define SQUARE_ENOUGH 1e-7 // the cosine between two axes
// Our cameras see all that is before them, but glTF's have planes that clip.
#define NEAREST 0.01
#define FARTHEST 1e5

static json_t *node_at(const Glb *glb, int index) {
    return json_array_get(json_object_get(glb->root, "nodes"), (size_t)index);
}

static void set_vector(Glb *glb, json_t *node, const char *key, Vec3 v, double usual) {
    if (v.x != usual || v.y != usual || v.z != usual)
        json_object_set_new(node, key, glb_numbers(glb, (double[]){v.x, v.y, v.z}, 3));
}

static void set_trs(Glb *glb, json_t *node, const Trs *trs) {
    Quat q = quat_normalize(trs->rotate);
    set_vector(glb, node, "translation", trs->translate, 0);
    if (q.x != 0 || q.y != 0 || q.z != 0)
        json_object_set_new(node, "rotation", glb_numbers(glb, (double[]){q.x, q.y, q.z, q.w}, 4));
    set_vector(glb, node, "scale", trs->scale, 1);
}

// Turns pairs of axes until all are square to each other (one-sided Jacobi). The transform as it was is the turn
// that this gives, and then the transform as it is left.
static Quat square_axes(Vec3 axes[3]) {
    static const Vec3 units[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    Quat turn = QUAT_IDENTITY;
    double negligible = 1e-12 * (vec3_length(axes[0]) + vec3_length(axes[1]) + vec3_length(axes[2]));
    for (int step = 0, settled = 0; settled < 3 && step < 3 * MOST_SWEEPS; step++, settled++) {
        Vec3 *a = &axes[(step + 1) % 3], *b = &axes[(step + 2) % 3], was = *a;
        if (vec3_length(*a) < negligible) *a = (Vec3){0, 0, 0};
        if (vec3_length(*b) < negligible) *b = (Vec3){0, 0, 0};
        double dot = vec3_dot(*a, *b);
        if (fabs(dot) <= SQUARE_ENOUGH * vec3_length(*a) * vec3_length(*b)) continue;
        double angle = atan2(2 * dot, vec3_dot(*a, *a) - vec3_dot(*b, *b)) / 2;
        *a = vec3_step(vec3_scale(was, cos(angle)), *b, sin(angle));
        *b = vec3_step(vec3_scale(*b, cos(angle)), was, -sin(angle));
        turn = quat_mul(turn, quat_axis_angle(units[step % 3], angle));
        settled = 0;
    }
    return quat_conjugate(turn);
}

// For axes that are square to each other. Unlike trs_from_affine, it keeps the rotation of what is flattened.
static Trs trs_from_axes(const Vec3 axes[3], Vec3 origin) {
    Vec3 scale = {vec3_length(axes[0]), vec3_length(axes[1]), vec3_length(axes[2])};
    Affine whole = {axes[0], axes[1], axes[2], origin};
    Vec3 *full[] = {&whole.x, &whole.y, &whole.z};
    for (int i = 0; i < 3; i++)
        if (vec3_length(axes[i]) == 0) *full[i] = vec3_cross(axes[(i + 1) % 3], axes[(i + 2) % 3]);
    Trs trs = trs_from_affine(&whole);
    trs.scale = (Vec3){copysign(scale.x, trs.scale.x), scale.y, scale.z};
    return trs;
}

// glTF has no shear, so a sheared node gets a parent that takes a part of its transform. Gives the outer of the two.
static int place_node(Glb *glb, int index) {
    const ModelNode *node = &glb->model->nodes.items[index];
    if (node->has_trs) {
        set_trs(glb, node_at(glb, index), &node->trs);
        return index;
    }
    Vec3 axes[] = {node->transform.x, node->transform.y, node->transform.z};
    Trs inner = TRS_IDENTITY;
    inner.rotate = square_axes(axes);
    Trs outer = trs_from_axes(axes, node->transform.origin);
    if (vec3_length(quat_vector(inner.rotate)) > 0) {
        set_trs(glb, node_at(glb, index), &inner);
        index = glb_append(glb->root, "nodes", json_pack("{s[i]}", "children", index));
    }
    set_trs(glb, node_at(glb, index), &outer);
    return index;
}

// Gives the node above all others, which there is only if there are bones: a skin's joints need a common root.
static int add_nodes(Glb *glb) {
    const Model *model = glb->model;
    json_t *scene = json_object();
    glb_set_index(glb->root, "scene", glb_append(glb->root, "scenes", scene));
    for (size_t i = 0; i < model->nodes.count; i++) {
        json_t *node = json_object();
        if (model->nodes.items[i].name) json_object_set_new(node, "name", json_string(model->nodes.items[i].name));
        glb_append(glb->root, "nodes", node);
    }
    int top = model->bones.count ? glb_append(glb->root, "nodes", json_object()) : MODEL_NONE;
    if (top != MODEL_NONE) glb_append(scene, "nodes", json_integer(top));
    for (size_t i = 0; i < model->nodes.count; i++) {
        int parent = model->nodes.items[i].parent == MODEL_NONE ? top : model->nodes.items[i].parent;
        json_t *placed = json_integer(place_node(glb, (int)i));
        if (parent == MODEL_NONE)
            glb_append(scene, "nodes", placed);
        else
            glb_append(node_at(glb, parent), "children", placed);
    }
    return top;
}

static void add_cameras(Glb *glb) {
    for (size_t i = 0; i < glb->model->cameras.count; i++) {
        const ModelCamera *camera = &glb->model->cameras.items[i];
        const char *type = camera->is_orthographic ? "orthographic" : "perspective";
        json_t *lens = camera->is_orthographic
                           ? json_pack("{sfsfsfsf}", "xmag", camera->height * camera->aspect / 2, "ymag",
                                       camera->height / 2, "znear", NEAREST, "zfar", FARTHEST)
                           : json_pack("{sfsfsfsf}", "yfov", camera->fov, "aspectRatio", camera->aspect, "znear",
                                       NEAREST, "zfar", FARTHEST);
        if (!lens) glb_fail(glb, ERANGE);
        glb_set_index(node_at(glb, camera->node), "camera",
                      glb_append(glb->root, "cameras", json_pack("{ssso}", "type", type, type, lens)));
    }
}

// glTF's times start at 0 or later, and rise. Tracks with the same times share them through `known`.
static int add_times(Glb *glb, const Track *track, Map *known) {
    float *times = mem_alloc(track->count, sizeof *times);
    for (size_t i = 0; i < track->count; i++)
        times[i] = fmaxf((float)(track->times ? track->times[i] : (double)i / track->rate),
                         i ? nextafterf(times[i - 1], INFINITY) : 0);
    MapEntry *entry = map_insert(known, hash_bytes(0, times, track->count * sizeof *times));
    if (!entry->number)
        entry->number =
            (size_t)glb_add_accessor(glb, (GlbArray){times, track->count, 1, GLB_FLOAT, GLB_OTHER, true}) + 1;
    free(times);
    return (int)entry->number - 1;
}

static int add_values(Glb *glb, const ModelChannel *channel) {
    const Track *track = &channel->track;
    int width = channel->is_weights ? 1 : track->width;
    GlbArray array = {track->values, model_track_floats(track) / (size_t)width, width, GLB_FLOAT, GLB_OTHER, false};
    if (channel->is_weights || channel->part != TRACK_ROTATE) return glb_add_accessor(glb, array);
    float *turns = mem_alloc(array.count, 4 * sizeof *turns);
    for (size_t i = 0; i < array.count; i++) {
        const float *v = track->values + 4 * i;
        Quat q = {v[0], v[1], v[2], v[3]};
        if (track->curve != TRACK_CUBIC || i % 3 == 1) q = quat_normalize(q);
        memcpy(turns + 4 * i, (float[]){(float)q.x, (float)q.y, (float)q.z, (float)q.w}, 4 * sizeof *turns);
    }
    array.data = turns;
    int accessor = glb_add_accessor(glb, array);
    free(turns);
    return accessor;
}

static void add_channel(Glb *glb, json_t *animation, ModelChannel channel, Map *times) {
    static const char *const paths[] = {
        [TRACK_TRANSLATE] = "translation", [TRACK_ROTATE] = "rotation", [TRACK_SCALE] = "scale"};
    static const char *const curves[] = {
        [TRACK_LINEAR] = "LINEAR", [TRACK_STEP] = "STEP", [TRACK_CUBIC] = "CUBICSPLINE"};
    if (channel.is_weights && !json_object_get(node_at(glb, channel.node), "weights")) return;
    if (channel.track.curve == TRACK_CUBIC && channel.track.count == 1) { // a spline must have two keys
        channel.track.curve = TRACK_STEP;
        channel.track.values += channel.track.width;
    }
    int input = add_times(glb, &channel.track, times), output = add_values(glb, &channel);
    int sampler = glb_append(
        animation, "samplers",
        json_pack("{sisiss}", "input", input, "output", output, "interpolation", curves[channel.track.curve]));
    glb_append(animation, "channels",
               json_pack("{sis{siss}}", "sampler", sampler, "target", "node", channel.node, "path",
                         channel.is_weights ? "weights" : paths[channel.part]));
}

static void add_clips(Glb *glb) {
    Map times = {0};
    for (size_t i = 0; i < glb->model->clips.count; i++) {
        const ModelClip *clip = &glb->model->clips.items[i];
        json_t *animation = json_object();
        for (size_t j = 0; j < clip->channels.count; j++) add_channel(glb, animation, clip->channels.items[j], &times);
        if (json_object_size(animation)) {
            if (clip->name) json_object_set_new(animation, "name", json_string(clip->name));
            glb_append(glb->root, "animations", json_incref(animation));
        }
        json_decref(animation);
    }
    map_free(&times);
}

bool write_glb(const Model *model, FILE *stream) {
    Glb glb = {.model = model, .root = json_pack("{s{ssss}}", "asset", "version", "2.0", "generator", "anim")};
    int top = add_nodes(&glb);
    glb_add_materials(&glb);
    glb_add_meshes(&glb, top);
    add_cameras(&glb);
    add_clips(&glb);
    bool ok = glb_finish(&glb, stream);
    int error = errno;
    json_decref(glb.root);
    text_free(&glb.buffer);
    errno = error;
    return ok;
}
