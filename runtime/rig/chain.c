#include "runtime/rig/chain.h"

enum { BISECTIONS = 44, FOLDING_STEPS = 200 };
#define NEGLIGIBLE 1e-12 // of the chain's length
#define STRAIGHT 1e-5    // radians: a bend that rounding in a file could have made
#define CRAMPED 0.5      // radians past straight: too little for a knee to work in
#define FOLDING_STEP 0.15

static const Vec3 AXES[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

// In the parent's space.
static Vec3 hinge_axis(const Joint *joint) { return quat_rotate(joint->rest.rotate, joint->axis); }

static Attitude hinge_at(const Joint *joint, double angle) {
    angle = fmin(fmax(angle, joint->least), joint->most);
    return (Attitude){quat_mul(joint->rest.rotate, quat_axis_angle(joint->axis, angle)), angle};
}

// Of the angles whole turns apart, the one nearest the middle of the limits; for a free hinge, nearest `near`.
static double unwind(const Joint *joint, double angle, double near) {
    double range = joint->most - joint->least;
    near = range <= 2 * PI ? joint->least + range / 2 : fmin(fmax(near, joint->least + PI), joint->most - PI);
    return near + remainder(angle - near, 2 * PI);
}

static double angle_about(Vec3 axis, Vec3 from, Vec3 to) {
    double sine = vec3_dot(axis, vec3_cross(from, to)),
           cosine = vec3_dot(vec3_across(from, axis), vec3_across(to, axis));
    return hypot(sine, cosine) > NEGLIGIBLE * vec3_length(from) * vec3_length(to) ? atan2(sine, cosine) : 0;
}

Attitude attitude_of(const Joint *joint, Quat rotate) {
    if (!joint_is_hinge(joint)) return (Attitude){rotate, 0};
    Quat turn = quat_mul(quat_conjugate(joint->rest.rotate), rotate);
    return hinge_at(joint, unwind(joint, 2 * atan2(vec3_dot(quat_vector(turn), joint->axis), turn.w), 0));
}

Attitude attitude_blend(const Joint *joint, Attitude a, Attitude b, double share) {
    if (joint_is_hinge(joint)) return hinge_at(joint, a.angle + (b.angle - a.angle) * share);
    return (Attitude){quat_slerp(a.rotate, b.rotate, share), 0};
}

Attitude attitude_swing(const Joint *joint, Attitude attitude, Vec3 from, Vec3 to) {
    if (!joint_is_hinge(joint)) return (Attitude){quat_mul(quat_from_to(from, to), attitude.rotate), 0};
    return hinge_at(joint, unwind(joint, attitude.angle + angle_about(hinge_axis(joint), from, to), attitude.angle));
}

// `turn` is in the parent's space.
static Attitude turned(const Joint *joint, Attitude attitude, Vec3 turn) {
    if (joint_is_hinge(joint)) return hinge_at(joint, attitude.angle + vec3_dot(turn, hinge_axis(joint)));
    return (Attitude){quat_normalize(quat_mul(quat_from_turn(turn), attitude.rotate)), 0};
}

void chain_place(Chain *chain) {
    Affine place = AFFINE_IDENTITY;
    for (int i = 0; i < chain->count; i++) {
        Link *link = &chain->links[i];
        Affine local = trs_to_affine(&(Trs){link->trs.translate, link->now.rotate, link->trs.scale});
        link->parent = place;
        place = affine_mul(&place, &local);
        link->origin = place.origin;
    }
    Vec3 end = chain->last_bone, below = chain->end = affine_point(&place, end);
    chain->length = 0;
    for (int i = chain->count - 1; i >= 0; i--) {
        Link *link = &chain->links[i];
        link->lever = quat_rotate(link->now.rotate, vec3_mul(link->trs.scale, end));
        end = vec3_add(link->trs.translate, link->lever);
        chain->length += vec3_length(vec3_sub(below, link->origin));
        below = link->origin;
    }
}

Vec3 chain_bulge(const Chain *chain) {
    Vec3 sum = {0, 0, 0};
    for (int i = 1; i < chain->count; i++) sum = vec3_add(sum, vec3_sub(chain->links[i].origin, chain->links->origin));
    return vec3_across(sum, vec3_normalize(chain_chord(chain)));
}

// A direction of the chain's space in that of the link's parent; zero if a scale has flattened that.
static Vec3 to_parent(const Link *link, Vec3 v) {
    Affine inverse = affine_inverse(&link->parent);
    v = affine_vector(&inverse, v);
    return vec3_is_finite(v) ? v : (Vec3){0, 0, 0};
}

// The nearest bone of some length on one side of a link, pointing to the end, in the space of the link's parent.
static Vec3 bone_beside(const Chain *chain, int at, int side) {
    const Link *link = &chain->links[at];
    for (int i = at + side; i >= 0 && i <= chain->count; i += side) {
        Vec3 bone = vec3_sub(i < chain->count ? chain->links[i].origin : chain->end, link->origin);
        if (vec3_length(bone) > NEGLIGIBLE * chain->length) return to_parent(link, vec3_scale(bone, side));
    }
    return (Vec3){0, 0, 0};
}

// The angle at which a hinge's two bones are in line, whatever its limits.
static double straight_angle(const Chain *chain, int at) {
    const Link *link = &chain->links[at];
    return link->now.angle +
           angle_about(hinge_axis(link->joint), bone_beside(chain, at, 1), bone_beside(chain, at, -1));
}

// The turn of a link that moves the end fastest along a direction, times that speed.
static Vec3 leverage(const Link *link, Vec3 along) {
    const Affine *m = &link->parent;
    Vec3 turn = vec3_cross(link->lever, (Vec3){vec3_dot(m->x, along), vec3_dot(m->y, along), vec3_dot(m->z, along)});
    if (!joint_is_hinge(link->joint)) return turn;
    Vec3 axis = hinge_axis(link->joint);
    return vec3_scale(axis, vec3_dot(axis, turn));
}

// How much of a turn, from 0 to 1, fits within the link's limits.
static double share_that_fits(const Link *link, Vec3 turn) {
    if (!joint_is_hinge(link->joint)) return 1;
    double angle = vec3_dot(turn, hinge_axis(link->joint));
    double room = angle > 0 ? link->joint->most - link->now.angle : link->now.angle - link->joint->least;
    return fabs(angle) > room ? room / fabs(angle) : 1;
}

// Turns each link from `first` on by its `turn` times a factor.
static void apply_turns(Chain *chain, int first, double factor) {
    for (Link *link = chain->links + first; link < chain->links + chain->count; link++)
        link->now = turned(link->joint, link->now, vec3_scale(link->turn, factor));
    chain_place(chain);
}

// Sets each inner link's `turn` to the slope of the chord's length against it, and gives the slope's square.
static double find_folding(Chain *chain) {
    Vec3 inward = vec3_scale(vec3_normalize(chain_chord(chain)), -1);
    double square = 0;
    for (Link *link = chain->links + 1; link < chain->links + chain->count; link++) {
        Vec3 slope = leverage(link, inward);
        link->turn = vec3_scale(slope, share_that_fits(link, vec3_scale(slope, FOLDING_STEP / chain->length)));
        square += vec3_dot(link->turn, slope);
    }
    return square;
}

void chain_unlock(Chain *chain) {
    if (sqrt(find_folding(chain)) > STRAIGHT * chain->length) return;
    Vec3 along = vec3_normalize(chain_chord(chain));
    Vec3 axis = vec3_normalize(vec3_cross(AXES[fabs(along.z) < 0.99 ? 2 : 1], along));
    for (int i = 1; i < chain->count; i++) {
        Link *link = &chain->links[i];
        const Joint *joint = link->joint;
        double side = link->now.angle - joint->least > joint->most - link->now.angle ? -1 : 1;
        link->turn =
            joint_is_hinge(joint) ? vec3_scale(hinge_axis(joint), side) : vec3_normalize(to_parent(link, axis));
        if (vec3_length(bone_beside(chain, i, -1)) == 0) link->turn = (Vec3){0, 0, 0};
    }
    apply_turns(chain, 1, 100 * STRAIGHT / chain->count);
}

void chain_mirror(Chain *chain, bool only_cramped) {
    for (int i = 1; i < chain->count; i++) {
        Link *link = &chain->links[i];
        if (!joint_is_hinge(link->joint)) continue;
        double straight = straight_angle(chain, i), bend = link->now.angle - straight;
        double above = link->joint->most - straight, below = straight - link->joint->least;
        bool is_cramped = bend > 0 ? above < CRAMPED && below > 2 * CRAMPED : below < CRAMPED && above > 2 * CRAMPED;
        if (is_cramped || !only_cramped) link->now = hinge_at(link->joint, straight - bend);
    }
    chain_place(chain);
}

// Newton's method down the slope of the chord's length, in steps short enough to follow it.
static void fold(Chain *chain, double distance) {
    chain_unlock(chain);
    for (int step = 0; step < FOLDING_STEPS; step++) {
        double span = vec3_length(chain_chord(chain)), excess = span - distance;
        double slope = sqrt(find_folding(chain));
        if (fabs(excess) < NEGLIGIBLE * chain->length || slope < NEGLIGIBLE * chain->length) return;
        // Near the tightest fold the slope vanishes, and the steps must shrink with it or they would hop across.
        double longest =
            span > 0.99 * chain->length ? FOLDING_STEP : fmin(FOLDING_STEP, 2 * slope * span / pow(chain->length, 2));
        apply_turns(chain, 1, copysign(fmin(fabs(excess) / slope, longest), excess) / slope);
    }
}

static double straighten_by(Chain *chain, double share) {
    for (Link *link = chain->links + 1; link < chain->links + chain->count; link++)
        link->now = turned(link->joint, link->from, vec3_scale(link->turn, share));
    chain_place(chain);
    return vec3_length(chain_chord(chain));
}

// Takes the same share of the bend out of every joint.
static void straighten(Chain *chain, double distance) {
    for (int i = 1; i < chain->count; i++) {
        Link *link = &chain->links[i];
        link->from = link->now;
        if (joint_is_hinge(link->joint))
            link->turn = vec3_scale(hinge_axis(link->joint), straight_angle(chain, i) - link->now.angle);
        else if (i + 1 < chain->count && vec3_length(chain->links[i + 1].trs.translate) <= NEGLIGIBLE * chain->length)
            link->turn = (Vec3){0, 0, 0}; // the next link is at the same place, and takes this bend out
        else
            link->turn = quat_to_turn(quat_from_to(bone_beside(chain, i, 1), bone_beside(chain, i, -1)));
    }
    if (straighten_by(chain, 1) <= distance) return;
    double low = 0, high = 1;
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (low + high) / 2;
        if (straighten_by(chain, middle) < distance)
            low = middle;
        else
            high = middle;
    }
}

void chain_span(Chain *chain, double distance) {
    double excess = vec3_length(chain_chord(chain)) - distance;
    if (excess > NEGLIGIBLE * chain->length)
        fold(chain, distance);
    else if (excess < -NEGLIGIBLE * chain->length)
        straighten(chain, distance);
}

static Vec3 end_velocity(const Link *link, Vec3 turn) {
    return affine_vector(&link->parent, vec3_cross(turn, link->lever));
}

static Vec3 way_home(const Link *link) {
    if (joint_is_hinge(link->joint)) return vec3_scale(hinge_axis(link->joint), link->home.angle - link->now.angle);
    return quat_to_turn(quat_mul(link->home.rotate, quat_conjugate(link->now.rotate)));
}

// Sets each link's `turn`, giving it its `share` of the work. The damping grows with the miss as the curvature of the
// miss does, so that steps neither overshoot a target out of reach nor slow down near one within it.
static void find_step(Chain *chain, Vec3 miss, double homing) {
    double size = 0;
    Affine normal = {0};
    Vec3 wanted = miss;
    for (Link *link = chain->links; link < chain->links + chain->count; link++) {
        double freedom = link->mobility * link->share;
        normal.x = vec3_step(normal.x, end_velocity(link, leverage(link, AXES[0])), freedom);
        normal.y = vec3_step(normal.y, end_velocity(link, leverage(link, AXES[1])), freedom);
        normal.z = vec3_step(normal.z, end_velocity(link, leverage(link, AXES[2])), freedom);
        link->turn = vec3_scale(way_home(link), homing * link->share);
        wanted = vec3_sub(wanted, end_velocity(link, link->turn));
        size += link->mobility * vec3_length(vec3_sub(chain->end, link->origin));
    }
    double damping = size * (vec3_length(miss) + (0.01 * homing + 1e-7) * chain->length);
    normal.x.x += damping;
    normal.y.y += damping;
    normal.z.z += damping;
    Affine inverse = affine_inverse(&normal);
    Vec3 pull = affine_vector(&inverse, wanted);
    if (!vec3_is_finite(pull)) return;
    for (Link *link = chain->links; link < chain->links + chain->count; link++)
        link->turn = vec3_step(link->turn, leverage(link, pull), link->mobility * link->share);
}

double chain_step(Chain *chain, Vec3 target, double homing) {
    Vec3 miss = vec3_sub(target, chain->end);
    for (int i = 0; i < chain->count; i++) chain->links[i].share = 1;
    find_step(chain, miss, homing);
    bool is_limited = false;
    for (Link *link = chain->links; link < chain->links + chain->count; link++) {
        link->share = share_that_fits(link, link->turn);
        is_limited |= link->share < 1;
    }
    if (is_limited) find_step(chain, miss, homing);
    double size = 0;
    for (int i = 0; i < chain->count; i++) size += vec3_length(chain->links[i].turn);
    apply_turns(chain, 0, 1);
    return size;
}
