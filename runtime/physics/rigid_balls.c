// ODE solves all of a step's contacts at once, so a row of touching balls would recoil as one lump. Lively balls strike
// here instead, two at a time, and a blow runs along the row as in Newton's cradle. These strikes have no friction.
#include "runtime/physics/rigid_world.h"

static const double LIVELY = 0.8;      // the least bounce
static const double OFF_CENTRE = 0.25; // in radii: how far a ball may be from its body's centre of mass
enum { MOST_SWEEPS = 64 };

static bool is_ball(const RigidWorld *world, const RigidPart *part) {
    return part->shape.form == FIGURE_SPHERE && !world->bodies.items[part->body].is_held &&
           vec3_length(part->own.origin) < OFF_CENTRE * part->shape.size.x;
}

// Changes a velocity `delay` seconds into the step, by moving the body to where the new one would have started from.
static void kick(RigidWorld *world, size_t index, Vec3 impulse, double delay) {
    rigid_wake(world, index);
    RigidMover *body = &world->bodies.items[index];
    Vec3 change = vec3_scale(impulse, 1 / body->mass);
    Vec3 velocity = body->motion.velocity = vec3_add(body->motion.velocity, change);
    Vec3 place = body->place.origin = vec3_step(body->place.origin, change, -delay);
    body->earlier.velocity = vec3_add(body->earlier.velocity, change);
    dBodySetLinearVel(body->id, velocity.x, velocity.y, velocity.z);
    dBodySetPosition(body->id, place.x, place.y, place.z);
}

static bool strike(RigidWorld *world, const RigidPart *first, const RigidPart *second) {
    const RigidMover *a = &world->bodies.items[first->body], *b = &world->bodies.items[second->body];
    double bounce = fmax(a->bounce, b->bounce), reach = first->shape.size.x + second->shape.size.x;
    if (bounce < LIVELY || !is_ball(world, first) || !is_ball(world, second)) return false;
    Vec3 centre = affine_point(&a->place, first->own.origin);
    Vec3 offset = vec3_sub(centre, affine_point(&b->place, second->own.origin));
    Vec3 velocity = vec3_sub(a->motion.velocity, b->motion.velocity);
    double approach = -vec3_dot(offset, velocity), excess = vec3_dot(offset, offset) - reach * reach;
    double discriminant = approach * approach - vec3_dot(velocity, velocity) * excess;
    if (approach <= 0 || discriminant <= 0) return false;
    double delay = fmax(excess, 0) / (approach + sqrt(discriminant));
    Vec3 normal = vec3_normalize(vec3_step(offset, velocity, delay));
    double closing = -vec3_dot(velocity, normal);
    if (delay > world->seconds || closing <= BOUNCE_SPEED) return false;

    Vec3 point = vec3_step(vec3_step(centre, a->motion.velocity, delay), normal, -first->shape.size.x);
    rigid_note_impact(world, (RigidImpact){.body = (int)first->body,
                                           .other = (int)second->body,
                                           .time = world->time + delay,
                                           .point = point,
                                           .normal = normal,
                                           .speed = closing});
    double impulse = (1 + bounce) * closing / (1 / a->mass + 1 / b->mass);
    kick(world, first->body, vec3_scale(normal, impulse), delay);
    kick(world, second->body, vec3_scale(normal, -impulse), delay);
    return true;
}

bool rigid_strike_balls(RigidWorld *world) {
    const RigidPart *parts = world->parts.items;
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        bool has_struck = false;
        for (size_t i = 0; i < world->pairs.count; i++) {
            RigidPair pair = world->pairs.items[i];
            if (!pair.is_obstacle) has_struck |= strike(world, &parts[pair.part], &parts[pair.other]);
        }
        if (!has_struck) return sweep > 0;
    }
    return true;
}
