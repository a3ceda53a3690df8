#include "runtime/stage/bodies.h"

#include "runtime/signal/reentry.h"
#include "runtime/stage/body_obstacles.h"
#include "runtime/stage/body_plan.h"
#include "runtime/stage/digest.h"

#include <string.h>

// A record has the pose of each body, and then the impacts of the step that led to it.
typedef struct {
    Lab *lab;
    BodyPlan plan;
    uint64_t digest;
    History *history;
    Environs *environs;
    RigidWorld *world;
    RigidDrive *drives;
    TapeScratch *scratch;
    ARRAY(float) params;
    size_t failed_step; // the first that cannot be reached, or SIZE_MAX
} Bodies;

static bool report(const Bodies *bodies, const RigidFailure *failure, double time) {
    const Member *member = failure->link != RIGID_NOBODY   ? bodies->plan.links.items[failure->link].member
                           : failure->body != RIGID_NOBODY ? bodies->plan.bodies.items[failure->body].member
                                                           : NULL;
    if (member) return member_error(bodies->lab, member, time, member->node->span, failure->problem);
    return lab_error(bodies->lab, time, bodies->lab->node->span, "this Physics %s", failure->problem);
}

static bool keys_at(const Bodies *bodies, const PlannedBody *body, double time, Affine *keys) {
    *keys = body_keys_at(bodies->lab, body, time);
    return affine_is_finite(keys) || member_error(bodies->lab, body->member, time, body->member->node->span,
                                                  "has a place that is NaN or infinite");
}

static bool begin(void *self) {
    Bodies *bodies = self;
    const BodyPlan *plan = &bodies->plan;
    RigidFailure failure;
    rigid_destroy(bodies->world);
    bodies->world = rigid_create(plan->rigid_bodies.items, plan->rigid_bodies.count, plan->rigid_links.items,
                                 plan->rigid_links.count, &failure);
    return bodies->world || report(bodies, &failure, bodies->lab->start);
}

// A body that is released at the start is never held, so the engine cannot see how fast its keys were going.
static bool throw_at_start(Bodies *bodies, size_t index) {
    const PlannedBody *body = &bodies->plan.bodies.items[index];
    const Lab *lab = bodies->lab;
    if (body->release_step || !node_property(body->member->node, Body_release)) return true;
    Affine keys;
    if (!keys_at(bodies, body, lab->start - 1 / lab->rate, &keys)) return false;
    RigidBody *rigid = &bodies->plan.rigid_bodies.items[index];
    RigidPose before = pose_of_affine(&keys), now = rigid->pose;
    Vec3 turn = quat_to_turn(quat_mul(now.rotate, quat_conjugate(before.rotate)));
    Vec3 arm = vec3_sub(rigid_state(bodies->world, index).centre, now.translate);
    Vec3 travel = vec3_add(vec3_sub(now.translate, before.translate), vec3_cross(turn, arm));
    rigid->velocity = vec3_step(rigid->velocity, travel, lab->rate);
    rigid->spin = vec3_step(rigid->spin, turn, lab->rate);
    return true;
}

static Vec3 force_on(Bodies *bodies, size_t index, double time) {
    const PlannedBody *body = &bodies->plan.bodies.items[index];
    Graph *graph = bodies->lab->vm->graph;
    const Formula *formula = &body->force_formula;
    if (!formula->tape)
        return (Vec3){scalar_at(graph, body->force[0], time), scalar_at(graph, body->force[1], time),
                      scalar_at(graph, body->force[2], time)};
    array_reserve(&bodies->params, formula->param_count + 1);
    formula_params(formula, graph, time, bodies->params.items);
    RigidState state = rigid_state(bodies->world, index);
    Float3 pos = to_float3(state.centre), velocity = to_float3(state.velocity);
    const float in[6][TAPE_PADDING] = {{pos.x}, {pos.y}, {pos.z}, {velocity.x}, {velocity.y}, {velocity.z}};
    float out[3][TAPE_PADDING];
    TapeBatch batch = {.count = 1,
                       .inputs = {[INPUT_POS] = {in[0], in[1], in[2]}, [INPUT_VELOCITY] = {in[3], in[4], in[5]}},
                       .params = bodies->params.items};
    tape_run(formula->tape, bodies->scratch, &batch, (float *[]){out[0], out[1], out[2]});
    return (Vec3){out[0][0], out[1][0], out[2][0]};
}

static bool set_matter(Bodies *bodies, size_t index, double time) {
    const PlannedBody *body = &bodies->plan.bodies.items[index];
    const Node *node = body->member->node;
    Graph *graph = bodies->lab->vm->graph;
    double mass = scalar_at(graph, body->mass, time), bounce = scalar_at(graph, body->bounce, time),
           friction = scalar_at(graph, body->friction, time);
    if (!(mass >= 1e-12 && mass <= 1e15))
        return member_error(bodies->lab, body->member, time, node_span(node, Body_mass),
                            "has a `mass` that is not from 1e-12 to 1e15");
    if (!isfinite(bounce + friction))
        return member_error(bodies->lab, body->member, time,
                            node_span(node, isfinite(bounce) ? Body_friction : Body_bounce),
                            "has a `bounce` or `friction` that is NaN or infinite");
    rigid_set_matter(bodies->world, index, mass, fmin(fmax(bounce, 0), 1), fmax(friction, 0));
    return true;
}

static bool drive_body(Bodies *bodies, size_t index, size_t step) {
    const PlannedBody *body = &bodies->plan.bodies.items[index];
    RigidDrive *drive = &bodies->drives[index];
    *drive = (RigidDrive){.is_held = step < body->release_step};
    if (drive->is_held) {
        Affine keys;
        if (!keys_at(bodies, body, lab_time(bodies->lab, step + 1), &keys)) return false;
        drive->pose = pose_of_affine(&keys);
        return true;
    }
    double time = lab_time(bodies->lab, step);
    if (!set_matter(bodies, index, time)) return false;
    drive->force = force_on(bodies, index, time);
    return vec3_is_finite(drive->force) ||
           member_error(bodies->lab, body->member, time, node_span(body->member->node, Body_force),
                        "has a `force` that is NaN or infinite");
}

static bool drive_link(Bodies *bodies, size_t index, double time) {
    if (!bodies->plan.rigid_links.items[index].has_motor) return true;
    const PlannedLink *link = &bodies->plan.links.items[index];
    double speed = scalar_at(bodies->lab->vm->graph, link->motor, time);
    if (!isfinite(speed))
        return member_error(bodies->lab, link->member, time, node_span(link->member->node, Link_motor),
                            "has a `motor` that is NaN or infinite");
    rigid_set_motor(bodies->world, index, speed);
    return true;
}

static bool advance(void *self, size_t step) {
    Bodies *bodies = self;
    double time = lab_time(bodies->lab, step);
    const Surroundings *surroundings = environs_at(bodies->environs, step);
    bool ok = surroundings != NULL;
    for (size_t i = 0; ok && i < bodies->plan.bodies.count; i++) ok = drive_body(bodies, i, step);
    for (size_t i = 0; ok && i < bodies->plan.links.count; i++) ok = drive_link(bodies, i, time);
    // Keys and forces may follow the bodies of another Physics.
    if (graph_failed(bodies->lab->vm->graph)) ok = false;
    RigidFailure failure;
    ok = ok && (rigid_step(bodies->world, surroundings, bodies->drives, &failure) || report(bodies, &failure, time));
    if (!ok) bodies->failed_step = step + 1;
    return ok;
}

static void record(void *self, Bytes *out) {
    const Bodies *bodies = self;
    for (size_t i = 0; i < bodies->plan.bodies.count; i++) {
        RigidPose pose = rigid_state(bodies->world, i).pose;
        bytes_append(out, &pose, sizeof pose);
    }
    size_t count;
    const RigidImpact *impacts = rigid_impacts(bodies->world, &count);
    bytes_append(out, impacts, count * sizeof *impacts);
}

static void destroy(Vm *vm, void *state) {
    (void)vm;
    Bodies *bodies = state;
    history_destroy(bodies->history);
    rigid_destroy(bodies->world);
    environs_destroy(bodies->environs);
    tape_scratch_destroy(bodies->scratch);
    body_plan_free(&bodies->plan, bodies->lab);
    array_free(&bodies->params);
    free(bodies->drives);
    free(bodies);
}

static Bodies *bodies_of(Lab *lab) {
    static const SimulationClass class = {.begin = begin, .advance = advance, .record = record};
    if (lab->bodies.state) return lab->bodies.state;
    Bodies *bodies = mem_alloc(1, sizeof *bodies);
    *bodies = (Bodies){
        .lab = lab, .environs = environs_create(lab, false), .scratch = tape_scratch_create(), .failed_step = SIZE_MAX};
    bool ok = body_plan_make(&bodies->plan, lab) && (!bodies->plan.bodies.count || begin(bodies));
    for (size_t i = 0; ok && i < bodies->plan.bodies.count; i++) ok = throw_at_start(bodies, i);
    if (!ok) {
        destroy(lab->vm, bodies);
        return NULL;
    }
    bodies->drives = mem_zeroed(bodies->plan.bodies.count + 1, sizeof *bodies->drives);
    bodies->digest = hash_mix(hash_mix(KIND_Body, lab->members.count), node_digest(lab->vm, lab->node));
    Simulation simulation = {.class = &class, .self = bodies, .digest = bodies->digest, .record_stride = 1};
    bodies->history = history_create(lab->studio->cache, &simulation, lab->studio->watcher);
    lab->bodies = (LabSlot){bodies, destroy};
    return bodies;
}

bool bodies_prepare(Lab *lab, uint64_t *digest) {
    const Bodies *bodies = bodies_of(lab);
    if (bodies) *digest = bodies->digest;
    return bodies != NULL;
}

// A failure whose error has yet to be shown is not run into again.
static const Bytes *record_at(Bodies *bodies, size_t step) {
    if (step >= bodies->failed_step && bodies->lab->vm->host.diags->error_count) return NULL;
    return history_record(bodies->history, step);
}

static const RigidPose *poses_at(Bodies *bodies, size_t step) {
    const Bytes *bytes = record_at(bodies, step);
    return bytes ? (const RigidPose *)bytes->items : NULL;
}

bool bodies_place(Lab *lab, const Member *member, double time, Affine *place) {
    Bodies *bodies = bodies_of(lab);
    if (!bodies || !lab_check_time(lab, time)) return false;
    size_t index = bodies->plan.body_of_member[member->index];
    const PlannedBody *body = &bodies->plan.bodies.items[index];
    double steps = lab_steps(lab, time), share = steps - floor(steps);
    if (steps <= (double)body->release_step) return keys_at(bodies, body, steps > 0 ? time : lab->start, place);
    const RigidPose *before = poses_at(bodies, (size_t)steps);
    const RigidPose *after = before && share > 0 ? poses_at(bodies, (size_t)steps + 1) : before;
    if (!after) return false;
    Affine pose = affine_of_pose((RigidPose){vec3_lerp(before[index].translate, after[index].translate, share),
                                             quat_slerp(before[index].rotate, after[index].rotate, share)});
    *place = affine_mul(&pose, &body->sizing);
    return true;
}

bool bodies_obstacles(Lab *lab, size_t step, ObstacleList *list) {
    Bodies *bodies = bodies_of(lab);
    if (!bodies || !bodies->plan.bodies.count) return bodies != NULL;
    const RigidPose *before = poses_at(bodies, step), *after = before ? poses_at(bodies, step + 1) : NULL;
    for (size_t i = 0; after && i < bodies->plan.bodies.count; i++) {
        const RigidBody *rigid = &bodies->plan.rigid_bodies.items[i];
        const PlannedBody *body = &bodies->plan.bodies.items[i];
        double bounce = fmin(fmax(scalar_at(lab->vm->graph, body->bounce, lab_time(lab, step)), 0), 1);
        double friction = fmax(scalar_at(lab->vm->graph, body->friction, lab_time(lab, step)), 0);
        Affine from = affine_of_pose(before[i]), to = affine_of_pose(after[i]);
        for (size_t k = 0; k < rigid->figure_count; k++) {
            const Figure *figure = &rigid->figures[k];
            Obstacle obstacle = {.before = *figure,
                                 .after = *figure,
                                 .identity = hash_mix(hash_mix(KIND_Body, body->member->index), k),
                                 .bounce = bounce,
                                 .friction = friction,
                                 .owner = (int)body->member->index};
            obstacle.before.place = affine_mul(&from, &figure->place);
            obstacle.after.place = affine_mul(&to, &figure->place);
            array_push(list, obstacle);
        }
    }
    return after != NULL;
}

static void add_impact(const Bodies *bodies, const RigidImpact *hit, int body, Impacts *impacts) {
    bool is_first = hit->body == body;
    if (!is_first && (hit->is_obstacle || hit->other != body)) return;
    const Member *other = hit->is_obstacle ? &bodies->lab->members.items[hit->other]
                                           : bodies->plan.bodies.items[is_first ? hit->other : hit->body].member;
    Vec3 normal = is_first ? hit->normal : vec3_sub((Vec3){0, 0, 0}, hit->normal);
    array_push(impacts, (Impact){hit->time, hit->speed, hit->point, normal, other});
}

bool bodies_impacts(Lab *lab, const String *name, Span span, double until, Impacts *impacts) {
    Bodies *bodies = bodies_of(lab);
    int body = bodies ? body_plan_find(&bodies->plan, lab, name, NULL, span) : RIGID_NOBODY;
    // A script may index the list, so this goes all the way even in a studio that holds simulations.
    double steps = ceil(fmax((until - lab->start) * lab->rate, 0));
    const Host *host = &lab->vm->host;
    if (body == RIGID_NOBODY || !limit_check(host->limits, LIMIT_SIMULATION, steps, host->diags, lab->node->span))
        return false;
    if (!record_at(bodies, (size_t)steps)) return false; // in one run, for the sake of the progress bar
    for (size_t step = 1; step <= (size_t)steps; step++) {
        const Bytes *bytes = record_at(bodies, step);
        if (!bytes) return false;
        for (size_t at = bodies->plan.bodies.count * sizeof(RigidPose); at < bytes->count; at += sizeof(RigidImpact)) {
            RigidImpact hit;
            memcpy(&hit, bytes->items + at, sizeof hit);
            if (hit.time <= until) add_impact(bodies, &hit, body, impacts);
        }
    }
    return true;
}
