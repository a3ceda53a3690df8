// Turns a take's slots into nodes, parts and tracks.
#include "runtime/stage/export_take.h"

static const double TOLERANCE = 1e-6; // a few steps of a float, relative to a value's size

typedef struct {
    const Take *take;
    Model *model;
    int frames;
    int *nodes;       // by slot
    Map parts, bones; // the part for a digest, and the bone at a node
    ModelClip clip;
    // By frame:
    bool *shown, *parent_shown;
    Trs *outer, *inner;
} Assembly;

// Writes whether a slot is shown in each frame. One that is fixed always is.
static void expand_presence(const Slot *slot, int frames, bool *shown) {
    size_t next = 0;
    for (int frame = 0; frame < frames; frame++) {
        while (next < slot->keys.count && slot->keys.items[next].frame <= frame) next++;
        shown[frame] = slot->is_fixed || (next && slot->keys.items[next - 1].is_shown);
    }
}

// Leaves `shown` false only where the slot has to hide itself, and says whether it ever does.
static bool find_hiding(Assembly *assembly, const Slot *slot) {
    expand_presence(slot, assembly->frames, assembly->shown);
    if (slot->parent == MODEL_NONE) return false;
    expand_presence(&assembly->take->slots.items[slot->parent], assembly->frames, assembly->parent_shown);
    bool hides = false;
    for (int frame = 0; frame < assembly->frames; frame++) {
        assembly->shown[frame] |= !assembly->parent_shown[frame];
        hides |= !assembly->shown[frame];
    }
    return hides;
}

// Turns pairs of columns until they are at right angles (one-sided Jacobi), and turns `basis` with them.
static void square_up(Vec3 columns[3], Vec3 basis[3]) {
    enum { MOST_TURNS = 60 };
    for (int turn = 0, settled = 0; turn < MOST_TURNS && settled < 3; turn++) {
        int i = turn % 3, j = (turn + 1) % 3;
        double a = vec3_dot(columns[i], columns[i]), b = vec3_dot(columns[j], columns[j]);
        double dot = vec3_dot(columns[i], columns[j]);
        settled++;
        if (fabs(dot) <= TOLERANCE * sqrt(a * b)) continue;
        settled = 0;
        double angle = a == b ? M_PI / 4 : atan(2 * dot / (a - b)) / 2;
        Vec3 *sets[] = {columns, basis};
        for (int k = 0; k < 2; k++) {
            Vec3 first = sets[k][i], second = sets[k][j];
            sets[k][i] = vec3_step(vec3_scale(first, cos(angle)), second, sin(angle));
            sets[k][j] = vec3_step(vec3_scale(second, cos(angle)), first, -sin(angle));
        }
    }
}

// Columns at right angles as a rotation and a scale. Where they leave a choice, the rotation is the nearest to `near`.
static Trs split_columns(const Vec3 columns[3], Vec3 origin, Quat near) {
    const Vec3 units[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    double longest = fmax(vec3_length(columns[0]), fmax(vec3_length(columns[1]), vec3_length(columns[2])));
    Vec3 axes[3];
    int count = 0, present = 0, missing = 0, flipped = 0;
    double agreement[3];
    for (int i = 0; i < 3; i++) {
        bool is_there = vec3_length(columns[i]) > 1e-12 * longest;
        axes[i] = vec3_normalize(columns[i]);
        count += is_there;
        *(is_there ? &present : &missing) = i;
        agreement[i] = vec3_dot(axes[i], quat_rotate(near, units[i]));
        if (agreement[i] < agreement[flipped]) flipped = i;
    }
    Quat rotate = near;
    if (count == 1) rotate = quat_mul(quat_from_to(quat_rotate(near, units[present]), axes[present]), near);
    if (count == 2) axes[missing] = vec3_cross(axes[(missing + 1) % 3], axes[(missing + 2) % 3]);
    if (count >= 2) {
        if (vec3_dot(axes[0], vec3_cross(axes[1], axes[2])) < 0) axes[flipped] = vec3_scale(axes[flipped], -1);
        rotate = quat_align(quat_from_basis(axes[0], axes[1], axes[2]), near);
    }
    double scale[3];
    for (int i = 0; i < 3; i++) scale[i] = vec3_dot(columns[i], quat_rotate(rotate, units[i]));
    return (Trs){origin, rotate, {scale[0], scale[1], scale[2]}};
}

// A node cannot shear, but a rotation inside a scale can: the transform is `outer` after `inner`. Both come in as they
// were a frame before, and change as little as they can.
static void decompose(const Affine *transform, Trs *outer, Trs *inner) {
    Affine back = trs_to_affine(&(Trs){.rotate = quat_conjugate(inner->rotate), .scale = {1, 1, 1}});
    Affine turned = affine_mul(transform, &back);
    Vec3 columns[3] = {turned.x, turned.y, turned.z}, basis[3] = {back.x, back.y, back.z};
    square_up(columns, basis);
    inner->rotate = quat_align(quat_conjugate(quat_from_basis(basis[0], basis[1], basis[2])), inner->rotate);
    *outer = split_columns(columns, transform->origin, outer->rotate);
}

static bool are_alike(const float *a, const float *b, int width) {
    double size = 0, gap = 0;
    for (int i = 0; i < width; i++) {
        size = fmax(size, fabsf(a[i]));
        gap = fmax(gap, fabsf(a[i] - b[i]));
    }
    return gap <= TOLERANCE * size + 1e-12;
}

// The float at or before the frame's time, so that a step has been taken when the frame comes.
static double key_time(const Assembly *assembly, int frame) {
    double time = frame / assembly->take->range.film->fps;
    return (float)time > time ? nextafterf((float)time, 0) : (float)time;
}

// Takes `values`, which has one for each frame. Leaves out the keys inside a hold, and a track that is all one hold.
static void add_channel(Assembly *assembly, ModelChannel channel, TrackCurve curve, int width, float *values) {
    Track track = {curve, width, .times = mem_alloc((size_t)assembly->frames, sizeof(double)), .values = values};
    size_t stride = (size_t)width;
    bool varies = false;
    for (int frame = 0; frame < assembly->frames; frame++) {
        const float *value = values + (size_t)frame * stride, *kept = values + (frame ? track.count - 1 : 0) * stride;
        bool is_same = are_alike(kept, value, width);
        varies |= !is_same;
        if (frame && frame + 1 < assembly->frames && is_same && are_alike(kept, value + width, width)) continue;
        memmove(values + track.count * stride, value, stride * sizeof *value);
        track.times[track.count++] = key_time(assembly, frame);
    }
    channel.track = track;
    if (varies)
        array_push(&assembly->clip.channels, channel);
    else
        track_free(&track);
}

static void add_tracks(Assembly *assembly, int node, const Trs *poses) {
    size_t frames = (size_t)assembly->frames;
    Float3 *translations = mem_alloc(frames, sizeof(Float3)), *scales = mem_alloc(frames, sizeof(Float3));
    float *rotations = mem_alloc(frames * 4, sizeof(float));
    const Float3 *size = NULL;
    bool only_blinks = true;
    for (size_t i = 0; i < frames; i++) {
        Quat q = poses[i].rotate;
        memcpy(rotations + 4 * i, (float[]){(float)q.w, (float)q.x, (float)q.y, (float)q.z}, 4 * sizeof(float));
        translations[i] = to_float3(poses[i].translate);
        scales[i] = to_float3(poses[i].scale);
        if (vec3_length(poses[i].scale) == 0) continue;
        if (!size) size = &scales[i];
        only_blinks &= are_alike((const float *)size, (const float *)&scales[i], 3);
    }
    add_channel(assembly, (ModelChannel){node, .part = TRACK_TRANSLATE}, TRACK_LINEAR, 3, (float *)translations);
    add_channel(assembly, (ModelChannel){node, .part = TRACK_ROTATE}, TRACK_LINEAR, 4, rotations);
    add_channel(assembly, (ModelChannel){node, .part = TRACK_SCALE}, only_blinks ? TRACK_STEP : TRACK_LINEAR, 3,
                (float *)scales);
}

// `poses` has one for each frame if it moves.
static int add_node(Assembly *assembly, int parent, const char *name, const Trs *poses, bool moves) {
    int node = (int)assembly->model->nodes.count;
    array_push(&assembly->model->nodes, (ModelNode){name ? mem_string(name) : NULL, parent, trs_to_affine(poses),
                                                    .has_trs = true, .trs = poses[0]});
    if (moves) add_tracks(assembly, node, poses);
    return node;
}

static int place_slot(Assembly *assembly, const Slot *slot) {
    bool is_plain = slot->keys.count == 1 && (slot->is_fixed || !slot->keys.items[0].frame);
    bool hides = !is_plain && find_hiding(assembly, slot), moves = hides || slot->keys.count > 1, shears = false;
    Trs outer = TRS_IDENTITY, inner = TRS_IDENTITY;
    size_t next = 0;
    for (int frame = 0; frame < (moves ? assembly->frames : 1); frame++) {
        while (next < slot->keys.count && (!next || slot->keys.items[next].frame <= frame))
            decompose(&slot->keys.items[next++].transform, &outer, &inner);
        assembly->outer[frame] = outer;
        assembly->inner[frame] = inner;
        if (hides && !assembly->shown[frame]) assembly->outer[frame].scale = (Vec3){0, 0, 0};
        shears |= vec3_length(quat_vector(inner.rotate)) > 0;
    }
    int parent = slot->parent == MODEL_NONE ? MODEL_NONE : assembly->nodes[slot->parent];
    if (!shears) return add_node(assembly, parent, slot->name, assembly->outer, moves);
    return add_node(assembly, add_node(assembly, parent, NULL, assembly->outer, moves), slot->name, assembly->inner,
                    moves);
}

// A skin goes by its bones alone, so one that hides, or is bound another way than the last, needs nodes of its own.
static uint32_t bone_for(Assembly *assembly, ModelBone bone, bool hides) {
    Model *model = assembly->model;
    bone.node = assembly->nodes[bone.node];
    const MapEntry *known = map_find(&assembly->bones, (uint64_t)bone.node);
    if (known && !hides &&
        affine_gap(&model->bones.items[known->number].inverse_bind, &bone.inverse_bind,
                   &(Bounds){{0, 0, 0}, {1, 1, 1}}) == 0)
        return (uint32_t)known->number;
    if (known || hides) bone.node = add_node(assembly, bone.node, NULL, assembly->outer, hides);
    map_insert(&assembly->bones, (uint64_t)bone.node)->number = model->bones.count;
    array_push(&model->bones, bone);
    return (uint32_t)model->bones.count - 1;
}

static void add_skin(Assembly *assembly, const Slot *slot, ModelPart *part) {
    bool hides = find_hiding(assembly, slot);
    for (int frame = 0; frame < assembly->frames; frame++) {
        assembly->outer[frame] = TRS_IDENTITY;
        if (!assembly->shown[frame]) assembly->outer[frame].scale = (Vec3){0, 0, 0};
    }
    uint32_t *bones = mem_alloc(slot->bones.count, sizeof *bones);
    for (size_t i = 0; i < slot->bones.count; i++) bones[i] = bone_for(assembly, slot->bones.items[i], hides);
    size_t count = part->mesh->point_count * SKIN_WIDTH;
    part->width = SKIN_WIDTH;
    part->influences = mem_copy(slot->influences, count, sizeof(Influence));
    for (size_t i = 0; i < count; i++)
        part->influences[i].joint = part->influences[i].weight > 0 ? bones[part->influences[i].joint] : 0;
    free(bones);
}

static void add_shifts(const Take *take, const Slot *slot, ModelPart *part) {
    const Mesh *base = take->forms.items[slot->form].mesh;
    ARRAY(ModelShift) shifts = {0};
    for (uint32_t morph = 0; morph < slot->targets.count; morph++) {
        const Mesh *target = take->forms.items[slot->targets.items[morph].form].mesh;
        for (uint32_t i = 0; i < base->point_count && i < target->point_count; i++) {
            ModelShift shift = {i, morph, .offset = float3_sub(target->points[i], base->points[i])};
            if (base->normals && target->normals)
                shift.normal_offset = float3_sub(target->normals[i], base->normals[i]);
            if (vec3_length(to_vec3(shift.offset)) + vec3_length(to_vec3(shift.normal_offset)) > 0)
                array_push(&shifts, shift);
        }
    }
    part->shifts = shifts.items;
    part->shift_count = shifts.count;
}

static size_t part_for(Assembly *assembly, const Slot *slot) {
    uint64_t digest = hash_pointer(slot->targets_digest, slot->influences);
    const MapEntry *known = map_find(&assembly->parts, digest);
    if (known) return known->number;
    const Dressed *dressed = &assembly->take->dressed.items[slot->dressed];
    ModelPart part = {mesh_placed_copy(dressed->mesh, &AFFINE_IDENTITY), .material = dressed->material};
    free(part.mesh->rest);
    part.mesh->rest = NULL;
    if (slot->influences) add_skin(assembly, slot, &part);
    add_shifts(assembly->take, slot, &part);
    array_push(&assembly->model->parts, part);
    return map_insert(&assembly->parts, digest)->number = assembly->model->parts.count - 1;
}

static void add_morphs(Assembly *assembly, const Slot *slot, int node) {
    Model *model = assembly->model;
    size_t count = slot->targets.count;
    float *values = mem_zeroed((size_t)assembly->frames * count, sizeof *values);
    for (size_t i = 0; i < slot->weights.count; i++) {
        SlotWeight weight = slot->weights.items[i];
        values[(size_t)weight.frame * count + (size_t)weight.target] += (float)weight.weight;
    }
    model->nodes.items[node].first_morph = model->morphs.count;
    model->nodes.items[node].morph_count = count;
    for (size_t i = 0; i < count; i++) {
        const char *name = slot->targets.items[i].name;
        array_push(&model->morphs, (ModelMorph){name ? mem_string(name) : model_numbered_name(i), values[i]});
    }
    add_channel(assembly, (ModelChannel){node, .is_weights = true}, TRACK_LINEAR, (int)count, values);
}

static int add_slot(Assembly *assembly, const Slot *slot) {
    int node = slot->influences ? add_node(assembly, MODEL_NONE, slot->name, &TRS_IDENTITY, false)
                                : place_slot(assembly, slot);
    if (slot->dressed == MODEL_NONE) return node;
    size_t part = part_for(assembly, slot);
    assembly->model->nodes.items[node].first_part = part;
    assembly->model->nodes.items[node].part_count = 1;
    if (assembly->model->parts.items[part].shift_count) add_morphs(assembly, slot, node);
    return node;
}

void take_assemble(const Take *take) {
    size_t frames = (size_t)take->range.frame_count;
    Assembly assembly = {take,
                         take->model,
                         take->range.frame_count,
                         .nodes = mem_alloc(take->slots.count, sizeof(int)),
                         .shown = mem_alloc(frames, sizeof(bool)),
                         .parent_shown = mem_alloc(frames, sizeof(bool)),
                         .outer = mem_alloc(frames, sizeof(Trs)),
                         .inner = mem_alloc(frames, sizeof(Trs))};
    for (size_t i = 0; i < take->slots.count; i++) assembly.nodes[i] = add_slot(&assembly, &take->slots.items[i]);
    if (assembly.clip.channels.count) {
        assembly.clip.name = mem_string("film");
        array_push(&take->model->clips, assembly.clip);
    }
    const Film *film = take->range.film;
    if (take->camera_slot != MODEL_NONE)
        array_push(&take->model->cameras,
                   (ModelCamera){assembly.nodes[take->camera_slot], take->camera.ortho > 0, take->camera.fov,
                                 take->camera.ortho, (double)film->width / film->height});
    map_free(&assembly.parts);
    map_free(&assembly.bones);
    free(assembly.nodes);
    free(assembly.shown);
    free(assembly.parent_shown);
    free(assembly.outer);
    free(assembly.inner);
}
