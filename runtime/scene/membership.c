#include "runtime/scene/membership.h"

#include "runtime/scene/property.h"
#include "runtime/vm/vm.h"

// The first node beneath whose kind has `trait`, looking only in those that have one of `through`. NULL if none has.
static const Node *find_beneath(const Node *node, uint32_t trait, uint32_t through) {
    for (uint32_t i = 0; i < node->child_count; i++) {
        const Node *child = node->children[i];
        if (!(child->traits & through)) continue;
        const Node *found = child->kind->traits & trait ? child : find_beneath(child, trait, through);
        if (found) return found;
    }
    return NULL;
}

static const Node *find_simulated(const Node *node) {
    if (!(node->traits & TRAIT_MEMBER) || node->kind->id == KIND_Collider) return NULL;
    const Node *found = node->kind->traits & TRAIT_MEMBER ? node : NULL;
    for (uint32_t i = 0; !found && i < node->child_count; i++) found = find_simulated(node->children[i]);
    return found;
}

static bool check_physics(Vm *vm, const Node *node) {
    const Node *inner = find_beneath(node, TRAIT_PHYSICS, TRAIT_PHYSICS);
    if (inner) {
        vm_error_at(vm, inner->span, "a `Physics` cannot be inside another");
        return diag_hint(vm->host.diags, "put them side by side, or make this one a Group");
    }
    inner = find_beneath(node, TRAIT_PER_FRAME, TRAIT_PER_FRAME | TRAIT_HIDDEN);
    if (!inner) return true;
    vm_error_at(vm, inner->span, "`per_frame` cannot be inside a `Physics`");
    return diag_hint(vm->host.diags, "a simulation does not depend on frames: use signals of `time`");
}

static bool check_clock(Vm *vm, const Node *node) {
    const Node *member = node_value(node, Retimed_time).type == TYPE_SIGNAL ? NULL : find_simulated(node);
    if (!member) return true;
    vm_error_at(vm, node->span, "`at` cannot stop the clock of one %s", member->kind->name);
    return diag_hint(vm->host.diags, "give `at` the whole `Physics`");
}

bool check_membership(Vm *vm, const Node *node) {
    KindId kind = node->kind->id;
    if (kind == KIND_Physics) return check_physics(vm, node);
    if (!(node->traits & TRAIT_MEMBER) || kind == KIND_Group || kind == KIND_Custom) return true;
    if (kind == KIND_Retimed) return check_clock(vm, node);
    const Node *member = find_beneath(node, TRAIT_MEMBER, TRAIT_MEMBER);
    if (!member) return true;
    vm_error_at(vm, member->span, "`%s` cannot be inside `%s`", member->kind->name, node->kind->name);
    if (kind == KIND_Instances && member->kind->id != KIND_Collider)
        return diag_hint(vm->host.diags, "make many with `for`, or copy the whole `Physics`");
    return diag_hint(vm->host.diags, "only groups and a script's own kinds may stand between it and its `Physics`");
}

bool check_no_loose_member(Vm *vm, const Node *tree) {
    if (!(tree->traits & TRAIT_MEMBER)) return true;
    const Node *member = tree->kind->traits & TRAIT_MEMBER ? tree : find_beneath(tree, TRAIT_MEMBER, TRAIT_MEMBER);
    vm_error_at(vm, member->span, "`%s` must be inside a `Physics`", member->kind->name);
    return diag_hint(vm->host.diags, "as in `Physics { %s { ... } }`", member->kind->name);
}
