// Links. A motor and an angle's limit are joints of their own, because ODE's hinge gives both one row, which a strong
// motor breaks through, and cannot count past half a turn.
#include "runtime/physics/rigid_world.h"

static RigidMover *end_of(RigidWorld *world, int index) { return index < 0 ? NULL : &world->bodies.items[index]; }
static Affine place_of(const RigidMover *body) { return body ? body->place : AFFINE_IDENTITY; }

static dJointID attach(RigidWorld *world, const RigidLink *link, dJointID joint) {
    dJointAttach(joint, world->bodies.items[link->first].id,
                 link->second < 0 ? NULL : world->bodies.items[link->second].id);
    return joint;
}

static dJointID add_turner(RigidWorld *world, const RigidLink *link) {
    dJointID joint = attach(world, link, dJointCreateAMotor(world->id, NULL));
    dJointSetAMotorNumAxes(joint, 1);
    dJointSetAMotorAxis(joint, 0, 1, link->axis.x, link->axis.y, link->axis.z);
    return joint;
}

static const char *link_problem(const RigidWorld *world, const RigidLink *link) {
    int count = (int)world->bodies.count;
    if (link->first < 0 || link->first >= count || link->second < RIGID_NOBODY || link->second >= count)
        return "names a body that is not there";
    if (link->first == link->second) return "joins a body to itself";
    if (!(vec3_length(link->anchor) < 1e12 && vec3_length(link->first_anchor) < 1e12))
        return "has an anchor that is not finite";
    bool needs_axis = link->type == RIGID_HINGE || link->type == RIGID_SLIDER ||
                      (link->type == RIGID_BALL && (link->has_limits || link->has_motor));
    if (needs_axis && !(vec3_length(vec3_normalize(link->axis)) > 0.5)) return "needs an axis with a direction";
    if (link->has_limits && link->type == RIGID_FIXED) return "is fixed, and so cannot have limits";
    if (link->has_limits && !(link->low <= link->high)) return "needs its lower limit first";
    if (link->has_motor && (link->type == RIGID_FIXED || link->type == RIGID_SPRING))
        return "is of a type that has no motor";
    if (link->has_motor && !(link->strength >= 0)) return "needs a strength of 0 or more";
    if (link->type == RIGID_SPRING && !(link->stiffness >= 0 && link->damping >= 0 && isfinite(link->length)))
        return "needs a stiffness and a damping of 0 or more, and a finite length";
    return NULL;
}

static dJointID add_joint(RigidWorld *world, const RigidLink *link) {
    Vec3 at = link->anchor, axis = link->axis;
    dJointID joint = NULL;
    if (link->type == RIGID_BALL) {
        joint = attach(world, link, dJointCreateBall(world->id, NULL));
        dJointSetBallAnchor(joint, at.x, at.y, at.z);
    } else if (link->type == RIGID_HINGE) {
        joint = attach(world, link, dJointCreateHinge(world->id, NULL));
        dJointSetHingeAnchor(joint, at.x, at.y, at.z);
        dJointSetHingeAxis(joint, axis.x, axis.y, axis.z);
    } else if (link->type == RIGID_SLIDER) {
        joint = attach(world, link, dJointCreateSlider(world->id, NULL));
        dJointSetSliderAxis(joint, axis.x, axis.y, axis.z);
    } else if (link->type == RIGID_FIXED) {
        joint = attach(world, link, dJointCreateFixed(world->id, NULL));
        dJointSetFixed(joint);
    }
    return joint;
}

const char *rigid_add_link(RigidWorld *world, const RigidLink *given) {
    const char *problem = link_problem(world, given);
    if (problem) return problem;
    RigidJoint joint = {.link = *given};
    RigidLink *link = &joint.link;
    link->axis = vec3_normalize(link->axis);
    if (link->length < 0) link->length = vec3_length(vec3_sub(link->first_anchor, link->anchor));
    for (int end = 0; end < 2; end++) {
        Affine place = place_of(end_of(world, end ? link->second : link->first)), back = affine_inverse(&place);
        joint.axes[end] = affine_vector(&back, link->axis);
        joint.anchors[end] = affine_point(&back, end ? link->anchor : link->first_anchor);
    }
    joint.joint = add_joint(world, link);
    if (joint.joint && link->second >= 0)
        map_insert(&world->linked, rigid_pair_key((size_t)link->first, (size_t)link->second));
    if (link->has_limits && (link->type == RIGID_BALL || link->type == RIGID_HINGE))
        joint.stop = add_turner(world, link);
    if (link->has_motor && link->type == RIGID_SLIDER) {
        joint.motor = attach(world, link, dJointCreateLMotor(world->id, NULL));
        dJointSetLMotorNumAxes(joint.motor, 1);
        dJointSetLMotorAxis(joint.motor, 0, 1, link->axis.x, link->axis.y, link->axis.z);
        dJointSetLMotorParam(joint.motor, dParamFMax, link->strength);
    } else if (link->has_motor) {
        joint.motor = add_turner(world, link);
        dJointSetAMotorParam(joint.motor, dParamFMax, link->strength);
    }
    array_push(&world->joints, joint);
    return NULL;
}

static void keep_within(RigidWorld *world, const RigidLink *link, Vec3 point, Vec3 along, double value) {
    dBodyID a = end_of(world, link->first)->id, b = link->second < 0 ? NULL : end_of(world, link->second)->id;
    if (!link->has_limits) return;
    if (isfinite(link->low) && (link->type != RIGID_SPRING || link->low > 0))
        rigid_keep_apart(world, a, b, point, along, value - link->low);
    if (isfinite(link->high)) rigid_keep_apart(world, a, b, point, vec3_scale(along, -1), link->high - value);
}

static void pull_spring(RigidWorld *world, const RigidJoint *joint, RigidMover *ends[2]) {
    Affine first = place_of(ends[0]), second = place_of(ends[1]);
    Vec3 points[2] = {affine_point(&first, joint->anchors[0]), affine_point(&second, joint->anchors[1])};
    Vec3 between = vec3_sub(points[0], points[1]), along = vec3_normalize(between);
    double length = vec3_length(between), speed = 0, lightness = 0, dt = world->seconds;
    if (length < 1e-9) return;
    for (int i = 0; i < 2 && ends[i]; i++) {
        speed += (i ? -1 : 1) * vec3_dot(along, mover_velocity(ends[i], &ends[i]->motion, points[i]));
        Vec3 lever = vec3_cross(vec3_sub(points[i], ends[i]->place.origin), along);
        if (!ends[i]->is_held) lightness += 1 / ends[i]->mass + vec3_dot(lever, lever) / ends[i]->least_inertia;
    }
    // Any stiffer, and the step could not follow it.
    double most = 0.5 / (lightness * dt);
    double force = fmin(joint->link.stiffness, most / dt) * (joint->link.length - length) -
                   fmin(joint->link.damping, most) * speed;
    for (int i = 0; i < 2 && ends[i]; i++) {
        Vec3 f = vec3_scale(along, i ? -force : force);
        dBodyAddForceAtPos(ends[i]->id, f.x, f.y, f.z, points[i].x, points[i].y, points[i].z);
    }
    keep_within(world, &joint->link, points[0], along, length);
}

// Stops a turn in the step that would take it past a limit.
static void stop_turn(RigidWorld *world, RigidJoint *joint, RigidMover *ends[2], Vec3 axis, double low) {
    Vec3 spin = ends[1] ? vec3_sub(ends[0]->motion.spin, ends[1]->motion.spin) : ends[0]->motion.spin;
    double high = joint->link.high, ahead = joint->angle + vec3_dot(spin, axis) * world->seconds;
    if (vec3_length(axis) < 0.5) axis = joint->link.axis;
    dJointSetAMotorAxis(joint->stop, 0, 0, axis.x, axis.y, axis.z);
    dJointSetAMotorAngle(joint->stop, 0,
                         ahead >= high  ? fmax(joint->angle, high)
                         : ahead <= low ? fmin(joint->angle, low)
                                        : joint->angle);
    dJointSetAMotorParam(joint->stop, dParamLoStop, fmax(low, -1e9));
    dJointSetAMotorParam(joint->stop, dParamHiStop, fmin(high, 1e9));
}

static void pull_joint(RigidWorld *world, RigidJoint *joint, RigidMover *ends[2]) {
    const RigidLink *link = &joint->link;
    Affine second = place_of(ends[1]);
    Vec3 axis = affine_vector(&ends[0]->place, joint->axes[0]);
    double speed = link->motor, value = 0;
    if (link->type == RIGID_SLIDER) {
        value = dJointGetSliderPosition(joint->joint);
        keep_within(world, link, ends[0]->place.origin, axis, value);
    } else if (link->type == RIGID_HINGE && joint->stop) {
        value = joint->angle += remainder(dJointGetHingeAngle(joint->joint) - joint->angle, 2 * PI);
        stop_turn(world, joint, ends, axis, link->low);
    } else if (joint->stop) {
        Vec3 middle = affine_vector(&second, joint->axes[1]), across = vec3_cross(middle, axis);
        joint->angle = atan2(vec3_length(across), vec3_dot(middle, axis));
        stop_turn(world, joint, ends, vec3_normalize(across), -INFINITY);
    }
    if (!joint->motor) return;
    if (link->has_limits && link->type != RIGID_BALL)
        speed =
            fmin(fmax(speed, 0.2 * (link->low - value) / world->seconds), 0.2 * (link->high - value) / world->seconds);
    (link->type == RIGID_SLIDER ? dJointSetLMotorParam : dJointSetAMotorParam)(joint->motor, dParamVel, speed);
}

void rigid_pull(RigidWorld *world) {
    for (size_t i = 0; i < world->joints.count; i++) {
        RigidJoint *joint = &world->joints.items[i];
        const RigidLink *link = &joint->link;
        RigidMover *ends[2] = {&world->bodies.items[link->first], end_of(world, link->second)};
        bool is_idle = (ends[0]->is_held || ends[0]->is_asleep) && (!ends[1] || ends[1]->is_held || ends[1]->is_asleep);
        dJointID all[] = {joint->joint, joint->motor, joint->stop};
        for (size_t k = 0; k < COUNT_OF(all); k++)
            if (all[k]) (is_idle ? dJointDisable : dJointEnable)(all[k]);
        if (is_idle) continue;
        if (ends[1]) rigid_unite(world, (size_t)link->first, (size_t)link->second);
        if ((link->has_motor && link->motor != 0) || ends[0]->is_held || (ends[1] && ends[1]->is_held))
            ends[ends[0]->is_held && ends[1]]->is_driven = true;
        if (link->type == RIGID_SPRING)
            pull_spring(world, joint, ends);
        else
            pull_joint(world, joint, ends);
    }
}
