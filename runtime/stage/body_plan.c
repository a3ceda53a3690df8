#include "runtime/stage/body_plan.h"

#include "lang/base/suggest.h"
#include "runtime/scene/body_rules.h"
#include "runtime/stage/placement.h"
#include "runtime/vm/collections.h"

#include <string.h>

static const size_t NEVER = (size_t)1 << 50; // in steps

bool member_error(const Lab *lab, const Member *member, double time, Span span, const char *problem) {
    const char *kind = member->node->kind->name;
    if (!member->name) return lab_error(lab, time, span, "this %s %s", kind, problem);
    return lab_error(lab, time, span, "%s \"%s\" %s", kind, member->name->chars, problem);
}

static bool refuse(const Lab *lab, const Member *member, Pass *pass, Span span, const char *problem) {
    if (!pass->failed) member_error(lab, member, pass->time, span, problem);
    return lab_fail(pass);
}

Affine body_keys_at(const Lab *lab, const PlannedBody *body, double time) {
    double parts[MAX_WIDTH];
    for (int i = 0; i < MAX_WIDTH; i++) parts[i] = scalar_at(lab->vm->graph, body->keys[i], time);
    Affine transform;
    memcpy(&transform, parts, sizeof transform);
    return transform;
}

static bool moves(const SAffine *transform) {
    Scalar parts[MAX_WIDTH];
    saffine_store(transform, parts);
    Inputs inputs = 0;
    for (int i = 0; i < MAX_WIDTH; i++) inputs |= scalar_inputs(parts[i]);
    return inputs != 0;
}

static Span span_of_keys(const Node *node) {
    for (PropertyId id = Group_translate; id <= Group_up; id++)
        if (value_is_animated(node_value(node, id))) return node_span(node, id);
    return node->span;
}

// Enters the body and what is above it, and keeps their transforms as one formula.
static bool read_keys(const Lab *lab, PlannedBody *body, Context *context) {
    const Member *member = body->member;
    SAffine keys;
    for (size_t i = 0; i <= member->ancestors.count; i++) {
        const Node *node = i < member->ancestors.count ? member->ancestors.items[i] : member->node;
        SAffine local = placement_signal(context, node);
        if (moves(&local) && !node_property(member->node, Body_release)) {
            vm_error_at(lab->vm, span_of_keys(node), "this moves a Body, which then needs a `release`");
            diag_hint(lab->vm->host.diags, "a Body follows its keys until `release: 1s`, and a `Collider` for ever");
            return lab_fail(context->pass);
        }
        keys = i ? saffine_mul(lab->vm->graph, &keys, &local) : local;
        if (!lab_enter(context, node)) return false;
    }
    saffine_store(&keys, body->keys);
    for (int i = 0; i < MAX_WIDTH; i++) scalar_retain(body->keys[i]);
    return true;
}

// Retained, and 0 if it is not set and has no default.
static Scalar keep_number(const Context *context, const Node *node, PropertyId id, double unit) {
    Vm *vm = context->pass->vm;
    Scalar number = scalar(0);
    if (node_value(node, id).type != TYPE_NIL) value_spread(vm, node_value(node, id), 1, &number);
    context_retime(context, &number, 1);
    number = s_mul(vm->graph, number, scalar(unit));
    scalar_retain(number);
    return number;
}

static void read_force(const Lab *lab, PlannedBody *body, const Context *context) {
    Value force = node_value(body->member->node, Body_force);
    value_spread(lab->vm, force, 3, body->force);
    context_retime(context, body->force, 3);
    for (int i = 0; i < 3; i++) scalar_retain(body->force[i]);
    if (value_inputs(force) & ~READS(TIME))
        body->force_formula = formula_create(lab->studio->tapes, lab->vm->graph, body->force, 3);
}

// Exactly a scale, where only rounding says that there is shear.
static Affine sizing_of(const Affine *transform) {
    const Bounds unit = {{-1, -1, -1}, {1, 1, 1}};
    Affine pose = affine_of_pose(pose_of_affine(transform)), back = affine_inverse(&pose);
    Affine sizing = affine_mul(&back, transform);
    sizing.origin = (Vec3){0, 0, 0};
    Affine scale = {{sizing.x.x, 0, 0}, {0, sizing.y.y, 0}, {0, 0, sizing.z.z}, {0, 0, 0}};
    if (affine_gap(&sizing, &AFFINE_IDENTITY, &unit) < 1e-12) return AFFINE_IDENTITY;
    return affine_gap(&sizing, &scale, &unit) < 1e-12 * affine_stretch(&scale) ? scale : sizing;
}

// `context` is the body's own.
static bool read_shapes(const Lab *lab, PlannedBody *body, Context context) {
    const Node *node = body->member->node;
    if (!isnormal(affine_determinant(&context.transform)))
        return refuse(lab, body->member, context.pass, node_span(node, Group_scale), "is scaled to nothing");
    context.transform = body->sizing = sizing_of(&context.transform);
    figures_add(&body->figures, &context, node);
    for (size_t i = 0; i < body->figures.list.count; i++)
        if (body->figures.list.items[i].form == FIGURE_PLANE)
            return refuse(lab, body->member, context.pass, body->figures.nodes.items[i]->span,
                          "holds an endless `Plane`, which only a `Collider` can,");
    if (!body->figures.list.count) return refuse(lab, body->member, context.pass, node->span, "has no shapes");
    return !context.pass->failed;
}

// The last step at which the body's own clock has not passed `release`.
static bool find_release_step(Lab *lab, const Member *member, size_t *step) {
    Value release = node_value(member->node, Body_release);
    *step = 0;
    if (release.type != TYPE_NUMBER) return true;
    Pass pass;
    Context root = lab_begin(lab, &pass, lab->start);
    Scalar clock = lab_parent(&root, member).clock;
    double limit = release.number + 1e-7 / lab->rate;
    size_t held = 0, freed = 1;
    for (; freed < NEVER && scalar_at(lab->vm->graph, clock, lab_time(lab, freed)) <= limit; freed *= 2) held = freed;
    while (freed - held > 1) {
        size_t middle = held + (freed - held) / 2;
        *(scalar_at(lab->vm->graph, clock, lab_time(lab, middle)) <= limit ? &held : &freed) = middle;
    }
    *step = held;
    return pass_end(&pass, member->node->span);
}

static bool plan_body(BodyPlan *plan, Lab *lab, const Member *member) {
    const Node *node = member->node;
    size_t release_step;
    if (!find_release_step(lab, member, &release_step)) return false;
    plan->body_of_member[member->index] = plan->bodies.count;
    array_push(&plan->bodies, (PlannedBody){.member = member, .release_step = release_step});
    PlannedBody *body = &array_last(&plan->bodies);
    Pass pass;
    Context context = lab_begin(lab, &pass, lab_time(lab, body->release_step));
    if (read_keys(lab, body, &context) && read_shapes(lab, body, context)) {
        read_force(lab, body, &context);
        body->mass = keep_number(&context, node, Body_mass, 1);
        body->bounce = keep_number(&context, node, Body_bounce, 1);
        body->friction = keep_number(&context, node, Body_friction, 1);
        Affine start = body_keys_at(lab, body, lab->start);
        RigidBody rigid = {.figures = body->figures.list.items,
                           .figure_count = body->figures.list.count,
                           .mass = read_number(&context, node, Body_mass),
                           .bounce = read_number(&context, node, Body_bounce),
                           .friction = read_number(&context, node, Body_friction),
                           .pose = pose_of_affine(&start),
                           .velocity = read_vec3(&context, node, Body_velocity),
                           .spin = vec3_scale(read_vec3(&context, node, Body_spin), radians(1))};
        array_push(&plan->rigid_bodies, rigid);
    }
    return pass_end(&pass, node->span);
}

static size_t shared_ancestors(const Member *a, const Member *b) {
    size_t count = 0;
    while (b && count < a->ancestors.count && count < b->ancestors.count &&
           a->ancestors.items[count] == b->ancestors.items[count])
        count++;
    return count;
}

static void report_unknown(const Lab *lab, const String *name, Span span) {
    Suggestion suggestion = {.word = name->chars};
    vm_error_at(lab->vm, span, "no Body in this Physics is named \"%s\"", name->chars);
    for (size_t i = 0; i < lab->members.count; i++) {
        const Member *member = &lab->members.items[i];
        if (member->name && member->node->kind->id == KIND_Body) suggest_offer(&suggestion, member->name->chars);
        if (member->name && string_equal(member->name, name)) {
            diag_note(lab->vm->host.diags, member->node->span, "that is this %s's name", member->node->kind->name);
            return;
        }
    }
    suggest_hint(&suggestion, lab->vm->host.diags);
}

int body_plan_find(const BodyPlan *plan, const Lab *lab, const String *name, const Member *asker, Span span) {
    const Member *best = NULL, *rival = NULL;
    for (size_t i = 0; i < plan->bodies.count; i++) {
        const Member *member = plan->bodies.items[i].member;
        if (!member->name || !string_equal(member->name, name)) continue;
        if (!best || shared_ancestors(member, asker) > shared_ancestors(best, asker)) {
            best = member;
            rival = NULL;
        } else if (shared_ancestors(member, asker) == shared_ancestors(best, asker)) {
            rival = member;
        }
    }
    if (best && !rival) return (int)plan->body_of_member[best->index];
    if (rival) {
        vm_error_at(lab->vm, span, "more than one Body is named \"%s\"", name->chars);
        diag_note(lab->vm->host.diags, rival->node->span, "this is one of them");
    } else {
        report_unknown(lab, name, span);
    }
    return RIGID_NOBODY;
}

static bool find_ends(const BodyPlan *plan, const Lab *lab, const Member *member, RigidLink *link) {
    const List *names = node_value(member->node, Link_between).list;
    Span span = node_span(member->node, Link_between);
    link->first = body_plan_find(plan, lab, list_get(names, 0).string, member, span);
    link->second = RIGID_NOBODY;
    if (link->first == RIGID_NOBODY || list_count(names) == 1) return link->first != RIGID_NOBODY;
    link->second = body_plan_find(plan, lab, list_get(names, 1).string, member, span);
    if (link->second == link->first) return vm_error_at(lab->vm, span, "a Link cannot tie a Body to itself");
    return link->second != RIGID_NOBODY;
}

// `context` is the link's own.
static Vec3 read_anchor(const BodyPlan *plan, const Context *context, const Node *node, const RigidLink *link) {
    if (node_property(node, Link_anchor))
        return affine_point(&context->transform, read_vec3(context, node, Link_anchor));
    bool is_placed = node_has_common(node, Group_translate) || node_has_common(node, Group_transform);
    bool is_spring = link->type == RIGID_SPRING;
    if (is_placed || (is_spring && link->second == RIGID_NOBODY)) return context->transform.origin;
    if (link->second == RIGID_NOBODY) return link->first_anchor;
    Vec3 second = plan->rigid_bodies.items[link->second].pose.translate;
    return is_spring ? second : vec3_lerp(link->first_anchor, second, 0.5);
}

static double number_or(const Node *node, PropertyId id, double otherwise) {
    return node_property(node, id) ? node_value(node, id).number : otherwise;
}

static bool plan_link(BodyPlan *plan, Lab *lab, const Member *member) {
    static const RigidLinkType types[] = {[LINK_BALL] = RIGID_BALL,
                                          [LINK_HINGE] = RIGID_HINGE,
                                          [LINK_SLIDER] = RIGID_SLIDER,
                                          [LINK_FIXED] = RIGID_FIXED,
                                          [LINK_SPRING] = RIGID_SPRING};
    const Node *node = member->node;
    Value limits = node_value(node, Link_limits);
    RigidLink link = {.type = types[node_choice(node, Link_type)],
                      .has_limits = limits.type != TYPE_NIL,
                      .has_motor = node_property(node, Link_motor) != NULL,
                      .strength = number_or(node, Link_strength, INFINITY),
                      .stiffness = node_value(node, Link_stiffness).number,
                      .damping = node_value(node, Link_damping).number,
                      .length = number_or(node, Link_length, -1)};
    if (!find_ends(plan, lab, member, &link)) return false;
    double unit = link.type == RIGID_BALL || link.type == RIGID_HINGE ? radians(1) : 1;
    if (limits.type == TYPE_NUMBER) link.high = unit * limits.number;
    if (limits.type == TYPE_VEC2) link.low = unit * limits.vector[0], link.high = unit * limits.vector[1];

    Pass pass;
    Context root = lab_begin(lab, &pass, lab->start), context = lab_parent(&root, member);
    lab_enter(&context, node);
    link.first_anchor = plan->rigid_bodies.items[link.first].pose.translate;
    link.anchor = read_anchor(plan, &context, node, &link);
    link.axis = affine_vector(&context.transform, read_vec3(&context, node, Link_axis));
    array_push(&plan->links, (PlannedLink){member, keep_number(&context, node, Link_motor, unit)});
    array_push(&plan->rigid_links, link);
    return pass_end(&pass, node->span);
}

bool body_plan_make(BodyPlan *plan, Lab *lab) {
    const Member *members = lab->members.items;
    plan->body_of_member = mem_zeroed(lab->members.count + 1, sizeof *plan->body_of_member);
    for (size_t i = 0; i < lab->members.count; i++)
        if (members[i].node->kind->id == KIND_Body && !plan_body(plan, lab, &members[i])) return false;
    for (size_t i = 0; i < lab->members.count; i++)
        if (members[i].node->kind->id == KIND_Link && !plan_link(plan, lab, &members[i])) return false;
    return true;
}

void body_plan_free(BodyPlan *plan, const Lab *lab) {
    Graph *graph = lab->vm->graph;
    for (size_t i = 0; i < plan->bodies.count; i++) {
        PlannedBody *body = &plan->bodies.items[i];
        figures_free(&body->figures);
        scalar_release(graph, body->mass);
        scalar_release(graph, body->bounce);
        scalar_release(graph, body->friction);
        formula_destroy(lab->studio->tapes, graph, &body->force_formula);
        for (int k = 0; k < MAX_WIDTH; k++) scalar_release(graph, body->keys[k]);
        for (int k = 0; k < 3; k++) scalar_release(graph, body->force[k]);
    }
    for (size_t i = 0; i < plan->links.count; i++) scalar_release(graph, plan->links.items[i].motor);
    array_free(&plan->bodies);
    array_free(&plan->rigid_bodies);
    array_free(&plan->links);
    array_free(&plan->rigid_links);
    free(plan->body_of_member);
}
