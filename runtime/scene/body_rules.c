#include "runtime/scene/body_rules.h"

#include "runtime/scene/property.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/vm.h"

bool check_body(Vm *vm, const Node *node) {
    if (node_value(node, Body_mass).type == TYPE_SIGNAL) return true;
    double mass = node_value(node, Body_mass).number;
    if (mass > 0) return true;
    Value name = node_value(node, Group_name);
    if (name.type == TYPE_STRING)
        vm_error_at(vm, node_span(node, Body_mass), "the `mass` of Body \"%s\" must be more than 0, not %.14g",
                    name.string->chars, mass);
    else
        vm_error_at(vm, node_span(node, Body_mass), "`mass` must be more than 0, not %.14g", mass);
    return diag_hint(vm->host.diags, "a thing that nothing can move is a `Collider`");
}

enum {
    BALL = 1 << LINK_BALL,
    SPRING = 1 << LINK_SPRING,
    WITH_AXIS = BALL | 1 << LINK_HINGE | 1 << LINK_SLIDER,
};

static const struct {
    PropertyId id;
    int types;
} uses[] = {{Link_axis, WITH_AXIS},  {Link_limits, WITH_AXIS | SPRING},
            {Link_motor, WITH_AXIS}, {Link_stiffness, SPRING},
            {Link_damping, SPRING},  {Link_length, SPRING}};

static bool check_limits(Vm *vm, const Node *node, LinkType type) {
    Value limits = node_value(node, Link_limits);
    Span span = node_span(node, Link_limits);
    if (limits.type == TYPE_NIL) return true;
    if (type == LINK_BALL)
        return (limits.type == TYPE_NUMBER && limits.number >= 0 && limits.number <= 180) ||
               vm_error_at(vm, span, "a ball's `limits` must be one number: how far it swings, from 0 to 180 degrees");
    if (limits.type != TYPE_VEC2 || limits.vector[0] > limits.vector[1])
        return vm_error_at(vm, span, "`limits` must be two numbers, the least first");
    if (type == LINK_HINGE && (limits.vector[0] < -180 || limits.vector[1] > 180))
        return vm_error_at(vm, span, "a hinge's `limits` must be between -180 and 180");
    return type != LINK_SPRING || limits.vector[0] >= 0 ||
           vm_error_at(vm, span, "a spring's `limits` are lengths, so they cannot be negative");
}

bool check_link(Vm *vm, const Node *node) {
    LinkType type = (LinkType)node_choice(node, Link_type);
    size_t count = list_count(node_value(node, Link_between).list);
    if (count < 1 || count > 2)
        return vm_error_at(vm, node_span(node, Link_between), "`between` needs one or two names, but has %zu", count);
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (node_property(node, uses[i].id) && !(uses[i].types >> type & 1))
            return vm_error_at(vm, node_span(node, uses[i].id), "a \"%s\" Link has no use for `%s`",
                               property_specs[Link_type].choices[type], property_specs[uses[i].id].name);
    if (node_property(node, Link_strength) && !node_property(node, Link_motor))
        return vm_error_at(vm, node_span(node, Link_strength), "`strength` does nothing without `motor`");
    return check_limits(vm, node, type);
}
