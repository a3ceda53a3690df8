#include "runtime/stage/rig_node.h"

#include "runtime/scene/draft.h"
#include "runtime/stage/motion_value.h"
#include "runtime/stage/poser.h"
#include "runtime/stage/skeleton_value.h"
#include "runtime/vm/collections.h"

// A drawn bone's radius, as a share of the skeleton's size; but no more than a share of its own length.
static const double BONE_RADIUS = 0.012, STOUTEST_BONE = 0.2;

typedef struct {
    Vm *vm;
    Span span;
    Poser *poser;
    double bone_radius; // 0 if the bones are not drawn
    ARRAY(Value) made;  // keeps nodes alive until their parents are made
} Builder;

static bool finish_into(Builder *builder, Draft *draft, Draft *parent) {
    Value node;
    if (!draft_finish(builder->vm, draft, &node)) return false;
    array_push(&builder->made, node);
    array_push(&parent->children, node.node);
    return true;
}

// A capsule from a joint to a point in its space, where the joint is scaled by `stretch`.
static bool add_bone(Builder *builder, Vec3 end, double stretch, Draft *riders) {
    double length = vec3_length(end);
    if (!(length * stretch > 0)) return true;
    Trs parts = {vec3_scale(end, 0.5), quat_from_to((Vec3){0, 1, 0}, end), {1, 1, 1}};
    Affine place = trs_to_affine(&parts);
    Draft bone = {.kind = KIND_Capsule, .span = builder->span};
    draft_set(&bone, Group_transform, value_of_affine(builder->vm, &place));
    draft_set(&bone, Capsule_height, value_number(length));
    draft_set(&bone, Capsule_radius, value_number(fmin(builder->bone_radius / stretch, STOUTEST_BONE * length)));
    return finish_into(builder, &bone, riders);
}

static bool add_bones(Builder *builder, int joint, const Affine *rest, Draft *riders) {
    const Skeleton *skeleton = poser_skeleton(builder->poser);
    double stretch = affine_stretch(rest);
    for (size_t i = (size_t)joint + 1; i < skeleton->joints.count; i++) {
        const Joint *child = &skeleton->joints.items[i];
        if (child->parent == joint && !add_bone(builder, child->rest.translate, stretch, riders)) return false;
    }
    return add_bone(builder, skeleton->joints.items[joint].tip, stretch, riders);
}

// Where the walk down a skeleton's nodes has got to.
typedef struct {
    int joint;     // the innermost, or NO_JOINT
    Affine offset; // into its space
    Affine rest;   // into the rig's, at rest
} Seat;

static Value seat_transform(const Builder *builder, const Seat *seat) {
    Vm *vm = builder->vm;
    Value offset = value_of_affine(vm, &seat->offset);
    if (seat->joint == NO_JOINT) return offset;
    Scalar parts[MAX_WIDTH];
    value_scalars(vm, offset, parts);
    value_release(vm, offset);
    SAffine local = saffine_load(parts), place = poser_locate(builder->poser, vm->graph, seat->joint);
    place = saffine_mul(vm->graph, &place, &local);
    saffine_store(&place, parts);
    return value_from_scalars(vm, TYPE_TRANSFORM, parts);
}

static void copy_property(const Node *node, PropertyId id, Draft *draft) {
    if (node_has_common(node, id))
        array_push(&draft->properties, (Property){value_retain(node_value(node, id)), node_span(node, id), id});
}

static bool add_riders(Builder *builder, const Node *node, const Seat *seat, Draft *parent) {
    bool is_joint = node->kind->id == KIND_Joint;
    Draft riders = {.kind = KIND_Group, .span = node->span};
    for (uint32_t i = 0; i < node->child_count; i++)
        if (!node_is_skeletal(node->children[i])) array_push(&riders.children, node->children[i]);
    bool ok = !is_joint || builder->bone_radius == 0 || add_bones(builder, seat->joint, &seat->rest, &riders);
    if (!ok || (!riders.children.count && (is_joint || !node_has_common(node, Group_name)))) {
        draft_free(builder->vm, &riders);
        return ok;
    }
    copy_property(node, Group_name, &riders);
    draft_set(&riders, Group_transform, seat_transform(builder, seat));
    return finish_into(builder, &riders, parent);
}

// Adds a group that has the looks of a skeletal node but not its transform, with all that rides on it or beneath it.
static bool add_branch(Builder *builder, const Node *node, Seat seat, Draft *parent) {
    Affine local = skeletal_placement(builder->vm, node);
    seat.rest = affine_mul(&seat.rest, &local);
    seat.offset = node->kind->id == KIND_Joint ? AFFINE_IDENTITY : affine_mul(&seat.offset, &local);
    if (node->kind->id == KIND_Joint)
        seat.joint = skeleton_find(poser_skeleton(builder->poser), node_value(node, Group_name).string->chars);
    Draft branch = {.kind = KIND_Group, .span = node->span};
    const PropertyId looks[] = {Group_visible, Group_material, Group_color, Group_detail};
    for (size_t i = 0; i < COUNT_OF(looks); i++) copy_property(node, looks[i], &branch);
    Draft *holder = branch.properties.count ? &branch : parent;
    bool ok = add_riders(builder, node, &seat, holder);
    for (uint32_t i = 0; ok && i < node->child_count; i++)
        if (node_is_skeletal(node->children[i])) ok = add_branch(builder, node->children[i], seat, holder);
    if (ok && branch.children.count) return finish_into(builder, &branch, parent);
    draft_free(builder->vm, &branch);
    return ok;
}

static double skeleton_size(const Skeleton *skeleton) {
    Trs *pose = skeleton_rest_pose(skeleton);
    Affine *places = mem_alloc(skeleton->joints.count, sizeof *places);
    skeleton_place(skeleton, pose, places);
    Vec3 least = places[0].origin, most = least;
    for (size_t i = 0; i < skeleton->joints.count; i++) {
        Vec3 tip = affine_point(&places[i], skeleton->joints.items[i].tip);
        least = vec3_min(least, vec3_min(tip, places[i].origin));
        most = vec3_max(most, vec3_max(tip, places[i].origin));
    }
    free(places);
    free(pose);
    return vec3_length(vec3_sub(most, least));
}

static bool make_posed(Vm *vm, const Node *rig, Value poser, Value *out) {
    Value roots = node_value(rig, Rig_skeleton);
    const Value *items = roots.type == TYPE_LIST ? roots.list->items : &roots;
    size_t count = roots.type == TYPE_LIST ? list_count(roots.list) : 1;
    uint32_t traits = 0;
    for (uint32_t i = 0; i < rig->child_count; i++) traits |= rig->children[i]->traits;
    for (size_t i = 0; i < count; i++) traits |= items[i].node->traits;

    Builder builder = {.vm = vm, .span = rig->span, .poser = poser_of(poser)};
    if (!(traits & TRAIT_GEOMETRY)) builder.bone_radius = BONE_RADIUS * skeleton_size(poser_skeleton(builder.poser));
    Draft posed = {.kind = KIND_Posed, .span = rig->span};
    draft_set(&posed, Posed_poser, value_retain(poser));
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = add_branch(&builder, items[i].node, (Seat){NO_JOINT, AFFINE_IDENTITY, AFFINE_IDENTITY}, &posed);
    ok = ok && draft_finish(vm, &posed, out);
    draft_free(vm, &posed);
    for (size_t i = 0; i < builder.made.count; i++) value_release(vm, builder.made.items[i]);
    array_free(&builder.made);
    return ok;
}

static bool check_weight(Vm *vm, Span span, const char *joint, Value weight) {
    if (value_type(weight) != TYPE_NUMBER)
        return vm_error_at(vm, span, "a weight of \"%s\" must be a number, not %s", joint, described(weight).text);
    if (weight.type == TYPE_NUMBER && !(isfinite(weight.number) && weight.number >= 0))
        return vm_error_at(vm, span, "a weight of \"%s\" must be finite and at least 0, not %.14g", joint,
                           weight.number);
    Inputs others = value_inputs(weight) & ~READS(POS);
    return !others || vm_error_at(vm, span, "a weight of \"%s\" can vary with @pos, not with %s", joint,
                                  input_name((Input)__builtin_ctz(others)));
}

static bool check_weights(Vm *vm, const Node *rig, const Skeleton *skeleton) {
    Value weights = node_value(rig, Rig_weights);
    Span span = node_span(rig, Rig_weights);
    for (size_t i = 0; weights.type == TYPE_RECORD && i < record_count(weights.record); i++) {
        const char *joint = record_name(weights.record, i)->chars;
        Value weight = record_value(weights.record, i);
        if (find_joint(vm, skeleton, joint, span) == NO_JOINT) return false;
        if (weight.type != TYPE_LIST && !check_weight(vm, span, joint, weight)) return false;
        for (size_t j = 0; weight.type == TYPE_LIST && j < list_count(weight.list); j++) {
            Value item = list_get(weight.list, j);
            if (item.type == TYPE_SIGNAL) return vm_signal_error(vm, span, "a list of weights", item);
            if (!check_weight(vm, span, joint, item)) return false;
        }
    }
    return true;
}

static bool make_poser(Vm *vm, const Node *rig, Value *out) {
    Skeleton *skeleton = skeleton_of_value(vm, node_value(rig, Rig_skeleton), node_span(rig, Rig_skeleton));
    if (!skeleton) return false;
    Value given = node_value(rig, Rig_motion);
    Movement *motion =
        given.type == TYPE_NIL ? NULL : movement_for_skeleton(vm, given, skeleton, node_span(rig, Rig_motion));
    bool ok = (motion || given.type == TYPE_NIL) && check_weights(vm, rig, skeleton) &&
              poser_create(vm, skeleton, motion, motion_value_varies(given), node_value(rig, Rig_reach), out);
    movement_release(motion);
    skeleton_release(skeleton);
    return ok;
}

// The skin moves as one if any of it does, so that a walk sees all of its vertices or none.
static void settle_motion(Node *rig, bool pose_varies) {
    uint32_t skin = 0;
    for (uint32_t i = 1; i < rig->child_count; i++) skin |= rig->children[i]->traits;
    if ((rig->traits & skin & TRAIT_GEOMETRY) && (pose_varies || (skin & TRAIT_MOTION)))
        rig->traits |= TRAIT_OWN_MOTION | TRAIT_OWN_RESHAPING | TRAIT_MOTION;
}

static bool assemble(Vm *vm, const Node *written, Value poser, Value *out) {
    Value posed;
    if (!make_posed(vm, written, poser, &posed)) return false;
    Draft rig = {.kind = KIND_Rig, .span = written->span};
    for (uint32_t i = 0; i < written->property_count; i++) {
        value_retain(written->properties[i].value);
        array_push(&rig.properties, written->properties[i]);
    }
    array_push(&rig.children, posed.node);
    for (uint32_t i = 0; i < written->child_count; i++) array_push(&rig.children, written->children[i]);
    bool ok = draft_finish(vm, &rig, out);
    if (ok) settle_motion(out->node, poser_varies(poser_of(poser)));
    value_release(vm, posed);
    return ok;
}

bool rig_node_make(Vm *vm, const NodeBody *body, Value *out) {
    Value written, poser = value_nil();
    if (!scene_nodes.make(vm, &kinds[KIND_Rig], body, &written)) return false;
    bool ok = make_poser(vm, written.node, &poser) && assemble(vm, written.node, poser, out);
    value_release(vm, poser);
    value_release(vm, written);
    return ok;
}
