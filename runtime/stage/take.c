#include "runtime/stage/take.h"

#include "runtime/stage/model_rig.h"
#include "runtime/stage/poser.h"
#include "runtime/stage/walk.h"

// Skeletons are told apart by the order in which a walk meets them, hidden ones too.
typedef struct {
    Take *take;
    size_t met, shown, chosen;
    bool is_choosing, is_hidden;
    const Skeleton *joints; // those that matter in the Model being walked, or NULL
    Span span;              // of the chosen
} Recorder;

// The skeleton at the size that it has in the world.
static Skeleton *scaled_skeleton(const Skeleton *skeleton, const Affine *to_world) {
    Affine scaling = affine_scaled(&AFFINE_IDENTITY, trs_from_affine(to_world).scale);
    Skeleton *scaled = skeleton_create();
    for (size_t i = 0; i < skeleton->joints.count; i++) {
        const Joint *joint = &skeleton->joints.items[i];
        Trs rest = joint->rest;
        if (joint->parent == NO_JOINT && affine_determinant(&scaling) != 0) {
            Affine own = trs_to_affine(&rest), place = affine_mul(&scaling, &own);
            rest = trs_from_affine(&place);
        }
        skeleton_add(scaled, joint->name, joint->parent, rest);
        array_last(&scaled->joints).tip = joint->tip;
    }
    return scaled;
}

static void record_pose(Recorder *recorder, const Context *context, Poser *poser) {
    Take *take = recorder->take;
    const Skeleton *posed = poser_skeleton(poser);
    const Affine *places = poser_places(poser, context);
    if (context->pass->failed) return;
    if (!take->skeleton)
        take->skeleton = scaled_skeleton(recorder->joints ? recorder->joints : posed, &context->transform);
    for (size_t i = 0; i < take->skeleton->joints.count; i++) {
        int joint = skeleton_find(posed, take->skeleton->joints.items[i].name);
        if (joint != NO_JOINT) array_push(&take->places, affine_mul(&context->transform, &places[joint]));
    }
}

static void meet_skeleton(Recorder *recorder, const Context *context, const Node *node) {
    if (recorder->joints && !recorder->joints->joints.count) return;
    if (recorder->is_choosing) {
        if (!recorder->is_hidden && !recorder->shown++) recorder->chosen = recorder->met;
        if (recorder->chosen == recorder->met) recorder->span = node->span;
    } else if (recorder->chosen == recorder->met) {
        record_pose(recorder, context, poser_of(node_value(node, Posed_poser)));
    }
    recorder->met++;
}

static void visit(void *state, const Context *parent, const Node *node) {
    Recorder *recorder = state;
    if (parent->pass->failed || (!recorder->is_choosing && recorder->met > recorder->chosen)) return;
    Context context = *parent;
    bool was_hidden = recorder->is_hidden;
    if (!context_enter(&context, node)) {
        recorder->is_hidden = true;
        context = *parent;
        if (!context_enter_hidden(&context, node)) return;
    }
    if (node->kind->id == KIND_Posed) meet_skeleton(recorder, &context, node);
    bool is_model = node->kind->id == KIND_PosedModel;
    recorder->joints = is_model ? ((const ModelRig *)node_value(node, PosedModel_rig).opaque)->skeleton : NULL;
    visit_children(&context, node, TRAIT_NAME, visit, recorder);
    recorder->joints = NULL;
    recorder->is_hidden = was_hidden;
}

static bool walk_at(Recorder *recorder, Vm *vm, const Node *scene, double time) {
    Take *take = recorder->take;
    size_t before = take->places.count;
    Pass pass;
    Context context = pass_begin(&pass, vm, time, take->fps);
    recorder->met = 0;
    visit(recorder, &context, scene);
    if (!recorder->is_choosing && (!take->skeleton || take->places.count != before + take->skeleton->joints.count))
        pass_error(&pass, recorder->span, "a BVH file has one skeleton throughout, but this one is gone or changed");
    return pass_end(&pass, scene->span);
}

bool take_record(Vm *vm, const Node *scene, double start, double fps, int frames, Take *take) {
    Recorder recorder = {.take = take, .is_choosing = true};
    take->fps = fps;
    if (!walk_at(&recorder, vm, scene, start)) return false;
    if (!recorder.met)
        return diag_error(vm->host.diags, (Span){0},
                          "a BVH file needs a skeleton, but the scene has no Rig, and no Model with joints");
    if (recorder.shown > 1)
        diag_warning(vm->host.diags, recorder.span, "a BVH file has one skeleton: of the scene's %zu, it gets this one",
                     recorder.shown);
    recorder.is_choosing = false;
    for (int frame = 0; frame < frames; frame++) {
        if (!walk_at(&recorder, vm, scene, start + frame / fps)) return false;
        double joints = (double)take->skeleton->joints.count * frames;
        if (!limit_check(vm->host.limits, LIMIT_INSTANCES, joints, vm->host.diags, recorder.span)) return false;
    }
    return true;
}
