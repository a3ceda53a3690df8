// The rules that tie a node's properties to each other.
#include "runtime/scene/validate.h"

#include "runtime/scene/body_rules.h"
#include "runtime/scene/membership.h"
#include "runtime/scene/property.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/vm.h"

static bool check_required(Vm *vm, const Node *node) {
    for (PropertyId id = node->kind->first; id < PROPERTY_COUNT && property_specs[id].kind == node->kind->id; id++) {
        if (!property_specs[id].is_required || node_property(node, id)) continue;
        vm_error_at(vm, node->span, "`%s` needs `%s`", node->kind->name, property_specs[id].name);
        return diag_hint(vm->host.diags, "`%s`: %s", property_specs[id].name, property_specs[id].help);
    }
    return true;
}

static bool check_not_zero(Vm *vm, const Node *node, PropertyId id) {
    Value value = node_value(node, id);
    if (value.type != TYPE_VEC3 || value.vector[0] != 0 || value.vector[1] != 0 || value.vector[2] != 0) return true;
    return vm_error_at(vm, node_span(node, id), "`%s` is (0, 0, 0), which points nowhere", property_specs[id].name);
}

static bool check_needs(Vm *vm, const Node *node, PropertyId id, PropertyId needed) {
    if (!node_property(node, id) || node_property(node, needed)) return true;
    return vm_error_at(vm, node_span(node, id), "`%s` does nothing without `%s`", property_specs[id].name,
                       property_specs[needed].name);
}

static bool check_turning(Vm *vm, const Node *node) {
    if (!(node->present & (1u << Group_look_at | 1u << Group_forward | 1u << Group_up))) return true;
    if (!node_has_common(node, Group_look_at))
        return check_needs(vm, node, Group_forward, Group_look_at) && check_needs(vm, node, Group_up, Group_look_at);
    if (node_has_common(node, Group_rotate)) {
        vm_error_at(vm, node_span(node, Group_rotate), "`look_at` takes the place of `rotate`, so only one can be set");
        return diag_hint(vm->host.diags, "to do both, put one of them on a Group around this node; `up` gives a roll");
    }
    return check_not_zero(vm, node, Group_forward) && check_not_zero(vm, node, Group_up);
}

// A `per_frame` has the trait whatever it turns out to hold.
static bool holds_volume(const Node *node) {
    for (uint32_t i = 0; (node->traits & TRAIT_VOLUME) && i < node->child_count; i++)
        if (holds_volume(node->children[i])) return true;
    return node->kind->id != KIND_PerFrame && (node->traits & node->kind->traits & TRAIT_VOLUME);
}

static bool check_no_volume(Vm *vm, const Node *node, PropertyId id) {
    if (!node_has_common(node, id) || !holds_volume(node)) return true;
    vm_error_at(vm, node_span(node, id), "`%s` moves surfaces, and a Volume has none", property_specs[id].name);
    return diag_hint(vm->host.diags, "warp its formula instead, as in `density: at(cloud, pos: twist(@pos, -90))`");
}

// A light, a camera or a volume has the properties of surfaces only to hand them to its children.
static void warn_of_idle_properties(Vm *vm, const Node *node) {
    static const PropertyId of_surfaces[] = {Group_material, Group_color, Group_deform, Group_displace, Group_detail};
    bool has_no_surface = node->kind->traits & (TRAIT_FIXTURE | TRAIT_VOLUME);
    if (!has_no_surface || node->child_count || node->kind->is_internal) return;
    for (size_t i = 0; i < COUNT_OF(of_surfaces); i++) {
        PropertyId id = of_surfaces[i];
        if (!node_has_common(node, id)) continue;
        diag_warning(vm->host.diags, node_span(node, id), "`%s` does nothing here: a %s has no surface%s",
                     property_specs[id].name, node->kind->name,
                     node->kind->traits & TRAIT_VOLUME ? ", and its colour is `albedo`" : "");
    }
}

static bool check_film(Vm *vm, const Node *node) {
    double depth = node_value(node, Film_depth).number;
    if (depth != 8 && depth != 16)
        return vm_error_at(vm, node_span(node, Film_depth), "`depth` must be 8 or 16, not %.14g", depth);
    Scalar size[2];
    value_spread(vm, node_value(node, Film_size), 2, size);
    return limit_check(vm->host.limits, LIMIT_PIXELS, size[0].number * size[1].number, vm->host.diags,
                       node_span(node, Film_size));
}

// A list with an item for each of `points`, if it is a list at all.
static bool check_by_point(Vm *vm, const Node *node, PropertyId id, size_t point_count) {
    Value list = node_value(node, id);
    if (list.type != TYPE_LIST || list_count(list.list) == point_count) return true;
    return vm_error_at(vm, node_span(node, id), "`%s` needs an item for each of the %zu points, but has %zu",
                       property_specs[id].name, point_count, list_count(list.list));
}

static bool check_face(Vm *vm, Value face, size_t index, size_t point_count, Span span) {
    size_t corners = face.type == TYPE_LIST ? list_count(face.list) : 3;
    if (corners < 3) return vm_error_at(vm, span, "`faces[%zu]` has %zu corners, but a face needs 3", index, corners);
    for (size_t i = 0; i < corners; i++) {
        Value corner = face.type == TYPE_LIST ? list_get(face.list, i) : value_number(face.vector[i]);
        if (corner.type == TYPE_SIGNAL) return vm_signal_error(vm, span, "an index in `faces`", corner);
        if (corner.type != TYPE_NUMBER)
            return vm_error_at(vm, span, "`faces[%zu]` must hold numbers, not a %s", index, type_name(corner.type));
        if (corner.number >= 0 && corner.number < (double)point_count && corner.number == floor(corner.number))
            continue;
        vm_error_at(vm, span, "`faces[%zu]` has the index %.14g, but there are %zu points", index, corner.number,
                    point_count);
        return diag_hint(vm->host.diags, "indexes are whole numbers, from 0");
    }
    return true;
}

static bool check_mesh(Vm *vm, const Node *node) {
    if (node_property(node, Mesh_normals) && node_value(node, Mesh_subdivide).number > 0)
        return vm_error_at(vm, node_span(node, Mesh_normals), "`subdivide` makes its own normals, so leave these out");
    size_t point_count = list_count(node_value(node, Mesh_points).list);
    const List *faces = node_value(node, Mesh_faces).list;
    for (size_t i = 0; i < list_count(faces); i++)
        if (!check_face(vm, list_get(faces, i), i, point_count, node_span(node, Mesh_faces))) return false;
    return check_by_point(vm, node, Mesh_normals, point_count) && check_by_point(vm, node, Mesh_uvs, point_count) &&
           check_by_point(vm, node, Mesh_colors, point_count);
}

static bool check_points(Vm *vm, const Node *node) {
    size_t count = list_count(node_value(node, Points_points).list);
    return vm_check_limit(vm, LIMIT_INSTANCES, (double)count) && check_by_point(vm, node, Points_radius, count) &&
           check_by_point(vm, node, Points_colors, count);
}

static bool check_at_least(Vm *vm, const Node *node, PropertyId id, size_t least) {
    size_t count = list_count(node_value(node, id).list);
    return count >= least || vm_error_at(vm, node_span(node, id), "`%s` needs at least %zu points, but has %zu",
                                         property_specs[id].name, least, count);
}

static bool check_hole(Vm *vm, const List *hole, size_t index, Span span) {
    for (size_t i = 0; i < list_count(hole); i++) {
        Value corner = list_get(hole, i);
        if (corner.type == TYPE_SIGNAL) return vm_signal_error(vm, span, "a point in `holes`", corner);
        if (corner.type != TYPE_VEC2)
            return vm_error_at(vm, span, "`holes[%zu]` must hold vec2s, not a %s", index, type_name(corner.type));
        if (!isfinite(corner.vector[0]) || !isfinite(corner.vector[1]))
            return vm_error_at(vm, span, "`holes[%zu][%zu]` is NaN or infinite", index, i);
    }
    return list_count(hole) >= 3 ||
           vm_error_at(vm, span, "`holes[%zu]` needs at least 3 points, but has %zu", index, list_count(hole));
}

static bool check_extrude(Vm *vm, const Node *node) {
    Value holes = node_value(node, Extrude_holes);
    for (size_t i = 0; holes.type == TYPE_LIST && i < list_count(holes.list); i++)
        if (!check_hole(vm, list_get(holes.list, i).list, i, node_span(node, Extrude_holes))) return false;
    return check_at_least(vm, node, Extrude_profile, 3);
}

static bool check_tube(Vm *vm, const Node *node) {
    if (node_property(node, Tube_ends) && node_value(node, Tube_closed).boolean)
        return vm_error_at(vm, node_span(node, Tube_ends), "a closed tube has no `ends`");
    return check_by_point(vm, node, Tube_radius, list_count(node_value(node, Tube_points).list));
}

// `verb` is what the node does to them.
static bool check_only_surfaces(Vm *vm, const Node *node, const char *verb) {
    const uint32_t not_surfaces = TRAIT_FIXTURE | TRAIT_FILM | TRAIT_VOLUME | TRAIT_OVERLAY;
    for (size_t i = 0; i < node->child_count; i++) {
        const Node *child = node->children[i];
        if (!(child->traits & TRAIT_PER_FRAME) && (child->traits & not_surfaces))
            return vm_error_at(vm, child->span, "`%s` %s surfaces, so all else must stand outside it", node->kind->name,
                               verb);
    }
    return true;
}

static bool check_lod(Vm *vm, const Node *node) {
    if (!node->child_count) return vm_error_at(vm, node->span, "`Lod` needs children, from fine to coarse");
    Value distances = node_value(node, Lod_distances);
    Span span = node_span(node, Lod_distances);
    size_t count = distances.type == TYPE_LIST ? list_count(distances.list) : 1, children = node->child_count;
    if (count != children && count != children - 1)
        return vm_error_at(vm, span, "`distances` needs %zu, or %zu to draw nothing beyond the last, but has %zu",
                           children - 1, children, count);
    for (size_t i = 1; i < count; i++) {
        Value near = list_get(distances.list, i - 1), far = list_get(distances.list, i);
        if (near.type == TYPE_NUMBER && far.type == TYPE_NUMBER && far.number < near.number)
            return vm_error_at(vm, span, "`distances` must rise, but %.14g follows %.14g", far.number, near.number);
    }
    return check_only_surfaces(vm, node, "chooses between");
}

static bool check_morph(Vm *vm, const Node *node) {
    if (!node->child_count) return vm_error_at(vm, node->span, "`Morph` needs children: the base, then its targets");
    if (!check_only_surfaces(vm, node, "blends")) return false;
    Value weights = node_value(node, Morph_weights);
    size_t count = weights.type == TYPE_LIST ? list_count(weights.list) : 1, wanted = node->child_count - 1;
    return weights.type == TYPE_NIL || count == wanted ||
           vm_error_at(vm, node_span(node, Morph_weights),
                       "`weights` needs %zu, one for each child after the first, but has %zu", wanted, count);
}

// The first node in a tree that a scene has no use for many of, or NULL.
static const Node *find_uncopyable(const Node *node) {
    KindId kind = node->kind->id;
    if (kind == KIND_Camera || kind == KIND_Film || kind == KIND_Overlay || kind == KIND_Canvas) return node;
    const Node *found = NULL;
    if (node->traits & (TRAIT_FIXTURE | TRAIT_FILM | TRAIT_OVERLAY))
        for (uint32_t i = 0; !found && i < node->child_count; i++) found = find_uncopyable(node->children[i]);
    return found;
}

static bool check_instances(Vm *vm, const Node *node) {
    if (!node->child_count) return vm_error_at(vm, node->span, "`Instances` needs a child to copy");
    const Node *single = find_uncopyable(node);
    if (single) return vm_error_at(vm, single->span, "`Instances` cannot copy this %s", single->kind->name);
    if (!check_needs(vm, node, Instances_density, Instances_on) ||
        !check_needs(vm, node, Instances_spacing, Instances_on) ||
        !check_needs(vm, node, Instances_phases, Instances_delay))
        return false;
    if (!node_property(node, Instances_count) && !(node_value(node, Instances_spacing).number > 0))
        return vm_error_at(vm, node->span, "`Instances` needs `count`, or a `spacing` to fill `on` with");
    for (PropertyId id = Instances_position; id <= Instances_delay && !node_property(node, Instances_on); id++) {
        Inputs surface = value_inputs(node_value(node, id)) & (READS(POS) | READS(NORMAL));
        if (surface)
            return vm_error_at(vm, node_span(node, id), "`%s` reads %s, which a copy has only with `on`",
                               property_specs[id].name, input_name((Input)__builtin_ctz(surface)));
    }
    return true;
}

static bool check_particles(Vm *vm, const Node *node) {
    const Node *single = find_uncopyable(node);
    if (single) return vm_error_at(vm, single->span, "`Particles` cannot copy this %s", single->kind->name);
    Value mass = node_value(node, Particles_mass);
    if (mass.type == TYPE_NUMBER && mass.number == 0)
        return vm_error_at(vm, node_span(node, Particles_mass), "`mass` must be above 0");
    for (PropertyId id = Particles_rotation; id <= Particles_scaling && !node->child_count; id++)
        if (node_property(node, id))
            return vm_error_at(vm, node_span(node, id), "`%s` needs a child to draw; a ball has only its `radius`",
                               property_specs[id].name);
    return check_needs(vm, node, Particles_stop, Particles_rate);
}

static bool check_joint(Vm *vm, const Node *node) {
    if (!check_not_zero(vm, node, Joint_axis) || !check_needs(vm, node, Joint_limits, Joint_axis)) return false;
    Value limits = node_value(node, Joint_limits);
    if (limits.type != TYPE_VEC2 || limits.vector[0] <= limits.vector[1]) return true;
    return vm_error_at(vm, node_span(node, Joint_limits), "`limits` must have the least turn first");
}

bool validate_node(Vm *vm, const Node *node) {
    if (!check_required(vm, node) || !check_turning(vm, node) || !check_membership(vm, node)) return false;
    if (!check_no_volume(vm, node, Group_deform) || !check_no_volume(vm, node, Group_displace)) return false;
    warn_of_idle_properties(vm, node);
    switch (node->kind->id) {
    case KIND_Body: return check_body(vm, node);
    case KIND_Link: return check_not_zero(vm, node, Link_axis) && check_link(vm, node);
    case KIND_Film: return check_film(vm, node);
    case KIND_Sun: return check_not_zero(vm, node, Sun_direction);
    case KIND_Instances: return check_instances(vm, node);
    case KIND_Particles: return check_particles(vm, node);
    case KIND_Lamp: return check_needs(vm, node, Lamp_softness, Lamp_cone);
    case KIND_Points: return check_points(vm, node);
    case KIND_Tube: return check_tube(vm, node);
    case KIND_Lathe: return check_at_least(vm, node, Lathe_profile, 2);
    case KIND_Extrude: return check_extrude(vm, node);
    case KIND_Mesh: return check_mesh(vm, node);
    case KIND_Lod: return check_lod(vm, node);
    case KIND_Impostor: return check_only_surfaces(vm, node, "pictures");
    case KIND_Joint: return check_joint(vm, node);
    case KIND_Aim: return check_not_zero(vm, node, Aim_axis);
    case KIND_Morph: return check_morph(vm, node);
    default: return true;
    }
}
