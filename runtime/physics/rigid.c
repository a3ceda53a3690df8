#include "lang/base/hash.h"
#include "runtime/physics/rigid_world.h"

#include "runtime/system/thread.h"

#include <setjmp.h>

enum { LEAST_PASSES = 8, MOST_PASSES = 100, FULLY_SERVED_CONTACTS = 600 };
static const double CALM_SPEED = 0.1;  // m/s
static const double CALM_SHARE = 0.65; // squared, the share of the passes that a large scene gets at rest
static const double MOST_SPEED = 1e6;  // m/s and rad/s

// ODE's random generator and error handlers belong to the process, so one thread at a time is let in. A handler may
// not return, and so leaves by `escape`.
static struct {
    Mutex lock;
    bool is_ready;
    jmp_buf escape;
} ode = {.lock = MUTEX_UNLOCKED};

static void on_message(int number, const char *format, va_list arguments) {
    (void)number, (void)format, (void)arguments;
}

static void on_error(int number, const char *format, va_list arguments) {
    (void)number, (void)format, (void)arguments;
    longjmp(ode.escape, 1);
}

static bool fail(RigidFailure *failure, int body, int link, const char *problem) {
    *failure = (RigidFailure){body, link, problem};
    return false;
}

// The likeliest cause of trouble: the fastest body.
static int suspect(const RigidWorld *world) {
    int found = 0;
    double most = 0;
    for (size_t i = 0; i < world->bodies.count; i++) {
        const RigidMotion *motion = &world->bodies.items[i].motion;
        double speed = vec3_length(motion->velocity) + vec3_length(motion->spin);
        if (speed > most) most = speed, found = (int)i;
    }
    return found;
}

typedef bool Work(RigidWorld *world, const void *input, RigidFailure *failure);

static bool enter(Work *work, RigidWorld *world, const void *input, RigidFailure *failure) {
    mutex_lock(&ode.lock);
    if (setjmp(ode.escape)) {
        world->is_wrecked = true;
        mutex_unlock(&ode.lock);
        return fail(failure, world->step ? suspect(world) : 0, RIGID_NOBODY, "is beyond what can be simulated");
    }
    if (!ode.is_ready) {
        dSetMessageHandler(on_message);
        dSetDebugHandler(on_error);
        dSetErrorHandler(on_error);
        ode.is_ready = dInitODE2(0);
    }
    bool worked = work(world, input, failure);
    mutex_unlock(&ode.lock);
    return worked;
}

typedef struct {
    const RigidBody *bodies;
    const RigidLink *links;
    size_t body_count, link_count;
} Cast;

static bool build(RigidWorld *world, const void *input, RigidFailure *failure) {
    const Cast *cast = input;
    world->id = dWorldCreate();
    world->contacts = dJointGroupCreate(0);
    world->threading = dThreadingAllocateSelfThreadedImplementation();
    dWorldSetStepThreadingImplementation(world->id, dThreadingImplementationGetFunctions(world->threading),
                                         world->threading);
    double heaviest = 1e-12;
    for (size_t i = 0; i < cast->body_count; i++) {
        const char *problem = rigid_add_body(world, &cast->bodies[i]);
        if (problem) return fail(failure, (int)i, RIGID_NOBODY, problem);
        heaviest = fmax(heaviest, cast->bodies[i].mass);
    }
    dWorldSetERP(world->id, 0.2);
    dWorldSetCFM(world->id, 1e-7 / heaviest);
    for (size_t i = 0; i < cast->link_count; i++) {
        const char *problem = rigid_add_link(world, &cast->links[i]);
        if (problem) return fail(failure, RIGID_NOBODY, (int)i, problem);
    }
    return true;
}

RigidWorld *rigid_create(const RigidBody *bodies, size_t body_count, const RigidLink *links, size_t link_count,
                         RigidFailure *failure) {
    RigidWorld *world = mem_zeroed(1, sizeof *world);
    if (enter(build, world, &(Cast){bodies, links, body_count, link_count}, failure)) return world;
    rigid_destroy(world);
    return NULL;
}

static bool demolish(RigidWorld *world, const void *input, RigidFailure *failure) {
    (void)input, (void)failure;
    dJointGroupDestroy(world->contacts);
    dWorldSetStepThreadingImplementation(world->id, NULL, NULL);
    dThreadingFreeImplementation(world->threading);
    dWorldDestroy(world->id);
    return true;
}

void rigid_destroy(RigidWorld *world) {
    if (!world) return;
    if (!world->is_wrecked) enter(demolish, world, NULL, &(RigidFailure){0});
    world->step++;
    rigid_forget_terrains(world);
    for (size_t i = 0; i < world->hulls.capacity; i++)
        if (world->hulls.entries[i].used) hull_destroy(world->hulls.entries[i].pointer);
    Map *maps[] = {&world->hulls, &world->terrains, &world->linked, &world->striking, &world->struck};
    for (size_t i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
    array_free(&world->bodies);
    array_free(&world->parts);
    array_free(&world->joints);
    array_free(&world->impacts);
    array_free(&world->tree);
    array_free(&world->boxes);
    array_free(&world->pairs);
    array_free(&world->facets);
    array_free(&world->points);
    array_free(&world->found);
    free(world);
}

void rigid_set_motor(RigidWorld *world, size_t index, double speed) {
    RigidLink *link = &world->joints.items[index].link;
    if (speed != link->motor) rigid_wake(world, (size_t)link->first);
    link->motor = speed;
}

static bool is_tame(const RigidMotion *motion) {
    return vec3_length(motion->velocity) < MOST_SPEED && vec3_length(motion->spin) < MOST_SPEED;
}

static void set_motion(RigidMover *body, RigidMotion motion) {
    body->motion = body->earlier = motion;
    dBodySetLinearVel(body->id, motion.velocity.x, motion.velocity.y, motion.velocity.z);
    dBodySetAngularVel(body->id, motion.spin.x, motion.spin.y, motion.spin.z);
}

static Quat turn_of(const RigidMover *body) {
    const dReal *q = dBodyGetQuaternion(body->id);
    return (Quat){q[0], q[1], q[2], q[3]};
}

static const char *drive_body(RigidWorld *world, size_t index, const RigidDrive *drive) {
    RigidMover *body = &world->bodies.items[index];
    if (!vec3_is_finite(drive->force)) return "has a force that is not finite";
    if (vec3_length(drive->force) / body->mass * world->seconds > MOST_SPEED)
        return "has a force too great for its mass, or for the `rate`,";
    if (drive->is_held || !vec3_equal(drive->force, body->force)) rigid_wake(world, index);
    body->force = drive->force;
    if (drive->is_held) {
        if (!isfinite(quat_dot(drive->pose.rotate, drive->pose.rotate))) return "has a place that is not finite";
        Quat turn = quat_normalize(drive->pose.rotate);
        Vec3 centre = vec3_add(drive->pose.translate, quat_rotate(turn, body->own_centre));
        RigidMotion motion = {
            vec3_scale(vec3_sub(centre, body->place.origin), 1 / world->seconds),
            vec3_scale(quat_to_turn(quat_mul(turn, quat_conjugate(turn_of(body)))), 1 / world->seconds)};
        if (!is_tame(&motion)) return "is moved too fast, or to a place that is not finite";
        dBodySetKinematic(body->id);
        set_motion(body, motion);
    } else {
        if (body->is_held) {
            dBodySetDynamic(body->id);
            set_motion(body, (RigidMotion){vec3_add(body->motion.velocity, body->launch.velocity),
                                           vec3_add(body->motion.spin, body->launch.spin)});
            // Whatever fell asleep on it is about to lose its support.
            for (size_t i = 0; i < world->bodies.count; i++) rigid_wake(world, i);
        }
        body->launch = (RigidMotion){0};
    }
    body->is_held = drive->is_held;
    body->is_supported = body->is_driven = false;
    if (!body->is_asleep) body->island = index;
    return NULL;
}

// A change of gravity, or of which obstacles there are, wakes everything.
static void notice(RigidWorld *world, Vec3 gravity, const Obstacle *obstacles, size_t count) {
    uint64_t scenery = 0;
    for (size_t i = 0; i < count; i++)
        scenery = hash_bytes(hash_mix(scenery, obstacles[i].identity), &obstacles[i].friction, sizeof(double));
    if (scenery != world->scenery || !vec3_equal(gravity, world->gravity))
        for (size_t i = 0; i < world->bodies.count; i++) rigid_wake(world, i);
    world->scenery = scenery;
    world->gravity = gravity;
}

static Vec3 acceleration(const RigidWorld *world, const RigidMover *body) {
    return vec3_step(world->gravity, body->force, 1 / body->mass);
}

enum { MOST_DIRECT_LINKS = 32 };

// Few contacts get every pass. Many get them only when most bodies stand still: a wall needs them, a tumble does not.
static int solver_passes(const RigidWorld *world) {
    double awake = 0, calm = 0;
    for (size_t i = 0; i < world->bodies.count; i++) {
        const RigidMover *body = &world->bodies.items[i];
        if (body->is_asleep || body->is_held) continue;
        awake++;
        calm += vec3_length(body->motion.velocity) < CALM_SPEED;
    }
    double standing = calm / fmax(awake, 1);
    double share =
        fmin(1, fmax(FULLY_SERVED_CONTACTS / ((double)world->contact_count + 1), CALM_SHARE * standing * standing));
    return (int)fmax(MOST_PASSES * share * share, LEAST_PASSES);
}

static void solve(RigidWorld *world) {
    for (size_t i = 0; i < world->bodies.count; i++) {
        RigidMover *body = &world->bodies.items[i];
        if (body->is_asleep || body->is_held) continue;
        Vec3 pull = acceleration(world, body), force = vec3_scale(pull, body->mass);
        dBodyAddForce(body->id, force.x, force.y, force.z);
        mover_precess(body, world->seconds);
    }
    dWorldSetQuickStepNumIterations(world->id, solver_passes(world));
    dRandSetSeed(world->step);
    // Passes converge slowly on a small body far from its pivot, so a few links with no contacts are solved directly.
    bool is_direct = !world->contact_count && world->joints.count && world->joints.count <= MOST_DIRECT_LINKS;
    if (!(is_direct ? dWorldStep : dWorldQuickStep)(world->id, world->seconds)) longjmp(ode.escape, 1);
}

// ODE moves a body at its final velocity. In free flight the mean velocity is exact.
static void straighten_flight(const RigidWorld *world, RigidMover *body) {
    Vec3 pull = acceleration(world, body), free_fall = vec3_step(body->earlier.velocity, pull, world->seconds);
    if (body->is_held || vec3_length(vec3_sub(free_fall, body->motion.velocity)) > 1e-9) return;
    Vec3 at = body->place.origin = vec3_step(body->place.origin, pull, -0.5 * world->seconds * world->seconds);
    dBodySetPosition(body->id, at.x, at.y, at.z);
}

typedef struct {
    const Surroundings *surroundings;
    const RigidDrive *drives;
} Stride;

static bool stride(RigidWorld *world, const void *input, RigidFailure *failure) {
    const Surroundings *around = ((const Stride *)input)->surroundings;
    const RigidDrive *drives = ((const Stride *)input)->drives;
    size_t count = 0;
    const Obstacle *obstacles = around->obstacles ? obstacles_list(around->obstacles, &count) : NULL;
    world->time = around->time;
    world->seconds = around->seconds;
    world->impacts.count = world->contact_count = 0;
    if (!(vec3_length(around->gravity) * around->seconds < MOST_SPEED))
        return fail(failure, 0, RIGID_NOBODY, "is under gravity that is too strong or not a number");
    for (size_t i = 0; i < world->joints.count; i++)
        if (world->joints.items[i].motor && !(fabs(world->joints.items[i].link.motor) < MOST_SPEED))
            return fail(failure, RIGID_NOBODY, (int)i, "has a motor speed that is too great or not a number");
    notice(world, around->gravity, obstacles, count);
    for (size_t i = 0; i < world->bodies.count; i++) {
        const char *problem = drive_body(world, i, drives ? &drives[i] : &(RigidDrive){0});
        if (problem) return fail(failure, (int)i, RIGID_NOBODY, problem);
    }
    int crowded = rigid_collide(world, obstacles, count);
    if (crowded != RIGID_NOBODY) return fail(failure, crowded, RIGID_NOBODY, "is one of too many in the same place");
    rigid_pull(world);
    solve(world);
    dJointGroupEmpty(world->contacts);
    for (size_t i = 0; i < world->bodies.count; i++) {
        RigidMover *body = &world->bodies.items[i];
        if (body->is_asleep) continue;
        body->earlier = body->motion;
        mover_read(body);
        if (!is_tame(&body->motion))
            return fail(failure, (int)i, RIGID_NOBODY, "has blown up: its speed is out of all bounds");
        straighten_flight(world, body);
    }
    rigid_settle(world);
    world->step++;
    return true;
}

bool rigid_step(RigidWorld *world, const Surroundings *surroundings, const RigidDrive *drives, RigidFailure *failure) {
    return world->bodies.count == 0 || enter(stride, world, &(Stride){surroundings, drives}, failure);
}

RigidState rigid_state(const RigidWorld *world, size_t index) {
    const RigidMover *body = &world->bodies.items[index];
    RigidPose pose = {affine_point(&body->place, vec3_scale(body->own_centre, -1)), turn_of(body)};
    return (RigidState){pose, body->place.origin, body->motion.velocity, body->motion.spin, body->is_asleep};
}

const RigidImpact *rigid_impacts(const RigidWorld *world, size_t *count) {
    *count = world->impacts.count;
    return world->impacts.items;
}
