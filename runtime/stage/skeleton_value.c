#include "runtime/stage/skeleton_value.h"

#include "lang/base/hash.h"
#include "runtime/scene/draft.h"
#include "runtime/stage/motion_value.h"
#include "runtime/stage/placement.h"
#include "runtime/stage/vector_value.h"
#include "runtime/vm/collections.h"

static const double RADIANS_PER_DEGREE = M_PI / 180;
enum { MOST_NAMES_LISTED = 24 };

typedef struct {
    Asset asset;
    Skeleton *skeleton;
} KeptSkeleton;

bool node_is_skeletal(const Node *node) {
    KindId kind = node->kind->id;
    if (kind != KIND_Group && kind != KIND_Custom) return kind == KIND_Joint;
    for (uint32_t i = 0; i < node->child_count; i++)
        if (node_is_skeletal(node->children[i])) return true;
    return false;
}

Affine skeletal_placement(Vm *vm, const Node *node) {
    Pass pass;
    Context root = pass_begin(&pass, vm, 0, 0);
    return placement_now(&root, node);
}

static SVec3 svec3_of(Vec3 v) { return svec3(v.x, v.y, v.z); }

Value value_of_affine(Vm *vm, const Affine *transform) {
    SAffine m = {svec3_of(transform->x), svec3_of(transform->y), svec3_of(transform->z), svec3_of(transform->origin)};
    Scalar parts[MAX_WIDTH];
    saffine_store(&m, parts);
    return value_from_scalars(vm, TYPE_TRANSFORM, parts);
}

static bool check_at_rest(Vm *vm, const Node *node) {
    for (PropertyId id = Group_translate; id <= Group_up; id++) {
        if (!value_is_animated(node_value(node, id))) continue;
        vm_error_at(vm, node_span(node, id), "`%s` is a rest pose here, so it cannot vary", property_specs[id].name);
        return diag_hint(vm->host.diags,
                         "move a joint through the Rig, as in `motion: { elbow: rotate_z(time * 90) }`");
    }
    for (PropertyId id = Group_deform; id <= Group_displace; id++)
        if (node_has_common(node, id))
            return vm_error_at(vm, node_span(node, id), "`%s` cannot bend a skeleton: put it on the Rig or on a shape",
                               property_specs[id].name);
    return true;
}

// Gives its index, or NO_JOINT with an error.
static int add_joint(Vm *vm, Skeleton *skeleton, const Node *node, int parent, const Affine *rest) {
    if (!node_has_common(node, Group_name)) {
        vm_error_at(vm, node->span, "a Joint of a skeleton needs a `name`");
        return NO_JOINT;
    }
    const char *name = node_value(node, Group_name).string->chars;
    if (skeleton_find(skeleton, name) != NO_JOINT) {
        vm_error_at(vm, node_span(node, Group_name), "the skeleton has two joints named \"%s\"", name);
        return NO_JOINT;
    }
    int index = skeleton_add(skeleton, name, parent, trs_from_affine(rest));
    Joint *joint = &skeleton->joints.items[index];
    joint->tip = vec3_of(node_value(node, Joint_tip));
    Value axis = node_value(node, Joint_axis), limits = node_value(node, Joint_limits);
    if (axis.type == TYPE_VEC3) joint->axis = vec3_normalize(vec3_of(axis));
    if (limits.type == TYPE_VEC2) {
        joint->least = limits.vector[0] * RADIANS_PER_DEGREE;
        joint->most = limits.vector[1] * RADIANS_PER_DEGREE;
    }
    return index;
}

// `offset` is that of the groups between the node and the joint `parent`.
static bool add_joints(Vm *vm, Skeleton *skeleton, const Node *node, int parent, const Affine *offset) {
    if (!check_at_rest(vm, node)) return false;
    Affine own = skeletal_placement(vm, node), local = affine_mul(offset, &own);
    if (node->kind->id == KIND_Joint) {
        parent = add_joint(vm, skeleton, node, parent, &local);
        if (parent == NO_JOINT) return false;
        local = AFFINE_IDENTITY;
    }
    for (uint32_t i = 0; i < node->child_count; i++)
        if (node_is_skeletal(node->children[i]) && !add_joints(vm, skeleton, node->children[i], parent, &local))
            return false;
    return true;
}

static bool add_root(Vm *vm, Skeleton *skeleton, Value root, Span span) {
    if (root.type == TYPE_NODE && node_is_skeletal(root.node))
        return add_joints(vm, skeleton, root.node, NO_JOINT, &AFFINE_IDENTITY);
    if (root.type == TYPE_NODE)
        return vm_error_at(vm, span, "a skeleton must be a Joint or a list of them, not a %s",
                           node_kind_name(root.node));
    return vm_error_at(vm, span, "a skeleton must be a Joint or a list of them, not %s", described(root).text);
}

static void kept_destroy(Vm *vm, Asset *asset) {
    (void)vm;
    skeleton_release(((KeptSkeleton *)asset)->skeleton);
}

Skeleton *skeleton_of_value(Vm *vm, Value value, Span span) {
    Assets *assets = &vm->host.studio->assets;
    uint64_t digest = hash_pointer(KIND_Joint, value_is_object(value) ? value.object : NULL);
    KeptSkeleton *kept = assets_find(assets, digest);
    if (kept) return skeleton_retain(kept->skeleton);

    Skeleton *skeleton = skeleton_create();
    bool ok = value.type == TYPE_LIST || add_root(vm, skeleton, value, span);
    for (size_t i = 0; ok && value.type == TYPE_LIST && i < list_count(value.list); i++)
        ok = add_root(vm, skeleton, list_get(value.list, i), span);
    if (ok && !skeleton->joints.count) ok = vm_error_at(vm, span, "a skeleton needs at least one Joint");
    if (!ok) {
        skeleton_release(skeleton);
        return NULL;
    }
    kept = mem_alloc(1, sizeof *kept);
    *kept = (KeptSkeleton){{kept_destroy, value, .bytes = skeleton->joints.count * sizeof(Joint)}, skeleton};
    assets_add(assets, digest, &kept->asset);
    return skeleton_retain(skeleton);
}

// A file may use a name twice, and a script may not.
static Value unique_name(Vm *vm, const Skeleton *skeleton, int index) {
    Text name = {0};
    text_add(&name, skeleton->joints.items[index].name);
    const char *own = skeleton->joints.items[index].name;
    if (skeleton_find(skeleton, own) != index) text_format(&name, "#%d", index);
    Value value = value_string(vm, name.length ? name.chars : "", name.length);
    text_free(&name);
    return value;
}

static void draft_joint(Vm *vm, Draft *draft, const Skeleton *skeleton, int index) {
    const Joint *joint = &skeleton->joints.items[index];
    Quat q = joint->rest.rotate;
    Vec3 scale = joint->rest.scale;
    draft_set(draft, Group_name, unique_name(vm, skeleton, index));
    draft_set(draft, Group_translate, value_of_vec3(joint->rest.translate));
    if (vec3_length(quat_vector(q)) > 0)
        draft_set(draft, Group_rotate,
                  value_from_scalars(vm, TYPE_QUAT, (Scalar[]){scalar(q.w), scalar(q.x), scalar(q.y), scalar(q.z)}));
    if (scale.x != 1 || scale.y != 1 || scale.z != 1) draft_set(draft, Group_scale, value_of_vec3(scale));
    if (vec3_length(joint->tip) > 0) draft_set(draft, Joint_tip, value_of_vec3(joint->tip));
    if (vec3_length(joint->axis) == 0) return;
    draft_set(draft, Joint_axis, value_of_vec3(joint->axis));
    if (isfinite(joint->least) && isfinite(joint->most))
        draft_set(draft, Joint_limits, value_vec2(joint->least / RADIANS_PER_DEGREE, joint->most / RADIANS_PER_DEGREE));
}

static void reverse_children(Draft *draft) {
    for (size_t i = 0, j = draft->children.count; i + 1 < j; i++, j--) {
        Node *first = draft->children.items[i];
        draft->children.items[i] = draft->children.items[j - 1];
        draft->children.items[j - 1] = first;
    }
}

// Writes a node for each joint, last to first, since children come after their parents.
static bool make_joints(Vm *vm, const Skeleton *skeleton, Value *nodes) {
    size_t count = skeleton->joints.count;
    Draft *drafts = mem_zeroed(count, sizeof *drafts);
    bool ok = true;
    for (size_t i = count; ok && i-- > 0;) {
        drafts[i].kind = KIND_Joint;
        drafts[i].span = vm_span(vm);
        draft_joint(vm, &drafts[i], skeleton, (int)i);
        reverse_children(&drafts[i]);
        ok = draft_finish(vm, &drafts[i], &nodes[i]);
        int parent = skeleton->joints.items[i].parent;
        if (ok && parent != NO_JOINT) array_push(&drafts[parent].children, nodes[i].node);
    }
    for (size_t i = 0; i < count; i++) draft_free(vm, &drafts[i]);
    free(drafts);
    return ok;
}

Value value_of_skeleton(Vm *vm, const Skeleton *skeleton) {
    size_t count = skeleton->joints.count;
    Value *nodes = mem_zeroed(count, sizeof *nodes), roots = list_create(vm, 1);
    bool ok = make_joints(vm, skeleton, nodes);
    for (size_t i = 0; i < count; i++) {
        if (ok && skeleton->joints.items[i].parent == NO_JOINT) ok = list_push(vm, roots.list, value_retain(nodes[i]));
        value_release(vm, nodes[i]);
    }
    free(nodes);
    Value result = !ok ? value_nil() : value_retain(list_count(roots.list) == 1 ? list_get(roots.list, 0) : roots);
    value_release(vm, roots);
    return result;
}

int find_joint(Vm *vm, const Skeleton *skeleton, const char *name, Span span) {
    int joint = skeleton_find(skeleton, name);
    if (joint != NO_JOINT) return joint;
    vm_error_at(vm, span, "the skeleton has no joint \"%s\"", name);
    Suggestion suggestion = {.word = name};
    Text names = {0};
    for (size_t i = 0; i < skeleton->joints.count; i++) {
        const char *other = skeleton->joints.items[i].name;
        suggest_offer(&suggestion, other);
        if (i < MOST_NAMES_LISTED) text_format(&names, "%s%s", i ? ", " : "", other);
        if (i == MOST_NAMES_LISTED) text_add(&names, ", ...");
    }
    if (suggestion.best)
        suggest_hint(&suggestion, vm->host.diags);
    else if (names.length)
        diag_hint(vm->host.diags, "it has %s", names.chars);
    text_free(&names);
    return NO_JOINT;
}
