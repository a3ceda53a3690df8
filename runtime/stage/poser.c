#include "runtime/stage/poser.h"

#include "lang/base/hash.h"
#include "runtime/rig/ik.h"
#include "runtime/signal/replica.h"
#include "runtime/stage/motion_value.h"
#include "runtime/system/thread.h"
#include "runtime/vm/collections.h"

// Where each of a goal's inputs starts among its numbers.
enum { TARGET = 0, POLE = 3, WEIGHT = 6, GOAL_WIDTH = 7 };

// A Reach or an Aim, without what may vary.
typedef struct {
    bool is_aim, has_pole;
    int joint, bones;
    Vec3 axis;
    Posture *like;
    Span span;
} Goal;

struct Poser {
    size_t references;
    uint64_t digest;
    bool varies;
    Span span; // of the node that it poses
    Skeleton *skeleton;
    Movement *motion;
    ARRAY(Goal) goals;

    Mutex lock;      // guards the rest, since tapes call on any thread
    Replica *inputs; // GOAL_WIDTH for each goal
    Affine *places;  // at `time`; NULL until they are first needed
    double time;
    const Goal *fault; // the first whose inputs are not finite then
};

typedef struct {
    Opaque opaque;
    Poser *poser;
} PoserValue;

static void poser_retain(void *data) { ((Poser *)data)->references++; }

static void poser_release(void *data) {
    Poser *poser = data;
    if (--poser->references) return;
    for (size_t i = 0; i < poser->goals.count; i++)
        if (poser->goals.items[i].like) posture_destroy(poser->goals.items[i].like);
    array_free(&poser->goals);
    replica_destroy(poser->inputs);
    movement_release(poser->motion);
    skeleton_release(poser->skeleton);
    mutex_destroy(&poser->lock);
    free(poser->places);
    free(poser);
}

static Vec3 vec3_at(const double *numbers) { return (Vec3){numbers[0], numbers[1], numbers[2]}; }

// False if an input is not finite.
static bool apply_goal(const Skeleton *skeleton, const Goal *goal, const double *inputs, Trs *pose) {
    Vec3 target = vec3_at(inputs + TARGET), pole = vec3_at(inputs + POLE);
    if (!vec3_is_finite(target) || !vec3_is_finite(pole) || !isfinite(inputs[WEIGHT])) return false;
    double weight = fmin(fmax(inputs[WEIGHT], 0), 1);
    if (goal->is_aim)
        ik_aim(skeleton, &(Aim){goal->joint, goal->axis, target, weight}, pose);
    else
        ik_reach(skeleton, &(Reach){goal->joint, goal->bones, target, goal->has_pole, pole, weight, goal->like}, pose);
    return true;
}

// With the lock held.
static void solve(Poser *poser, double time) {
    if (poser->places && (poser->time == time || !poser->varies)) return;
    const Skeleton *skeleton = poser->skeleton;
    if (!poser->places) poser->places = mem_alloc(skeleton->joints.count, sizeof *poser->places);
    Trs *pose = mem_alloc(skeleton->joints.count, sizeof *pose);
    double *inputs = mem_alloc(poser->goals.count, GOAL_WIDTH * sizeof *inputs);
    movement_pose(poser->motion, skeleton, isfinite(time) ? time : 0, pose);
    replica_at(poser->inputs, time, inputs);
    poser->fault = NULL;
    for (size_t i = 0; i < poser->goals.count && !poser->fault; i++)
        if (!apply_goal(skeleton, &poser->goals.items[i], inputs + i * GOAL_WIDTH, pose))
            poser->fault = &poser->goals.items[i];
    skeleton_place(skeleton, pose, poser->places);
    poser->time = time;
    free(inputs);
    free(pose);
}

// Gives the first joint whose place is not finite, or NO_JOINT.
static int solve_checked(Poser *poser, double time) {
    mutex_lock(&poser->lock);
    solve(poser, time);
    mutex_unlock(&poser->lock);
    for (size_t i = 0; i < poser->skeleton->joints.count; i++)
        if (!affine_is_finite(&poser->places[i])) return (int)i;
    return NO_JOINT;
}

const Affine *poser_places(Poser *poser, const Context *context) {
    int lost = solve_checked(poser, context->time);
    if (context->pass->is_sample && (lost != NO_JOINT || poser->fault))
        lost = solve_checked(poser, context->frame_time);
    if (poser->fault)
        pass_error(context->pass, poser->fault->span, "this %s has a NaN or infinite value",
                   poser->fault->is_aim ? "Aim" : "Reach");
    else if (lost != NO_JOINT)
        pass_error(context->pass, poser->span, "the pose of joint \"%s\" is NaN or infinite",
                   poser->skeleton->joints.items[lost].name);
    return poser->places;
}

// The arguments are the time and the joint.
static void locate_plain(void *data, const double *arguments, double *results) {
    Poser *poser = data;
    mutex_lock(&poser->lock);
    solve(poser, arguments[0]);
    memcpy(results, &poser->places[(size_t)arguments[1]], sizeof(Affine));
    for (int i = 0; poser->fault && i < MAX_WIDTH; i++) results[i] = NAN;
    mutex_unlock(&poser->lock);
}

static const ExternClass locate_class = {"joint", locate_plain, NULL, poser_retain, poser_release};

SAffine poser_locate(Poser *poser, Graph *graph, int joint) {
    Extern function = {&locate_class, poser, poser->digest, .argument_count = 2, .result_count = MAX_WIDTH};
    Scalar parts[MAX_WIDTH], time = poser->varies ? s_input(graph, INPUT_TIME, 0) : scalar(0);
    s_extern(graph, &function, (Scalar[]){time, scalar(joint)}, parts);
    return saffine_load(parts);
}

static bool check_motion_fits(Vm *vm, Value value, const Movement *motion, const Skeleton *skeleton, Span span) {
    for (size_t i = 0; i < motion->names.count; i++) {
        const char *name = motion->names.items[i];
        if (value.type == TYPE_RECORD && find_joint(vm, skeleton, name, span) == NO_JOINT) return false;
        if (value.type != TYPE_RECORD && skeleton_find(skeleton, name) != NO_JOINT) return true;
    }
    if (value.type == TYPE_RECORD || !motion->names.count || !skeleton->joints.count) return true;
    vm_error_at(vm, span, "this motion moves none of the skeleton's joints: it has \"%s\", and the skeleton \"%s\"",
                motion->names.items[0], skeleton->joints.items[0].name);
    return diag_hint(vm->host.diags, "carry it over with `retarget(motion, skeleton)`");
}

Movement *movement_for_skeleton(Vm *vm, Value motion, const Skeleton *skeleton, Span span) {
    Movement *movement = movement_of_value(vm, motion, span);
    if (!movement || check_motion_fits(vm, motion, movement, skeleton, span)) return movement;
    movement_release(movement);
    return NULL;
}

bool motion_value_varies(Value motion) {
    if (motion.type != TYPE_RECORD) return motion.type != TYPE_NIL;
    for (size_t i = 0; i < record_count(motion.record); i++)
        if (value_is_animated(record_value(motion.record, i))) return true;
    return false;
}

static Vec3 bone_direction(const Skeleton *skeleton, int joint) {
    for (size_t i = (size_t)joint + 1; i < skeleton->joints.count; i++) {
        const Joint *child = &skeleton->joints.items[i];
        if (child->parent == joint && vec3_length(child->rest.translate) > 0) return child->rest.translate;
    }
    Vec3 tip = skeleton->joints.items[joint].tip;
    return vec3_length(tip) > 0 ? tip : (Vec3){0, 1, 0};
}

static bool read_aim(Vm *vm, const Poser *poser, const Node *node, Goal *goal, Scalar *inputs) {
    Value axis = node_value(node, Aim_axis);
    goal->axis = axis.type == TYPE_VEC3 ? vec3_at(axis.vector) : bone_direction(poser->skeleton, goal->joint);
    value_scalars(vm, node_value(node, Aim_target), inputs + TARGET);
    value_scalars(vm, node_value(node, Aim_weight), inputs + WEIGHT);
    return true;
}

static bool read_reach(Vm *vm, Poser *poser, const Node *node, Goal *goal, Scalar *inputs) {
    const Joint *joints = poser->skeleton->joints.items;
    for (int i = joints[goal->joint].parent; i != NO_JOINT; i = joints[i].parent) goal->bones++;
    if (!goal->bones)
        return vm_error_at(vm, node_span(node, Reach_joint), "\"%s\" is a root, with no bone above it to turn",
                           joints[goal->joint].name);
    Value chain = node_value(node, Reach_chain);
    if (chain.type == TYPE_NUMBER && chain.number > goal->bones)
        return vm_error_at(vm, node_span(node, Reach_chain), "`chain` is %.14g, but \"%s\" has only %d above it",
                           chain.number, joints[goal->joint].name, goal->bones);
    if (chain.type == TYPE_NUMBER) goal->bones = (int)chain.number;
    goal->has_pole = value_scalars(vm, node_value(node, Reach_pole), inputs + POLE) > 0;
    value_scalars(vm, node_value(node, Reach_target), inputs + TARGET);
    value_scalars(vm, node_value(node, Reach_weight), inputs + WEIGHT);
    if (!node_property(node, Reach_like)) return true;
    Movement *like =
        movement_for_skeleton(vm, node_value(node, Reach_like), poser->skeleton, node_span(node, Reach_like));
    if (!like) return false;
    goal->like = posture_create(poser->skeleton, like);
    poser->digest = hash_mix(poser->digest, like->digest);
    movement_release(like);
    return true;
}

static bool add_goal(Vm *vm, Poser *poser, const Node *node, Scalar *inputs) {
    Goal goal = {.is_aim = node->kind->id == KIND_Aim, .span = node->span};
    PropertyId name = goal.is_aim ? Aim_joint : Reach_joint;
    goal.joint = find_joint(vm, poser->skeleton, node_value(node, name).string->chars, node_span(node, name));
    if (goal.joint == NO_JOINT) return false;
    if (!(goal.is_aim ? read_aim(vm, poser, node, &goal, inputs) : read_reach(vm, poser, node, &goal, inputs)))
        return false;
    const double traits[] = {goal.is_aim, goal.has_pole, goal.joint, goal.bones, goal.axis.x, goal.axis.y, goal.axis.z};
    poser->digest = hash_bytes(poser->digest, traits, sizeof traits);
    for (int i = 0; i < GOAL_WIDTH; i++) poser->varies |= !scalar_is_plain(inputs[i]);
    array_push(&poser->goals, goal);
    return true;
}

static bool add_goals(Vm *vm, Poser *poser, Value reach) {
    size_t count = reach.type == TYPE_LIST ? list_count(reach.list) : reach.type == TYPE_NODE;
    Scalar *inputs = mem_zeroed(count, GOAL_WIDTH * sizeof *inputs);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = add_goal(vm, poser, (reach.type == TYPE_LIST ? list_get(reach.list, i) : reach).node,
                      inputs + i * GOAL_WIDTH);
    if (ok) {
        poser->inputs = replica_create(inputs, count * GOAL_WIDTH);
        poser->digest = hash_mix(poser->digest, replica_digest(poser->inputs));
    }
    free(inputs);
    return ok;
}

static void poser_value_destroy(Vm *vm, Opaque *self) {
    (void)vm;
    poser_release(((PoserValue *)self)->poser);
}

static uint64_t poser_value_digest(const Opaque *self) { return ((const PoserValue *)self)->poser->digest; }

static const OpaqueClass poser_class = {.name = "poser", .destroy = poser_value_destroy, .digest = poser_value_digest};

bool poser_create(Vm *vm, const Skeleton *skeleton, const Movement *motion, bool motion_varies, Value reach,
                  Value *out) {
    Poser *poser = mem_alloc(1, sizeof *poser);
    *poser = (Poser){.references = 1,
                     .digest = hash_mix(skeleton_digest(skeleton), motion ? motion->digest : 0),
                     .varies = motion_varies,
                     .span = vm_span(vm),
                     .skeleton = skeleton_retain(skeleton),
                     .motion = motion ? movement_retain(motion) : NULL};
    mutex_init(&poser->lock);
    if (!add_goals(vm, poser, reach)) {
        poser_release(poser);
        return false;
    }
    PoserValue *value = opaque_create(vm, TYPE_OPAQUE, &poser_class, sizeof *value);
    value->poser = poser;
    *out = value_of(&value->opaque.object);
    return true;
}

Poser *poser_of(Value value) { return ((PoserValue *)value.opaque)->poser; }
const Skeleton *poser_skeleton(const Poser *poser) { return poser->skeleton; }
bool poser_varies(const Poser *poser) { return poser->varies; }
