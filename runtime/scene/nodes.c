// Makes nodes for the VM: matches a body's fields to the kind's table, and sums up the subtree in Node.traits.
#include "runtime/scene/draft.h"
#include "runtime/scene/property.h"
#include "runtime/scene/subtree.h"
#include "runtime/scene/validate.h"
#include "runtime/vm/vm.h"

static Node *start(Vm *vm, const Kind *kind, Span span, size_t property_count, size_t child_count) {
    Node *node = node_create(vm, kind, span, property_count, child_count);
    node->traits = kind->traits;
    node->weight = node->depth = 1;
    return node;
}

static bool emits(Value emission) {
    if (emission.type == TYPE_SIGNAL) return true;
    for (int i = 0; i < type_width(emission.type); i++)
        if (emission.vector[i] > 0) return true;
    return false;
}

static inline void set(Node *node, size_t slot, PropertyId id, Value value, Span span) {
    const PropertySpec *spec = &property_specs[id];
    node->properties[slot] = (Property){value_retain(value), span, id};
    if (id < COMMON_COUNT) node->present |= (uint64_t)1 << id;
    if (value_is_object(value) && spec->inputs && !spec->only_shades && value_is_animated(value))
        node->traits |= TRAIT_OWN_MOTION | (id < COMMON_COUNT ? 0 : TRAIT_OWN_RESHAPING);
    if (spec->replaces_color) node->traits |= TRAIT_OWN_COLORS;
    if (id == Group_name) node->traits |= TRAIT_NAME;
    if (id == Group_material && emits(node_value(value.node, Material_emission))) node->traits |= TRAIT_LIGHT;
    if (id == Volume_emission && emits(value)) node->traits |= TRAIT_LIGHT;
}

static bool set_fields(Vm *vm, Node *node, const NodeBody *body, const char *kind_name, Value arguments) {
    for (size_t i = 0; i < body->field_count; i++) {
        const Field *field = &body->fields[i];
        PropertyId id = kind_find_property(node->kind, field->name->chars);
        if (id == PROPERTY_COUNT) {
            vm_error_at(vm, field->name_span, "`%s` has no property `%s`", kind_name, field->name->chars);
            return hint_property(vm, node->kind, arguments, field->name->chars);
        }
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (node->properties[earlier].id != id) continue;
            vm_error_at(vm, field->name_span, "`%s` is set twice", field->name->chars);
            return diag_note(vm->host.diags, body->fields[earlier].name_span, "it was first set here");
        }
        if (!validate_property(vm, id, field->value, field->value_span)) return false;
        set(node, i, id, field->value, field->value_span);
    }
    return true;
}

static bool adopt(Vm *vm, Node *node, Node *const *children, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Node *child = children[i];
        if (!node->kind->is_placed) return vm_error_at(vm, child->span, "`%s` holds no other nodes", node->kind->name);
        if (child->kind->id == KIND_Material) {
            vm_error_at(vm, child->span, "a Material cannot stand in the scene by itself");
            return diag_hint(vm->host.diags, "give it to a node, as in `Sphere { material: Material { ... } }`");
        }
        child->object.references++;
        node->children[i] = child;
        node->weight += child->weight;
        node->traits |= child->traits & SUBTREE_TRAITS;
        if (child->depth >= node->depth) node->depth = child->depth + 1;
    }
    return vm_check_limit(vm, LIMIT_NESTING, node->depth) && vm_check_limit(vm, LIMIT_INSTANCES, node->weight);
}

// All the copies count as moving if any variant does, or the shape that they stand on.
static bool settle_instances(Vm *vm, Node *node) {
    Value on = node_value(node, Instances_on), count = node_value(node, Instances_count);
    if ((node->traits | (on.type == TYPE_NODE ? on.node->traits : 0)) & TRAIT_MOTION) node->traits |= TRAIT_OWN_MOTION;
    if (on.type == TYPE_NODE) {
        node->weight += on.node->weight;
        if (on.node->depth >= node->depth) node->depth = on.node->depth + 1;
    }
    if (count.type == TYPE_NUMBER) node->weight += count.number;
    return vm_check_limit(vm, LIMIT_NESTING, node->depth) &&
           limit_check(vm->host.limits, LIMIT_INSTANCES, node->weight, vm->host.diags,
                       node_span(node, Instances_count));
}

static bool settle_traits(Vm *vm, Node *node) {
    const uint32_t seen_through_overlay = TRAIT_OVERLAY | TRAIT_PER_FRAME | TRAIT_NAME | TRAIT_FILM;
    if (node->kind->id == KIND_Overlay) node->traits &= seen_through_overlay | ~(uint32_t)SUBTREE_TRAITS;
    if (node->kind->id == KIND_Physics) node->traits &= ~(uint32_t)TRAIT_MEMBER;
    if (node->kind->id == KIND_Impostor) node->traits &= ~(uint32_t)(TRAIT_MOTION | TRAIT_LOD);
    if (node->kind->id == KIND_Morph && (node->traits & TRAIT_MOTION)) node->traits |= TRAIT_OWN_MOTION;
    if (node->kind->id == KIND_Instances && !settle_instances(vm, node)) return false;
    if ((node->traits & TRAIT_OWN_MOTION) && (node->traits & TRAIT_GEOMETRY)) node->traits |= TRAIT_MOTION;
    if (!node_has_common(node, Group_visible)) return true;
    Value visible = node_value(node, Group_visible);
    if (visible.type == TYPE_BOOL && !visible.boolean)
        node->traits = (node->traits & UNSEEN_TRAITS) | (node->traits & TRAIT_GEOMETRY ? TRAIT_HIDDEN : 0);
    if (visible.type != TYPE_SIGNAL || !(node->traits & TRAIT_FILM)) return true;
    return vm_error_at(vm, node_span(node, Group_visible), "a Film cannot come and go with time");
}

static bool finish(Vm *vm, Node *node, bool ok, Value *out) {
    if (ok && validate_node(vm, node) && settle_traits(vm, node)) {
        *out = value_of(&node->object);
        return true;
    }
    value_release(vm, value_of(&node->object));
    return false;
}

static bool make(Vm *vm, const Kind *kind, const NodeBody *body, Value *out) {
    Node *node = start(vm, kind, body->span, body->field_count, body->child_count);
    bool ok = set_fields(vm, node, body, kind->name, value_nil()) && adopt(vm, node, body->children, body->child_count);
    return finish(vm, node, ok, out);
}

void draft_set(Draft *draft, PropertyId id, Value value) {
    array_push(&draft->properties, (Property){value, draft->span, id});
}

void draft_free(Vm *vm, Draft *draft) {
    for (size_t i = 0; i < draft->properties.count; i++) value_release(vm, draft->properties.items[i].value);
    array_free(&draft->properties);
    array_free(&draft->children);
}

bool draft_finish(Vm *vm, Draft *draft, Value *out) {
    Node *node = start(vm, &kinds[draft->kind], draft->span, draft->properties.count, draft->children.count);
    bool ok = true;
    for (size_t i = 0; ok && i < draft->properties.count; i++) {
        const Property *property = &draft->properties.items[i];
        ok = validate_property(vm, (PropertyId)property->id, property->value, property->span);
        if (ok) set(node, i, (PropertyId)property->id, property->value, property->span);
    }
    ok = ok && adopt(vm, node, draft->children.items, draft->children.count);
    draft_free(vm, draft);
    return finish(vm, node, ok, out);
}

static bool dress(Vm *vm, String *kind_name, Node *inner, Value arguments, const NodeBody *outer, Value *out) {
    Node *node = start(vm, &kinds[KIND_Custom], outer->span, outer->field_count + 2, 1);
    set(node, outer->field_count, Custom_label, value_of(&kind_name->object), outer->span);
    set(node, outer->field_count + 1, Custom_arguments, arguments, outer->span);
    return finish(vm, node, set_fields(vm, node, outer, kind_name->chars, arguments) && adopt(vm, node, &inner, 1),
                  out);
}

static bool show_while(Vm *vm, Value condition, const NodeBody *body, Value *out) {
    Inputs others = value_inputs(condition) & ~READS(TIME);
    if (others) {
        Input input = (Input)__builtin_ctz(others);
        vm_error_at(vm, body->span, "a condition on nodes can vary with time, not with %s", input_name(input));
        return diag_note(vm->host.diags, value_origin(condition, input), "%s came in here", input_name(input));
    }
    for (size_t i = 0; i < body->child_count; i++) {
        if (body->children[i]->kind->id != KIND_Material) continue;
        vm_error_at(vm, body->span, "a signal cannot choose between Materials");
        return diag_hint(vm->host.diags, "put the `if` inside one, as in `roughness: if ... { 0 } else { 1 }`");
    }
    Node *node = start(vm, &kinds[KIND_Group], body->span, 1, body->child_count);
    set(node, 0, Group_visible, condition, body->span);
    return finish(vm, node, adopt(vm, node, body->children, body->child_count), out);
}

static bool retime(Vm *vm, Node *inner, Value time, Value *out) {
    if (!inner->kind->is_placed && inner->kind->id != KIND_Canvas)
        return vm_error(vm, "`at` cannot retime a %s", inner->kind->name);
    if (!validate_property(vm, Retimed_time, time, vm_span(vm))) return false;
    Node *node = start(vm, &kinds[KIND_Retimed], vm_span(vm), 1, 1);
    set(node, 0, Retimed_time, time, node->span);
    bool ok = adopt(vm, node, &inner, 1);
    if (time.type != TYPE_SIGNAL) node->traits &= ~(uint32_t)TRAIT_MOTION;
    return finish(vm, node, ok, out);
}

bool node_per_frame(Vm *vm, Value function, Value *out) {
    Node *node = start(vm, &kinds[KIND_PerFrame], vm_span(vm), 1, 0);
    set(node, 0, PerFrame_function, function, node->span);
    return finish(vm, node, true, out);
}

static void suggest_kind(Suggestion *suggestion) {
    for (const Kind *kind = kinds; kind < kinds + KIND_COUNT; kind++)
        if (!kind->is_internal) suggest_offer(suggestion, kind->name);
}

static const char *name_of_kind(const Kind *kind) { return kind->name; }

const NodeApi scene_nodes = {
    .group = &kinds[KIND_Group],
    .find_kind = kind_find,
    .suggest_kind = suggest_kind,
    .kind_name = name_of_kind,
    .make = make,
    .dress = dress,
    .show_while = show_while,
    .retime = retime,
    .field = node_field,
    .describe = node_describe,
};
