// Walks a scene at each frame, and records its slots.
#include "runtime/scene/membership.h"
#include "runtime/stage/arrangement.h"
#include "runtime/stage/deformer.h"
#include "runtime/stage/export_take.h"
#include "runtime/stage/fixtures.h"
#include "runtime/stage/per_frame.h"
#include "runtime/stage/placement.h"
#include "runtime/stage/poser.h"
#include "runtime/stage/shapes.h"

enum { MOST_BAKED_POINTS = 2000000 }; // in the shapes of all frames after the first: some 50 MB of a file
enum { MOST_FRAMES = 1000000 };

static const char *const loss_messages[LOSS_COUNT] = {
    [LOSS_PLANE] = "an endless Plane became a square 100 m wide",
    [LOSS_VOLUME] = "volumes and smoke are left out",
    [LOSS_LIGHT] = "suns, lamps and the sky are left out",
    [LOSS_FLAT_ART] = "canvases and overlays are left out",
    [LOSS_ZOOM] = "the camera keeps its first field of view",
    [LOSS_APERTURE] = "the camera's depth of field is left out",
    [LOSS_BAKED_SHAPE] = "meshes that deform (cloth, `deform`, particles and the like) are stored frame by frame",
    [LOSS_HELD_SHAPE] = "meshes that deform are too large to store for each frame, and keep their first shape",
    [LOSS_DUAL_SKIN] = "dual quaternion skinning became linear",
    [LOSS_INFLUENCES] = "each point of a skin keeps only its four strongest joints",
    [LOSS_CHANGING_PAINT] = "colours and materials that change keep their first look",
    [LOSS_VIEW] = "impostors, and materials that read @view, @front or @edge, are baked as seen head on",
    [LOSS_RELIEF] = "`bump` and `translucency` are left out",
    [LOSS_AVERAGED] = "a material's property that varies over a surface, and fits in no texture, became its average",
    [LOSS_COARSE_PAINT] = "some patterns are baked to the vertices of a mesh that may be too coarse for them",
};

typedef struct {
    Take take;
    Fixtures fixtures;
    Map repeats; // how often each key has been asked for in this frame
    Map baked;   // the lists of targets that `baked_points` counts
    double baked_points;
} Recorder;

// The joints of a Rig or a Model, in this frame.
typedef struct {
    const Skeleton *skeleton;
    int *slots;
    Affine *places;
} Joints;

// Where the walk has got to.
typedef struct {
    Recorder *recorder;
    int slot;
    uint64_t key;
    Affine to_world;      // from the slot's space
    bool is_per_frame;    // the nodes here may be others in each frame
    const Joints *joints; // among a Rig's riders, until something moves them; or NULL
} Site;

// Receives the shapes of one node.
typedef struct {
    Visitor visitor;
    Site site;
    const String *name; // the one in force at the site, which its shapes do not repeat
    bool are_fixed;
} Collector;

static bool is_over_budget(const Recorder *recorder) { return recorder->baked_points > MOST_BAKED_POINTS; }

static Slot *find_slot(const Take *take, uint64_t key) {
    const MapEntry *entry = map_find(&take->slot_by_key, key);
    return entry ? &take->slots.items[entry->number] : NULL;
}

// Notes that it has been hidden, unless it was seen just before `frame`.
static void close_gap(Slot *slot, int frame) {
    if (slot->is_fixed || !slot->keys.count || slot->last_frame + 1 >= frame) return;
    SlotKey hidden = {slot->last_frame + 1, false, array_last(&slot->keys).transform};
    array_push(&slot->keys, hidden);
}

// Records that a slot is there in this frame, and gives its index.
static int show_slot(Take *take, uint64_t key, int parent, const char *name, const Affine *transform) {
    if (!find_slot(take, key)) {
        map_insert(&take->slot_by_key, key)->number = take->slots.count;
        array_push(&take->slots,
                   (Slot){parent, name ? mem_string(name) : NULL, .form = MODEL_NONE, .dressed = MODEL_NONE});
    }
    Slot *slot = find_slot(take, key);
    close_gap(slot, take->frame);
    slot->last_frame = take->frame;
    const SlotKey *last = slot->keys.count ? &array_last(&slot->keys) : NULL;
    if (!last || !last->is_shown || affine_gap(&last->transform, transform, &(Bounds){{0, 0, 0}, {1, 1, 1}}) > 0) {
        // Most slots never have a second key.
        if (!last) slot->keys.items = mem_alloc(slot->keys.capacity = 1, sizeof(SlotKey));
        array_push(&slot->keys, (SlotKey){take->frame, true, *transform});
    }
    return (int)(slot - take->slots.items);
}

static void add_weight(Recorder *recorder, Slot *slot, int form, const char *name, double weight) {
    const Take *take = &recorder->take;
    size_t target = slot->targets.count;
    for (size_t i = 0; i < slot->targets.count; i++) {
        const SlotTarget *known = &slot->targets.items[i];
        if (known->form == form && (!name || !known->name || !strcmp(name, known->name))) target = i;
    }
    if (target == slot->targets.count) {
        array_push(&slot->targets, (SlotTarget){form, name ? mem_string(name) : NULL});
        slot->targets_digest = hash_mix(slot->targets_digest, (uint64_t)form);
        if (take->frame > slot->keys.items[0].frame) {
            const double weights_per_point = 6; // in the same room
            recorder->take.losses[LOSS_BAKED_SHAPE] = true;
            recorder->baked_points += take->range.frame_count / weights_per_point;
            if (!map_insert(&recorder->baked, slot->targets_digest)->number++)
                recorder->baked_points += (double)take->forms.items[form].mesh->point_count;
        }
    }
    if (weight != 0) array_push(&slot->weights, (SlotWeight){take->frame, (int)target, weight});
}

static void record_weights(Recorder *recorder, Pass *pass, Slot *slot, int form, const Rigged *rigged) {
    Take *take = &recorder->take;
    double base_weight = 1;
    for (size_t i = 0; i < rigged->target_count; i++) {
        const MorphTarget *target = &rigged->targets[i];
        bool is_held = take->holds_shapes && slot->targets.count && take->frame > slot->keys.items[0].frame;
        if (is_held && i >= slot->targets.count) return;
        int own =
            is_held ? slot->targets.items[i].form : take_form(take, pass, &target->placed, &target->placed.transform);
        if (own == MODEL_NONE) return;
        add_weight(recorder, slot, own, target->name, target->weight);
        base_weight -= target->weight;
    }
    if (form != slot->form) add_weight(recorder, slot, form, NULL, base_weight);
}

// Writes a point's strongest influences, and gives the weight that they had between them.
static float keep_strongest(const Weights *weights, size_t point, Influence *kept) {
    for (uint32_t i = weights->starts[point]; i < weights->starts[point + 1]; i++) {
        Influence next = weights->influences[i];
        for (int j = 0; j < SKIN_WIDTH; j++)
            if (kept[j].weight > 0 && kept[j].joint == next.joint) {
                kept[j].weight += next.weight;
                next.weight = 0;
            }
        int weakest = 0;
        for (int j = 1; j < SKIN_WIDTH; j++)
            if (kept[j].weight < kept[weakest].weight) weakest = j;
        if (next.weight > kept[weakest].weight) kept[weakest] = next;
    }
    float sum = 0;
    for (int j = 0; j < SKIN_WIDTH; j++) sum += kept[j].weight;
    for (int j = 0; sum > 0 && j < SKIN_WIDTH; j++) kept[j].weight /= sum;
    return sum;
}

static void record_skin(Take *take, Slot *slot, const Rigged *rigged, const Joints *joints) {
    const float noticeable = 0.01f;
    for (size_t i = 0; i < rigged->bone_count; i++)
        array_push(&slot->bones, (ModelBone){joints->slots[rigged->bones[i].node], rigged->bones[i].inverse_bind});
    slot->influences = mem_zeroed(rigged->weights->point_count * SKIN_WIDTH, sizeof(Influence));
    for (size_t i = 0; i < rigged->weights->point_count; i++) {
        Influence *kept = &slot->influences[i * SKIN_WIDTH];
        float sum = keep_strongest(rigged->weights, i, kept);
        take->losses[LOSS_INFLUENCES] |= sum > 0 && sum < 1 - noticeable;
        if (sum > 0) continue;
        // What no joint carries stays with the rig itself.
        if (slot->bones.count == rigged->bone_count)
            array_push(&slot->bones, (ModelBone){slot->parent, AFFINE_IDENTITY});
        kept[0] = (Influence){(uint32_t)rigged->bone_count, 1};
    }
    take->losses[LOSS_DUAL_SKIN] |= rigged->skinning == SKINNING_DUAL;
}

static uint64_t plain_colors(const Paint *paint) {
    uint64_t digest = paint->stamp.tinting ? hash_bytes(0, &paint->stamp.badge.tint, sizeof(Float3)) : 0;
    for (int i = 0; i < 3; i++) digest = hash_mix(digest, scalar_is_plain(paint->color[i]) ? paint->color[i].bits : 0);
    for (uint32_t i = 0; paint->material && i < paint->material->property_count; i++) {
        Value value = paint->material->properties[i].value;
        if (value.type == TYPE_NUMBER) digest = hash_mix(digest, scalar(value.number).bits);
    }
    return digest;
}

// A copy is known by its index, so that a particle keeps its slot when older ones die.
static uint64_t shape_key(const Site *site, const Placed *placed, int parent) {
    uint64_t key = hash_mix(hash_mix(site->key, (uint64_t)parent), (uint64_t)placed->node->span.start);
    key = hash_bytes(key, &placed->paint->stamp.badge.index, sizeof(float));
    return hash_mix(key, map_insert(&site->recorder->repeats, key)->number++);
}

// Of the slot that can show this form where `key` is.
static uint64_t key_for_form(Recorder *recorder, uint64_t key, int form) {
    const Take *take = &recorder->take;
    if (take->holds_shapes) return key;
    const Form *shape = &take->forms.items[form];
    uint64_t own = hash_mix(key, shape->topology);
    const Slot *slot = find_slot(take, own);
    if (slot && slot->form != form && take->dressed.items[slot->dressed].is_refined)
        own = hash_mix(own, (uint64_t)form);
    if (find_slot(take, own) || !map_insert(&recorder->baked, key)->number++) return own;
    recorder->take.losses[LOSS_BAKED_SHAPE] = true;
    recorder->baked_points += (double)shape->mesh->point_count;
    return own;
}

static void record_shape(void *state, const Context *context, const Rigged *rigged) {
    const Collector *collector = state;
    const Site *site = &collector->site;
    Recorder *recorder = site->recorder;
    Take *take = &recorder->take;
    Pass *pass = context->pass;
    const Placed *placed = &rigged->base;
    if (pass->failed || is_over_budget(recorder)) return;
    if (!is_within_reach(&placed->transform, &BOUNDS_EMPTY)) {
        pass_error(pass, placed->node->span, "this %s is too large or too far away (the limit is %g metres)",
                   node_kind_name(placed->node), TRACE_REACH);
        return;
    }
    // A skin's or a morph's placement goes into its points.
    bool is_rigid = !rigged->weights && !rigged->target_count;
    Affine placement = is_rigid ? AFFINE_IDENTITY : placed->transform;
    Affine transform = is_rigid ? placed->transform : AFFINE_IDENTITY;
    int parent = rigged->joint == NO_JOINT ? site->slot : site->joints->slots[rigged->joint];
    uint64_t key = shape_key(site, placed, parent);
    const Slot *held = take->holds_shapes ? find_slot(take, key) : NULL;
    int form = held ? held->form : take_form(take, pass, placed, &placement);
    if (form == MODEL_NONE) return;

    bool is_named = context->name != collector->name && rigged->joint == NO_JOINT;
    int index =
        show_slot(take, key_for_form(recorder, key, form), parent, is_named ? context->name->chars : NULL, &transform);
    Slot *slot = &take->slots.items[index];
    if (slot->form == MODEL_NONE) {
        if (rigged->joint != NO_JOINT) transform = affine_mul(&site->joints->places[rigged->joint], &transform);
        Affine to_world = affine_mul(&site->to_world, &transform);
        slot->form = form;
        slot->dressed = take_dressed(take, context, placed, form, &to_world, is_rigid);
        slot->targets_digest = (uint64_t)slot->dressed;
        slot->colors = plain_colors(placed->paint);
        slot->is_fixed = collector->are_fixed;
        if (rigged->weights) record_skin(take, slot, rigged, site->joints);
    }
    take->losses[LOSS_CHANGING_PAINT] |= slot->colors != plain_colors(placed->paint);
    record_weights(recorder, pass, slot, form, rigged);
    pass_check_limit(pass, LIMIT_INSTANCES, (double)take->slots.count, placed->node->span);
}

static void collect_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    record_shape(visitor, context, &(Rigged){.base = *placed, .joint = NO_JOINT});
}

static Collector collector_at(const Site *site, const Context *context) {
    return (Collector){{.shape = collect_shape}, *site, context->name, false};
}

static Joints record_joints(const Site *site, const Context *context, const Node *posed) {
    Poser *poser = poser_of(node_value(posed, Posed_poser));
    const Affine *places = poser_places(poser, context);
    if (context->pass->failed) return (Joints){0};
    const Skeleton *skeleton = poser_skeleton(poser);
    size_t count = skeleton->joints.count;
    Joints joints = {skeleton, mem_alloc(count, sizeof(int)), mem_copy(places, count, sizeof *places)};
    uint64_t key = hash_mix(site->key, skeleton_digest(skeleton));
    for (size_t i = 0; i < count; i++) {
        const Joint *joint = &skeleton->joints.items[i];
        Affine local = places[i];
        if (joint->parent != NO_JOINT) {
            Affine back = affine_inverse(&places[joint->parent]);
            local = isnormal(affine_determinant(&places[joint->parent])) ? affine_mul(&back, &local)
                                                                         : trs_to_affine(&joint->rest);
        }
        int parent = joint->parent == NO_JOINT ? site->slot : joints.slots[joint->parent];
        joints.slots[i] = show_slot(&site->recorder->take, hash_mix(key, i), parent, joint->name, &local);
    }
    return joints;
}

static void record_node(Site site, const Context *parent, const Node *node);

static void record_children(Site site, const Context *context, const Node *node) {
    Children children = context_children(context, node);
    site.is_per_frame |= node->kind->id == KIND_PerFrame;
    uint64_t key = site.key;
    for (uint32_t i = 0; i < children.count && !context->pass->failed; i++) {
        site.key = hash_mix(key, i);
        record_node(site, context, children.nodes[i]);
    }
}

// A Rig or a PosedModel.
static void record_figure(Site site, const Context *context, const Node *node) {
    Joints joints = record_joints(&site, context, node->children[0]);
    if (!joints.skeleton) return;
    site.joints = &joints;
    Collector collector = collector_at(&site, context);
    if (node->kind->id == KIND_Rig) {
        site.key = hash_mix(site.key, KIND_Posed);
        record_node(site, context, node->children[0]);
        rig_visit_skin(context, node, record_shape, &collector);
    } else {
        posed_model_visit_parts(context, node, record_shape, &collector);
    }
    free(joints.slots);
    free(joints.places);
}

// Whether what is under it comes out only as a list of shapes.
static bool is_opaque(const Node *node) {
    switch (node->kind->id) {
    case KIND_Cloth:
    case KIND_Impostor:
    case KIND_Lod:
    case KIND_Rig:
    case KIND_PosedModel:
    case KIND_Morph:
    case KIND_Instances:
    case KIND_Particles:
    case KIND_Turtle: return true;
    default: return node_is_deformer(node);
    }
}

static void record_opaque(Site site, const Context *context, const Node *node) {
    Take *take = &site.recorder->take;
    KindId kind = node->kind->id;
    Collector collector = collector_at(&site, context);
    take->losses[LOSS_VOLUME] |= (node->traits & TRAIT_VOLUME) && !(node->traits & TRAIT_PER_FRAME);
    if (take->range.frame_count > 1 && !node_is_deformer(node)) {
        if (kind == KIND_Rig || kind == KIND_PosedModel) {
            record_figure(site, context, node);
            return;
        }
        if (kind == KIND_Morph && morph_visit_shapes(context, node, record_shape, &collector)) return;
    }
    Slot *slot = &take->slots.items[site.slot];
    if (slot->is_settled || context->pass->failed) return;
    slot->is_settled = collector.are_fixed = !site.is_per_frame && !(node->traits & TRAIT_MOTION);
    walk_contents(context, node, &collector.visitor);
}

// The joint that a group of a Rig's riders stands for, or NO_JOINT.
static int ridden_joint(const Site *site, const Node *node) {
    if (!site->joints || !node_has_common(node, Group_name)) return NO_JOINT;
    return skeleton_find(site->joints->skeleton, node_value(node, Group_name).string->chars);
}

// `parent` is in the space of the site's slot.
static void record_node(Site site, const Context *parent, const Node *node) {
    Take *take = &site.recorder->take;
    KindId kind = node->kind->id;
    if (!(node->traits & (TRAIT_GEOMETRY | TRAIT_NAME | TRAIT_VOLUME | TRAIT_OVERLAY | TRAIT_FIXTURE))) return;
    Context inner = *parent;
    if (kind == KIND_Camera || !context_enter(&inner, node)) return;
    take->losses[LOSS_VOLUME] |= kind == KIND_Volume || kind == KIND_Smoke;
    take->losses[LOSS_LIGHT] |= kind == KIND_Sun || kind == KIND_Lamp || kind == KIND_Sky;
    take->losses[LOSS_FLAT_ART] |= kind == KIND_Overlay || kind == KIND_Canvas;
    if (kind == KIND_Overlay || kind == KIND_Canvas) return;

    const char *name = node_has_common(node, Group_name) ? inner.name->chars : NULL;
    if (name) site.key = hash_bytes(site.key, name, strlen(name));
    site.key = hash_mix(hash_mix(site.key, kind), (uint64_t)site.slot);
    if (!is_opaque(node) && !node->child_count && kind != KIND_PerFrame && (node->traits & TRAIT_GEOMETRY)) {
        Collector collector = collector_at(&site, name ? parent : &inner);
        if (name) collector.name = NULL;
        lower_shape(&inner, node, &collector.visitor);
        return;
    }
    int joint = ridden_joint(&site, node);
    bool has_slot = name || is_opaque(node) || kind == KIND_Body || node_is_transformed(node);
    if (has_slot && !(node->traits & (TRAIT_GEOMETRY | TRAIT_NAME))) has_slot = false;
    if (has_slot) {
        site.slot = joint == NO_JOINT ? show_slot(take, site.key, site.slot, name, &inner.transform)
                                      : site.joints->slots[joint];
        site.to_world = affine_mul(&site.to_world, &inner.transform);
        site.joints = NULL;
        inner = context_own_space(&inner);
    }
    if (has_slot && is_opaque(node)) {
        record_opaque(site, &inner, node);
        return;
    }
    Collector collector = collector_at(&site, &inner);
    if (node->traits & TRAIT_GEOMETRY) lower_shape(&inner, node, &collector.visitor);
    record_children(site, &inner, node);
}

// One camera follows whichever of the scene's is in use.
static void record_camera(Recorder *recorder, const Context *root, const Node *scene) {
    Take *take = &recorder->take;
    fixtures_gather(&recorder->fixtures, root, &scene, 1);
    if (root->pass->failed || !recorder->fixtures.has_camera) return;
    const Camera *camera = &recorder->fixtures.camera;
    const Node *node = array_last(&recorder->fixtures.camera_lineage);
    const char *name = node_has_common(node, Group_name) ? node_value(node, Group_name).string->chars : "camera";
    if (take->camera_slot == MODEL_NONE) take->camera = *camera;
    take->camera_slot = show_slot(take, KIND_Camera, 0, name, &camera->transform);
    take->slots.items[take->camera_slot].is_fixed = true;
    take->losses[LOSS_ZOOM] |= camera->fov != take->camera.fov || camera->ortho != take->camera.ortho;
    take->losses[LOSS_APERTURE] |= camera->aperture > 0;
}

static bool record_frame(Recorder *recorder, Vm *vm, const Node *scene) {
    Take *take = &recorder->take;
    double fps = take->range.film->fps;
    Pass pass;
    Context root = pass_begin(&pass, vm, take->range.time + take->frame / fps, fps);
    per_frame_expand(&root, scene);
    int top = show_slot(take, KIND_Group, MODEL_NONE, "scene", &AFFINE_IDENTITY);
    if (!pass.failed) record_node((Site){recorder, top, KIND_Film, .to_world = AFFINE_IDENTITY}, &root, scene);
    if (!pass.failed) record_camera(recorder, &root, scene);
    palette_free(&take->palette, vm);
    map_free(&take->dressed_by_paint);
    map_free(&recorder->repeats);
    assets_trim(&pass.studio->assets, vm);
    return pass_end(&pass, scene->span);
}

static void slot_free(Slot *slot) {
    free(slot->name);
    free(slot->influences);
    for (size_t i = 0; i < slot->targets.count; i++) free(slot->targets.items[i].name);
    array_free(&slot->targets);
    array_free(&slot->keys);
    array_free(&slot->weights);
    array_free(&slot->bones);
}

static void recorder_free(Recorder *recorder, Vm *vm) {
    Take *take = &recorder->take;
    for (size_t i = 0; i < take->slots.count; i++) slot_free(&take->slots.items[i]);
    for (size_t i = 0; i < take->forms.count; i++) mesh_destroy(take->forms.items[i].mesh);
    for (size_t i = 0; i < take->dressed.count; i++) mesh_destroy(take->dressed.items[i].mesh);
    array_free(&take->slots);
    array_free(&take->forms);
    array_free(&take->dressed);
    map_free(&take->slot_by_key);
    map_free(&take->form_by_digest);
    map_free(&take->dressed_by_digest);
    map_free(&take->material_by_digest);
    holds_release(&take->solids);
    fixtures_free(&recorder->fixtures, vm);
    map_free(&recorder->baked);
}

static bool record_frames(Recorder *recorder, Vm *vm, const Node *scene) {
    Take *take = &recorder->take;
    for (; take->frame < take->range.frame_count && !is_over_budget(recorder); take->frame++)
        if (!record_frame(recorder, vm, scene)) return false;
    for (size_t i = 0; i < take->slots.count; i++) close_gap(&take->slots.items[i], take->range.frame_count);
    return true;
}

bool export_scene(Vm *vm, const Node *scene, ExportRange range, Model *model, Text *warnings) {
    if (range.frame_count > MOST_FRAMES) {
        diag_error(vm->host.diags, (Span){0}, "too many frames to export: %d, and the limit is %d", range.frame_count,
                   MOST_FRAMES);
        return diag_hint(vm->host.diags, "shorten the Film, or take one moment with `--time`");
    }
    const Recorder fresh = {.take = {range, model, .camera_slot = MODEL_NONE}};
    Recorder recorder = fresh;
    bool ok = check_no_loose_member(vm, scene) && record_frames(&recorder, vm, scene);
    if (ok && is_over_budget(&recorder)) {
        recorder_free(&recorder, vm);
        model_free(model);
        recorder = fresh;
        recorder.take.holds_shapes = recorder.take.losses[LOSS_HELD_SHAPE] = true;
        ok = record_frames(&recorder, vm, scene);
    }
    if (ok) take_assemble(&recorder.take);
    for (int i = 0; ok && i < LOSS_COUNT; i++)
        if (recorder.take.losses[i]) text_format(warnings, "%s\n", loss_messages[i]);
    recorder_free(&recorder, vm);
    return ok;
}
