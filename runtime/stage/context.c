#include "runtime/stage/context.h"

#include "runtime/signal/reentry.h"
#include "runtime/stage/bodies.h"
#include "runtime/stage/placement.h"

#include <float.h>

Context pass_begin(Pass *pass, Vm *vm, double time, double fps) {
    *pass = (Pass){.vm = vm, .studio = vm->host.studio, .time = time, .fps = fps, .mark = graph_mark(vm->graph)};
    Context root = {.pass = pass, .transform = AFFINE_IDENTITY, .time = time, .frame_time = time};
    root.clock = root.paint.material_clock = s_input(vm->graph, INPUT_TIME, 0);
    value_scalars(vm, property_specs[Group_color].initial, root.paint.color);
    return root;
}

Context pass_begin_sample(Pass *pass, const Context *frame, double offset) {
    Context root = pass_begin(pass, frame->pass->vm, frame->time + offset, frame->pass->fps);
    pass->is_sample = true;
    root.frame_time = frame->time;
    root.eye = frame->eye;
    return root;
}

bool pass_recover(Pass *pass) {
    if (!pass->has_slipped) return false;
    pass->failed = pass->has_slipped = false;
    return true;
}

bool pass_end(Pass *pass, Span span) {
    graph_sweep(pass->vm->graph, pass->mark);
    if (graph_overflowed(pass->vm->graph))
        pass_check_limit(pass, LIMIT_SIGNAL, pass->vm->host.limits->most[LIMIT_SIGNAL] + 1, span);
    if (graph_failed(pass->vm->graph)) lab_fail(pass);
    return !pass->failed;
}

void pass_name_frame(const Pass *pass, Text *message) {
    double frame = pass->time * pass->fps;
    if (pass->fps > 0 && fabs(frame - round(frame)) < 1e-6)
        text_format(message, " at frame %.0f (%.6g s)", frame, pass->time);
    else if (pass->fps > 0 || pass->is_simulating)
        text_format(message, " at %.6g s", pass->time);
}

bool pass_error(Pass *pass, Span span, const char *format, ...) {
    if (pass->failed) return false;
    pass->failed = true;
    pass->has_slipped = pass->is_sample;
    if (pass->is_sample) return false;
    Text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    pass_name_frame(pass, &message);
    vm_error_at(pass->vm, span, "%s", message.chars);
    text_free(&message);
    return false;
}

bool pass_check_limit(Pass *pass, Limit limit, double amount, Span span) {
    const Host *host = &pass->vm->host;
    if (!pass->failed && !limit_check(host->limits, limit, amount, host->diags, span)) pass->failed = true;
    return !pass->failed;
}

void read_value(const Context *context, const Node *node, PropertyId id, Value value, int width, Scalar *out) {
    Vm *vm = context->pass->vm;
    const PropertySpec *spec = &property_specs[id];
    value_spread(vm, value, width, out);
    for (int i = 0; value.type == TYPE_SIGNAL && i < width; i++) {
        double number = scalar_at(vm->graph, out[i], context->time);
        if (!isfinite(number) && context->pass->is_sample) number = scalar_at(vm->graph, out[i], context->frame_time);
        if (!isfinite(number)) {
            pass_error(context->pass, node_span(node, id), "`%s` is %s", spec->name,
                       isnan(number) ? "NaN" : "infinite");
            number = 1;
        }
        out[i] = scalar(spec->least == spec->most ? number : fmin(fmax(number, spec->least), spec->most));
    }
}

double read_number(const Context *context, const Node *node, PropertyId id) {
    Value value = node_value(node, id);
    if (value.type == TYPE_NUMBER) return value.number;
    Scalar number;
    read_value(context, node, id, value, 1, &number);
    return number.number;
}

Vec3 read_item(const Context *context, const Node *node, PropertyId id, Value item) {
    Scalar parts[3] = {{0}};
    read_value(context, node, id, item, value_type(item) == TYPE_VEC2 ? 2 : 3, parts);
    return (Vec3){parts[0].number, parts[1].number, parts[2].number};
}

Vec3 read_vec3(const Context *context, const Node *node, PropertyId id) {
    const Property *property = node_property(node, id);
    const Value *value = property ? &property->value : &property_specs[id].initial;
    if (value->type == TYPE_VEC3) return (Vec3){value->vector[0], value->vector[1], value->vector[2]};
    return read_item(context, node, id, *value);
}

// A transform into the walk's space, as one into `space`. Exact where the two are the same.
static Affine space_within(const Affine *space, const Affine *transform) {
    if (hash_bytes(0, space, sizeof *space) == hash_bytes(0, transform, sizeof *transform) ||
        !isnormal(affine_determinant(space)))
        return AFFINE_IDENTITY;
    Affine back = affine_inverse(space);
    return affine_mul(&back, transform);
}

Context context_own_space(const Context *context) {
    Context root = *context;
    Affine steadied = context_steadied(context, &context->transform);
    root.eye.to_world = affine_mul(&context->eye.to_world, &steadied);
    root.transform = AFFINE_IDENTITY;
    root.has_drifted = false;
    if (root.enclosure.physics) root.enclosure.out = space_within(&context->transform, &context->enclosure.out);
    // Rounded, so that the noise in a turning parent's transform does not change the tessellation.
    if (root.detail > 0) root.detail = fmax((float)(root.detail / context_detail_from(context, 1)), FLT_MIN);
    return root;
}

void context_retime(const Context *context, Scalar *scalars, size_t count) {
    Graph *graph = context->pass->vm->graph;
    Inputs inputs = 0;
    for (size_t i = 0; i < count; i++) inputs |= scalar_inputs(scalars[i]);
    if (!(inputs & READS(TIME)) || context->clock.bits == s_input(graph, INPUT_TIME, 0).bits) return;
    Substitution clock = {.inputs = READS(TIME), .values[INPUT_TIME] = {context->clock}};
    graph_substitute(graph, &clock, scalars, count, scalars);
}

static void enter_color(Context *context, const Node *node) {
    Vm *vm = context->pass->vm;
    Value value = node_value(node, Group_color);
    Scalar color[3], *inherited = context->paint.color;
    context->paint.color_span = node_span(node, Group_color);
    if (value.type == TYPE_VEC3) {
        for (int i = 0; i < 3; i++) inherited[i] = scalar(value.vector[i]);
        return;
    }
    value_spread(vm, value, 3, color);
    context_retime(context, color, 3);
    if (value_inputs(value) & READS(COLOR)) {
        Substitution parent = {.inputs = READS(COLOR),
                               .values[INPUT_COLOR] = {inherited[0], inherited[1], inherited[2]}};
        graph_substitute(vm->graph, &parent, color, 3, color);
    }
    for (int i = 0; i < 3; i++) inherited[i] = color[i];
}

static void enter_colors(Context *context, const Node *node) {
    for (int i = 0; (node->traits & TRAIT_OWN_COLORS) && i < 3; i++)
        context->paint.color[i] = s_input(context->pass->vm->graph, INPUT_COLOR, i);
    if (node->traits & TRAIT_OWN_COLORS) context->paint.stamp.tinting = TINT_NONE;
    if (node_has_common(node, Group_color)) enter_color(context, node);
}

static double read_frame_number(const Context *context, const Node *node, PropertyId id) {
    if (!context->pass->is_sample) return read_number(context, node, id);
    Context frame = context_of_frame(context);
    return read_number(&frame, node, id);
}

// `moved` is the node's transform in this sample. One that flattens cannot be undone.
static void steady(Context *context, const Node *node, const Affine *moved) {
    if (!isnormal(affine_determinant(moved))) return;
    Context frame = context_of_frame(context);
    Affine local = placement_now(&frame, node), parent = context_steadied(context, &context->transform);
    Affine wanted = affine_mul(&parent, &local), back = affine_inverse(moved);
    context->steadying = affine_mul(&wanted, &back);
    context->has_drifted = true;
}

static void enter_placement(Context *context, const Node *node) {
    Affine local = placement_now(context, node);
    if (pass_recover(context->pass)) {
        Context frame = context_of_frame(context);
        local = placement_now(&frame, node);
    }
    Affine moved = affine_mul(&context->transform, &local);
    bool needs_steadying = context->is_pliant || context->detail > 0 || (node->traits & TRAIT_LOD);
    if (context->pass->is_sample && needs_steadying && context_node_moves(context, node)) steady(context, node, &moved);
    context->transform = moved;
}

// A Body is where the simulation has it, whatever stands between it and its Physics.
static void enter_body(Context *context, const Node *node) {
    Meeting meeting;
    Affine place, at_frame;
    if (!lab_meet_child(context, node, &meeting)) return;
    bool needs_steadying =
        context->pass->is_sample && (context->is_pliant || context->detail > 0 || (node->traits & TRAIT_LOD));
    if (!bodies_place(meeting.lab, meeting.member, meeting.time, &place) ||
        (needs_steadying && !bodies_place(meeting.lab, meeting.member, meeting.frame_time, &at_frame))) {
        lab_fail(context->pass);
        return;
    }
    context->transform = affine_mul(&meeting.out, &place);
    if (!needs_steadying || !isnormal(affine_determinant(&context->transform))) return;
    Affine out = context_steadied(context, &meeting.out), wanted = affine_mul(&out, &at_frame);
    Affine back = affine_inverse(&context->transform);
    context->steadying = affine_mul(&wanted, &back);
    context->has_drifted = true;
}

static void enter_clock(Context *context, const Node *node) {
    Scalar clock;
    value_scalars(context->pass->vm, node_value(node, Retimed_time), &clock);
    context_retime(context, &clock, 1);
    double time = read_number(context, node, Retimed_time);
    context->frame_time = context->pass->is_sample ? read_frame_number(context, node, Retimed_time) : time;
    context->time = time;
    context->clock = clock;
}

bool context_enter(Context *context, const Node *node) {
    if (node_has_common(node, Group_visible) && read_frame_number(context, node, Group_visible) == 0) return false;
    return context_enter_hidden(context, node);
}

bool context_enter_hidden(Context *context, const Node *node) {
    context->moves |= context_node_moves(context, node);
    if (node_has_common(node, Group_name)) context->name = node_value(node, Group_name).string;
    if (node->kind->id == KIND_Retimed) enter_clock(context, node);
    if (node->kind->id == KIND_Body && context->enclosure.physics)
        enter_body(context, node);
    else if (node_is_transformed(node))
        enter_placement(context, node);
    if (node_has_common(node, Group_detail))
        context->detail = context_detail_from(context, read_frame_number(context, node, Group_detail));
    if (node_has_common(node, Group_material)) {
        context->paint.material = node_value(node, Group_material).node;
        context->paint.material_clock = context->clock;
    }
    if (node->kind->id == KIND_Physics)
        context->enclosure = (Enclosure){node, 0, context->time, context->frame_time, context->transform};
    else if (context->enclosure.physics)
        context->enclosure.path = lab_path_to(context->enclosure.path, node);
    if (!context->pass->is_sample) enter_colors(context, node);
    return !context->pass->failed;
}
