#include "runtime/stage/particles_node.h"

#include "lang/base/arena.h"
#include "runtime/stage/knot_solids.h"
#include "runtime/stage/swarm.h"
#include "runtime/stage/timed_shader.h"

static bool check_reach(const Context *context, const Node *node, const Curves *cloud) {
    for (size_t i = 0; i < cloud->knot_count; i++) {
        Knot knot = cloud->knots[i];
        if (!(fabsf(knot.x) + fabsf(knot.y) + fabsf(knot.z) + knot.radius <= TRACE_REACH))
            return pass_error(context->pass, node->span,
                              "particle %.0f is too large or too far away (the limit is %g metres)",
                              cloud->vitals[i].index, TRACE_REACH);
    }
    return true;
}

// Takes the cloud, which is NULL after an error. So is the result.
static Solid *keep_cloud(const Context *context, const Meeting *meeting, uint64_t digest, Curves *cloud) {
    if (!cloud) lab_fail(context->pass);
    if (cloud && check_reach(context, meeting->member->node, cloud))
        return solid_add(context, digest, (Shape){SHAPE_CLOUD, .curves = cloud}, meeting->lab->node);
    curves_destroy(cloud);
    return NULL;
}

static Curves *cloud_after(const Curves *cloud, double seconds) {
    Curves *later = cloud_like(cloud);
    for (size_t i = 0; i < cloud->knot_count; i++) {
        Vitals *vitals = &later->vitals[i];
        double flown = fmin(fmax(seconds, -vitals->age), vitals->life - vitals->age);
        Vec3 centre = vec3_step(knot_centre(cloud->knots[i]), to_vec3(vitals->velocity), flown);
        later->knots[i] = knot_at(centre, cloud->knots[i].radius);
        vitals->age += (float)flown;
    }
    return later;
}

// Also gives the context of the Physics' space, which the cloud is in. NULL on an error.
static Solid *cloud_solid(const Context *context, const Node *node, Context *space) {
    Meeting meeting;
    if (!lab_meet(context, node, &meeting)) return NULL;
    *space = *context;
    space->transform = meeting.out;
    Lab *lab = meeting.lab;
    double steps = lab_steps(lab, meeting.frame_time), seconds = (lab_steps(lab, meeting.time) - steps) / lab->rate;
    uint64_t digest = hash_mix(hash_pointer(KIND_Particles, lab->node), meeting.member->index);
    digest = hash_mix(digest, scalar(steps).bits);
    Solid *frame = solid_find(context, digest);
    if (!frame) frame = keep_cloud(context, &meeting, digest, swarm_cloud(lab, meeting.member, steps));
    if (!frame || seconds == 0) return frame;
    digest = hash_mix(digest, scalar(seconds).bits);
    Solid *sample = solid_find(context, digest);
    return sample ? sample : keep_cloud(context, &meeting, digest, cloud_after(frame->shape.curves, seconds));
}

static void fill_vitals(const void *context, size_t first, size_t count, FieldBatch *batch) {
    const Curves *cloud = context;
    for (size_t i = 0; i < count; i++) {
        const Vitals *vitals = &cloud->vitals[first + i];
        batch->rows[INPUT_INDEX][0][i] = vitals->index;
        batch->rows[INPUT_AGE][0][i] = vitals->age;
        batch->rows[INPUT_LIFE][0][i] = vitals->life;
        field_set(batch, INPUT_VELOCITY, i, vitals->velocity);
        field_set(batch, INPUT_POS, i, to_float3(knot_centre(cloud->knots[first + i])));
    }
}

// NULL with an error.
static const Placement *place_copies(const Context *context, const Node *node, const Curves *cloud, Arena *arena) {
    Vm *vm = context->pass->vm;
    Graph *graph = vm->graph;
    Scalar turn[MAX_WIDTH], scaling[3];
    SQuat rotation = value_scalars(vm, node_value(node, Particles_rotation), turn) == 4
                         ? squat_load(turn)
                         : squat_from_angles(graph, svec3_load(turn));
    value_spread(vm, node_value(node, Particles_scaling), 3, scaling);
    SVec3 place = {s_input(graph, INPUT_POS, 0), s_input(graph, INPUT_POS, 1), s_input(graph, INPUT_POS, 2)};
    SAffine formula = saffine_compose(graph, place, rotation, svec3_load(scaling));
    FieldPoints points = {cloud->knot_count, .fill = fill_vitals, .context = cloud};
    Placement *transforms = arena_alloc(arena, cloud->knot_count, sizeof *transforms);
    size_t fault = run_transforms(context->pass, &formula, context->time, &points, transforms);
    if (fault == cloud->knot_count) return transforms;
    pass_error(context->pass,
               node_span(node, node_property(node, Particles_rotation) ? Particles_rotation : Particles_scaling),
               "`rotation` or `scaling` is NaN or infinite for particle %.0f", cloud->vitals[fault].index);
    return NULL;
}

// False with an error, or if there are no copies.
static bool read_copies(const Context *context, const Node *node, Arena *arena, Context *space, Copies *copies) {
    const Solid *solid = cloud_solid(context, node, space);
    if (!solid || !solid->shape.curves->knot_count) return false;
    const Curves *cloud = solid->shape.curves;
    if (!pass_check_limit(context->pass, LIMIT_INSTANCES, (double)cloud->knot_count, node->span)) return false;
    uint32_t *variants = arena_alloc(arena, cloud->knot_count, sizeof *variants);
    Badge *badges = arena_alloc(arena, cloud->knot_count, sizeof *badges);
    for (size_t i = 0; i < cloud->knot_count; i++) {
        Vitals vitals = cloud->vitals[i];
        variants[i] = (uint32_t)((uint64_t)vitals.index % node->child_count);
        badges[i] = (Badge){.index = vitals.index, .age = vitals.age, .life = vitals.life, .velocity = vitals.velocity};
    }
    *copies = (Copies){
        node,     node->children,  node->child_count, cloud->knot_count, place_copies(context, node, cloud, arena),
        variants, .badges = badges};
    if (context->pass->is_sample && (node->traits & TRAIT_LOD)) {
        Context frame = context_of_frame(context), unused;
        frame.enclosure.time = frame.enclosure.frame_time;
        const Solid *own = cloud_solid(&frame, node, &unused);
        if (own) copies->frame_transforms = place_copies(&frame, node, own->shape.curves, arena);
    }
    return !context->pass->failed;
}

void lower_particles(const Context *context, const Node *node, Visitor *visitor) {
    Context space;
    if (!node->child_count) {
        Solid *solid = cloud_solid(context, node, &space);
        if (solid && solid->shape.curves->knot_count) walk_solid(&space, node, solid, (Vec3){1, 1, 1}, visitor);
        return;
    }
    Arena arena = {0};
    Copies copies;
    if (read_copies(context, node, &arena, &space, &copies)) walk_copies(&space, &copies, visitor);
    arena_release(&arena);
}

void particles_visit(const Context *context, const Node *node, uint32_t traits, NodeVisit *visit, void *state) {
    if (!node->child_count) return;
    Arena arena = {0};
    Context space, frame = context_of_frame(context);
    Copies copies;
    bool any = read_copies(context, node, &arena, &space, &copies);
    if (pass_recover(context->pass)) any = read_copies(&frame, node, &arena, &space, &copies);
    if (any) copies_visit(&space, &copies, traits, visit, state);
    arena_release(&arena);
}
