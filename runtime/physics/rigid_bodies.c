// The mass of bodies, and their sleep.
#include "lang/base/hash.h"
#include "runtime/physics/rigid_world.h"

// An island sleeps when all of it has been slower than this for so long.
static const double QUIET_SPEED = 0.01, QUIET_SPIN = 0.04, QUIET_SECONDS = 0.4;

// Gives the volume, and the second moments about the centre at unit density.
static double measure(const Convex *shape, Affine *moments) {
    if (shape->hull) {
        *moments = shape->hull->moments;
        return shape->hull->volume;
    }
    double r = shape->size.x, h = shape->form == FIGURE_SPHERE ? 0 : shape->size.y;
    double tube = 2 * PI * r * r * h, ball = shape->form == FIGURE_CYLINDER ? 0 : 4 * PI * r * r * r / 3;
    double volume = tube + ball, across = r * r * (tube / 4 + ball / 5);
    Vec3 spread = {across, tube * h * h / 3 + ball * (r * r / 5 + h * h + 0.75 * r * h), across};
    if (shape->form == FIGURE_BOX) {
        volume = 8 * shape->size.x * shape->size.y * shape->size.z;
        spread = vec3_scale(vec3_mul(shape->size, shape->size), volume / 3);
    }
    *moments = affine_scaled(&AFFINE_IDENTITY, spread);
    return volume;
}

static const char *add_part(RigidWorld *world, const Figure *figure) {
    if (figure->form == FIGURE_PLANE) return "holds an endless plane, which cannot move";
    RigidPart part = {.shape = {figure->form, figure->size, AFFINE_IDENTITY, NULL},
                      .own = figure->place,
                      .body = world->bodies.count};
    if (figure->form == FIGURE_MESH) {
        uint64_t key = hash_bytes(figure->digest, &figure->size, sizeof figure->size);
        MapEntry *entry = map_insert(&world->hulls,
                                     hash_bytes(key, figure->mesh->points, figure->mesh->point_count * sizeof(Float3)));
        if (!entry->pointer) entry->pointer = hull_create(figure->mesh, figure->size);
        part.shape.hull = entry->pointer;
        if (!part.shape.hull) return "has a shape with no size";
        part.own.origin = affine_point(&part.own, part.shape.hull->centre);
    } else {
        Vec3 size = figure->size;
        double width =
            fmax(size.x, figure->form == FIGURE_SPHERE ? 0 : fmax(size.y, figure->form == FIGURE_BOX ? size.z : 0));
        if (!(width > 1e-9)) return "has a shape with no size";
        part.shape.size = vec3_max(size, vec3_scale((Vec3){1, 1, 1}, 1e-4 * width));
    }
    array_push(&world->parts, part);
    return NULL;
}

// Moves the parts from `first` on to about their centre of mass, and gives their second moments at unit mass.
static Affine balance(RigidWorld *world, size_t first, RigidMover *body) {
    Affine sum = {0}, own;
    double volume = 0;
    for (size_t i = first; i < world->parts.count; i++) {
        double share = measure(&world->parts.items[i].shape, &own);
        body->own_centre = vec3_step(body->own_centre, world->parts.items[i].own.origin, share);
        volume += share;
    }
    body->own_centre = vec3_scale(body->own_centre, 1 / volume);
    for (size_t i = first; i < world->parts.count; i++) {
        RigidPart *part = &world->parts.items[i];
        part->own.origin = vec3_sub(part->own.origin, body->own_centre);
        moments_add(&sum, part->own.origin, measure(&part->shape, &own));
        Affine back = affine_inverse(&part->own), half = affine_mul(&own, &back),
               turned = affine_mul(&part->own, &half);
        sum = (Affine){vec3_add(sum.x, turned.x), vec3_add(sum.y, turned.y), vec3_add(sum.z, turned.z), {0, 0, 0}};
        Bounds box = convex_bounds(&part->shape);
        double reach = vec3_length(vec3_max(box.max, vec3_scale(box.min, -1)));
        body->radius = fmax(body->radius, vec3_length(part->own.origin) + reach);
    }
    return affine_scaled(&sum, (Vec3){1 / volume, 1 / volume, 1 / volume});
}

const char *rigid_add_body(RigidWorld *world, const RigidBody *given) {
    if (!(given->mass >= 1e-12 && given->mass <= 1e15)) return "needs a mass from 1e-12 to 1e15";
    if (given->figure_count == 0) return "has no shape";
    if (!(given->bounce >= 0 && given->friction >= 0 && isfinite(given->bounce + given->friction)))
        return "needs a bounce and a friction of 0 or more";
    if (!(vec3_length(given->velocity) < 1e6 && vec3_length(given->spin) < 1e6))
        return "has a velocity or spin that is too great or not a number";
    Quat turn = quat_normalize(given->pose.rotate);
    if (!vec3_is_finite(given->pose.translate) || !isfinite(quat_dot(given->pose.rotate, given->pose.rotate)))
        return "has a place that is not finite";
    size_t first = world->parts.count;
    for (size_t i = 0; i < given->figure_count; i++) {
        const char *problem = add_part(world, &given->figures[i]);
        if (problem) return problem;
    }
    RigidMover body = {.mass = given->mass,
                       .bounce = given->bounce,
                       .friction = given->friction,
                       .launch = {given->velocity, given->spin},
                       .island = world->bodies.count};
    Affine m = balance(world, first, &body);
    double trace = m.x.x + m.y.y + m.z.z, k = given->mass;
    if (!(trace > 0 && body.radius < 1e9)) return "has a shape that is too large or not finite";
    dMass mass;
    dMassSetParameters(&mass, k, 0, 0, 0, k * (trace - m.x.x), k * (trace - m.y.y), k * (trace - m.z.z), -k * m.x.y,
                       -k * m.x.z, -k * m.y.z);
    body.inertia = (Affine){from_ode(mass.I), from_ode(mass.I + 4), from_ode(mass.I + 8), {0, 0, 0}};
    body.inverse_inertia = affine_inverse(&body.inertia);
    body.least_inertia = 1 / affine_stretch(&body.inverse_inertia);
    body.id = dBodyCreate(world->id);
    dBodySetMass(body.id, &mass);
    dBodySetFiniteRotationMode(body.id, 1);
    Vec3 centre = vec3_add(given->pose.translate, quat_rotate(turn, body.own_centre));
    dBodySetPosition(body.id, centre.x, centre.y, centre.z);
    dBodySetQuaternion(body.id, (dQuaternion){turn.w, turn.x, turn.y, turn.z});
    dBodySetLinearVel(body.id, given->velocity.x, given->velocity.y, given->velocity.z);
    dBodySetAngularVel(body.id, given->spin.x, given->spin.y, given->spin.z);
    mover_read(&body);
    body.earlier = body.motion;
    array_push(&world->bodies, body);
    return NULL;
}

void rigid_set_matter(RigidWorld *world, size_t index, double mass, double bounce, double friction) {
    RigidMover *body = &world->bodies.items[index];
    if (mass != body->mass || friction != body->friction) rigid_wake(world, index);
    body->bounce = bounce;
    body->friction = friction;
    if (mass == body->mass) return;
    dMass spread;
    dBodyGetMass(body->id, &spread);
    dMassAdjust(&spread, mass);
    dBodySetMass(body->id, &spread);
    body->least_inertia *= mass / body->mass;
    body->mass = mass;
}

void mover_read(RigidMover *body) {
    const dReal *r = dBodyGetRotation(body->id);
    body->place =
        (Affine){{r[0], r[4], r[8]}, {r[1], r[5], r[9]}, {r[2], r[6], r[10]}, from_ode(dBodyGetPosition(body->id))};
    body->motion = (RigidMotion){from_ode(dBodyGetLinearVel(body->id)), from_ode(dBodyGetAngularVel(body->id))};
}

// Euler's equations by the midpoint rule, which keeps the energy and the size of the angular momentum. ODE's own step
// loses energy, but is stable at any speed.
void mover_precess(RigidMover *body, double seconds) {
    const double most_turn = 0.5; // radians in a step, for the iteration to converge
    bool is_free = !dBodyGetJoint(body->id, 0) && vec3_length(body->motion.spin) * seconds < most_turn;
    dBodySetGyroscopicMode(body->id, !is_free);
    if (!is_free) return;
    const Affine *axes = &body->place;
    Vec3 spin = body->motion.spin;
    Vec3 before = {vec3_dot(axes->x, spin), vec3_dot(axes->y, spin), vec3_dot(axes->z, spin)}, after = before;
    for (int i = 0; i < 12; i++) {
        Vec3 middle = vec3_lerp(before, after, 0.5), torque = vec3_cross(affine_vector(&body->inertia, middle), middle);
        after = vec3_step(before, affine_vector(&body->inverse_inertia, torque), seconds);
    }
    spin = affine_vector(axes, after);
    dBodySetAngularVel(body->id, spin.x, spin.y, spin.z);
}

static size_t island_of(RigidMover *bodies, size_t i) {
    while (bodies[i].island != i) i = bodies[i].island = bodies[bodies[i].island].island;
    return i;
}

void rigid_wake(RigidWorld *world, size_t index) {
    if (!world->bodies.items[index].is_asleep) return;
    size_t island = world->bodies.items[index].island;
    for (size_t i = 0; i < world->bodies.count; i++) {
        RigidMover *body = &world->bodies.items[i];
        if (!body->is_asleep || body->island != island) continue;
        body->is_asleep = false;
        body->quiet = 0;
        body->island = i;
        dBodyEnable(body->id);
    }
}

void rigid_unite(RigidWorld *world, size_t a, size_t b) {
    RigidMover *bodies = world->bodies.items;
    if (bodies[a].is_held || bodies[b].is_held) return;
    size_t first = island_of(bodies, a), second = island_of(bodies, b);
    bodies[first].island = second;
}

static double pace(const RigidMover *body, const RigidMotion *motion) {
    return vec3_length(motion->velocity) + vec3_length(motion->spin) * body->radius;
}

// Only what rests on something may sleep: a slow drift or swing goes on. So does what rolls off or topples, however
// slowly, which unlike the solver's jitter never slows.
void rigid_settle(RigidWorld *world) {
    RigidMover *bodies = world->bodies.items;
    for (size_t i = 0; i < world->bodies.count; i++) {
        RigidMover *body = &bodies[i];
        if (body->is_asleep) continue;
        bool is_slow = vec3_length(body->motion.velocity) < QUIET_SPEED &&
                       vec3_length(body->motion.spin) * fmin(1, body->radius / 0.25) < QUIET_SPIN;
        body->quiet = is_slow ? body->quiet + world->seconds : 0;
        double now = pace(body, &body->motion);
        bool gains = now > 1e-5 && now > (1 - 1e-9) * pace(body, &body->earlier);
        body->gaining = gains ? body->gaining + world->seconds : 0;
        if (body->gaining > QUIET_SECONDS / 2) body->quiet = 0;
        body->island = island_of(bodies, i);
        bodies[body->island].is_supported |= body->is_supported;
        bodies[body->island].is_driven |= body->is_driven || body->is_held || body->quiet < QUIET_SECONDS;
    }
    for (size_t i = 0; i < world->bodies.count; i++) {
        RigidMover *body = &bodies[i];
        if (body->is_asleep || !bodies[body->island].is_supported || bodies[body->island].is_driven) continue;
        body->is_asleep = true;
        body->motion = body->earlier = (RigidMotion){0};
        dBodySetLinearVel(body->id, 0, 0, 0);
        dBodySetAngularVel(body->id, 0, 0, 0);
        dBodyDisable(body->id);
    }
}
