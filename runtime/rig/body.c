#include "runtime/rig/body.h"

#include "runtime/rig/chain.h"

enum { SAMPLE_COUNT = 160 };
#define ENDLESS_SECONDS 8.0 // how much of a movement with no end is looked at

static const Vec3 LEFT = {1, 0, 0}, UP = {0, 1, 0}, AHEAD = {0, 0, 1};

Stance stance_create(const Skeleton *skeleton) {
    size_t count = skeleton->joints.count;
    Stance stance = {skeleton_rest_pose(skeleton), mem_alloc(count, sizeof(Affine)), mem_alloc(count, sizeof(Quat))};
    stance_place(&stance, skeleton);
    return stance;
}

void stance_free(Stance *stance) {
    free(stance->pose);
    free(stance->places);
    free(stance->turns);
}

void stance_place(Stance *stance, const Skeleton *skeleton) {
    skeleton_place(skeleton, stance->pose, stance->places);
    for (size_t i = 0; i < skeleton->joints.count; i++) {
        int parent = skeleton->joints.items[i].parent;
        stance->turns[i] = quat_mul(parent == NO_JOINT ? QUAT_IDENTITY : stance->turns[parent], stance->pose[i].rotate);
    }
}

void stance_sample(Stance *stance, const Skeleton *skeleton, const Movement *movement, double time) {
    movement_pose(movement, skeleton, time, stance->pose);
    stance_place(stance, skeleton);
}

void stance_shift(Stance *stance, const Skeleton *skeleton, int joint, Vec3 shift) {
    int parent = skeleton->joints.items[joint].parent;
    if (parent != NO_JOINT) {
        if (affine_determinant(&stance->places[parent]) == 0) return;
        Affine inverse = affine_inverse(&stance->places[parent]);
        shift = affine_vector(&inverse, shift);
    }
    stance->pose[joint].translate = vec3_add(stance->pose[joint].translate, shift);
}

static int compare_numbers(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double quantile(double *values, size_t count, double share) {
    qsort(values, count, sizeof *values, compare_numbers);
    return values[(size_t)(share * (double)(count - 1))];
}

static double sample_time(const Movement *movement, int index) {
    return (isfinite(movement->duration) ? movement->duration : ENDLESS_SECONDS) * index / (SAMPLE_COUNT - 1);
}

static Vec3 span(const Stance *s, int from, int to) { return vec3_sub(s->places[to].origin, s->places[from].origin); }
static Vec3 heading(const Stance *s, int from, int to) { return vec3_normalize(span(s, from, to)); }

Vec3 body_up(const Body *body) { return quat_rotate(body->world, UP); }

Vec3 body_centre(const Body *body, const Stance *stance) {
    const Limb *legs = body->anatomy.legs;
    return vec3_lerp(stance->places[legs[0].upper].origin, stance->places[legs[1].upper].origin, 0.5);
}

double body_clearance(const Body *body, const Stance *stance) {
    double lowest = INFINITY;
    Vec3 up = body_up(body);
    for (int side = 0; side < SIDE_COUNT; side++) {
        const Affine *foot = &stance->places[body->anatomy.legs[side].end];
        lowest = fmin(lowest, vec3_dot(affine_point(foot, body->heels[side]), up));
        lowest = fmin(lowest, vec3_dot(affine_point(foot, body->balls[side]), up));
    }
    return lowest - body->floor;
}

static Vec3 back_direction(const Body *body, const Stance *s) {
    const Limb *arms = body->anatomy.arms;
    Vec3 shoulders = vec3_lerp(s->places[arms[0].upper].origin, s->places[arms[1].upper].origin, 0.5);
    return vec3_normalize(vec3_sub(shoulders, body_centre(body, s)));
}

// From the feet to the shoulders.
static Vec3 long_axis(const Body *body, const Stance *s) {
    const Anatomy *a = &body->anatomy;
    return vec3_normalize(
        vec3_add(span(s, a->legs[0].end, a->arms[0].upper), span(s, a->legs[1].end, a->arms[1].upper)));
}

// The cosine of the greatest angle between the back and a bone of the legs.
static double straightness(const Body *body, const Stance *s) {
    Vec3 back = back_direction(body, s);
    double least = 1;
    for (const Limb *leg = body->anatomy.legs; leg < body->anatomy.legs + SIDE_COUNT; leg++)
        least = fmin(least, fmin(vec3_dot(back, heading(s, leg->lower, leg->upper)),
                                 vec3_dot(back, heading(s, leg->end, leg->lower))));
    return least;
}

// The axis of the space that is within 25 degrees, if there is one.
static Vec3 snapped(Vec3 v) {
    if (fabs(v.x) > 0.9) return (Vec3){copysign(1, v.x), 0, 0};
    if (fabs(v.y) > 0.9) return (Vec3){0, copysign(1, v.y), 0};
    return fabs(v.z) > 0.9 ? (Vec3){0, 0, copysign(1, v.z)} : v;
}

// The least further turn that points an axis of `frame` along `direction`.
static Quat pointed(Quat frame, Vec3 axis, Vec3 direction) {
    return quat_mul(quat_from_to(quat_rotate(frame, axis), direction), frame);
}

// Turns `frame` about its axis `fixed` to bring its axis `other` nearest to `direction`.
static Quat rolled(Quat frame, Vec3 fixed, Vec3 other, Vec3 direction) {
    Vec3 local = quat_rotate(quat_conjugate(frame), direction);
    double angle = atan2(vec3_dot(local, vec3_cross(fixed, other)), vec3_dot(local, other));
    return quat_mul(frame, quat_axis_angle(fixed, angle));
}

// Between where two limbs leave `fork`, or else between their first long bones.
static Vec3 leftward(const Body *body, const Stance *s, const Limb *limbs, int fork) {
    int tops[SIDE_COUNT] = {limbs[0].upper, limbs[1].upper};
    for (int side = 0; side < SIDE_COUNT; side++)
        while (body->skeleton->joints.items[tops[side]].parent > fork)
            tops[side] = body->skeleton->joints.items[tops[side]].parent;
    Vec3 left = span(s, tops[SIDE_RIGHT], tops[SIDE_LEFT]);
    return vec3_length(left) > 0.02 * body->leg_length ? left
                                                       : span(s, limbs[SIDE_RIGHT].upper, limbs[SIDE_LEFT].upper);
}

static Quat trunk_frame(const Body *body, const Stance *s, Vec3 up) {
    const Anatomy *a = &body->anatomy;
    return rolled(quat_from_to(UP, up), UP, LEFT, span(s, a->legs[SIDE_RIGHT].upper, a->legs[SIDE_LEFT].upper));
}

// Gives a joint and all below it a frame, which is in the space of the whole.
static void set_frame(Body *body, const Stance *s, int top, Quat frame) {
    for (int i = top; i < (int)body->skeleton->joints.count; i++)
        if (joint_is_within(body->skeleton, i, top)) body->frames[i] = quat_mul(quat_conjugate(s->turns[i]), frame);
}

// The standard limb lies along `axis` and folds towards `fold`. Gives the frame of its lower bone.
static Quat frame_limb(Body *body, const Stance *s, const Limb *limb, Quat frame, Vec3 axis, Vec3 fold) {
    Vec3 upper = heading(s, limb->upper, limb->lower), lower = heading(s, limb->lower, limb->end);
    frame = pointed(frame, axis, upper);
    if (vec3_dot(upper, lower) < cos(radians(25))) frame = rolled(frame, axis, fold, lower);
    set_frame(body, s, limb->upper, frame);
    frame = pointed(frame, axis, lower);
    set_frame(body, s, limb->lower, frame);
    return frame;
}

static Vec3 toe_vector(const Body *body, const Stance *s, int side) {
    int foot = body->anatomy.legs[side].end, toe = body->anatomy.toes[side];
    return toe == NO_JOINT ? affine_vector(&s->places[foot], body->skeleton->joints.items[foot].tip)
                           : span(s, foot, toe);
}

static void frame_joints(Body *body, const Stance *s, Quat trunk, bool is_upright) {
    const Anatomy *a = &body->anatomy;
    for (size_t i = 0; i < body->skeleton->joints.count; i++)
        body->frames[i] = quat_mul(quat_conjugate(s->turns[i]), trunk);
    Quat chest = body->stands ? trunk : rolled(trunk, UP, LEFT, leftward(body, s, a->arms, a->chest));
    if (a->chest != a->hips) set_frame(body, s, a->chest, chest);
    for (int side = 0; side < SIDE_COUNT; side++) {
        Vec3 outward = {side == SIDE_LEFT ? 1 : -1, 0, 0};
        frame_limb(body, s, &a->arms[side], chest, outward, AHEAD);
        Quat shin = frame_limb(body, s, &a->legs[side], trunk, vec3_scale(UP, -1), vec3_scale(AHEAD, -1));
        Quat foot = is_upright ? trunk : pointed(shin, (Vec3){0, -0.5, 1}, toe_vector(body, s, side));
        set_frame(body, s, a->legs[side].end, foot);
    }
}

// The rest pose's own, unless the movement is plainly made for Y or Z up instead.
static Vec3 movement_up(const Body *body, const Movement *movement, Stance *s) {
    Vec3 own = body_up(body), sum = {0, 0, 0};
    double foot_z = 0;
    int upright = 0;
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        stance_sample(s, body->skeleton, movement, sample_time(movement, i));
        Vec3 axis = long_axis(body, s);
        upright += vec3_dot(axis, own) > 0.8;
        sum = vec3_add(sum, axis);
        foot_z += s->places[body->anatomy.legs[0].end].origin.z / SAMPLE_COUNT;
    }
    if (upright > 1) return own;
    sum = vec3_normalize(sum);
    if (sum.y > 0.8) return UP;
    return sum.z > 0.8 && fabs(foot_z) < 0.4 * body->leg_length ? AHEAD : own;
}

static void sample_straightest(const Body *body, const Movement *movement, Stance *s) {
    double best = -INFINITY, best_time = 0;
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        stance_sample(s, body->skeleton, movement, sample_time(movement, i));
        double score = straightness(body, s) + vec3_dot(long_axis(body, s), body_up(body));
        if (!(score > best)) continue;
        best = score;
        best_time = sample_time(movement, i);
    }
    stance_sample(s, body->skeleton, movement, best_time);
}

// A foot is taken to be flat while it is the lower one and under an upright shin.
static void level_foot(Body *body, const Movement *movement, int side, Stance *s) {
    const Limb *leg = &body->anatomy.legs[side];
    Vec3 up = body_up(body), sum = {0, 0, 0};
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        stance_sample(s, body->skeleton, movement, sample_time(movement, i));
        if (vec3_dot(heading(s, leg->end, leg->lower), up) > cos(radians(15)) &&
            vec3_dot(span(s, body->anatomy.legs[1 - side].end, leg->end), up) < 0.01 * body->leg_length)
            sum = vec3_add(sum, quat_rotate(quat_conjugate(s->turns[leg->end]), up));
    }
    if (vec3_length(sum) < 3) return;
    stance_sample(s, body->skeleton, NULL, 0);
    Quat frame = quat_mul(s->turns[leg->end], pointed(body->frames[leg->end], UP, sum));
    Vec3 toe = toe_vector(body, s, side);
    set_frame(body, s, leg->end, body->stands ? frame : rolled(frame, UP, AHEAD, toe));
}

static void find_sole(Body *body, const Stance *rest, int side) {
    int foot = body->anatomy.legs[side].end;
    Vec3 up = quat_rotate(quat_mul(rest->turns[foot], body->frames[foot]), UP), ankle = rest->places[foot].origin;
    double depth = 0, height = vec3_dot(ankle, body_up(body));
    for (int i = foot; i < (int)body->skeleton->joints.count; i++) {
        if (!joint_is_within(body->skeleton, i, foot)) continue;
        Vec3 tip = affine_point(&rest->places[i], body->skeleton->joints.items[i].tip);
        depth = fmax(depth, fmax(vec3_dot(vec3_sub(ankle, tip), up), vec3_dot(span(rest, i, foot), up)));
    }
    // A figure that is modelled on the ground shows how thick its soles are.
    if (body->stands && height > depth && height < 0.25 * body->leg_length) depth = height;
    Affine inverse = affine_inverse(&rest->places[foot]);
    Vec3 heel = vec3_scale(up, -depth);
    body->heels[side] = affine_vector(&inverse, heel);
    body->balls[side] = affine_vector(&inverse, vec3_add(heel, vec3_across(toe_vector(body, rest, side), up)));
}

// Some captures spread the legs at rest, and tilt the feet with them.
static bool has_flat_feet(const Body *body, const Stance *rest) {
    const Limb *legs = body->anatomy.legs;
    return body->stands && vec3_dot(heading(rest, legs[0].upper, legs[0].end),
                                    heading(rest, legs[1].upper, legs[1].end)) > cos(radians(28));
}

static void study_movement(Body *body, const Movement *movement, Stance *s) {
    bool is_flat = has_flat_feet(body, s);
    body->world = pointed(body->world, UP, movement_up(body, movement, s));
    if (!body->stands) {
        sample_straightest(body, movement, s);
        frame_joints(body, s, trunk_frame(body, s, snapped(long_axis(body, s))), true);
    }
    for (int side = 0; side < SIDE_COUNT && !is_flat; side++) level_foot(body, movement, side, s);
    stance_sample(s, body->skeleton, NULL, 0);
}

static double find_floor(const Body *body, const Movement *movement, Stance *s) {
    double heights[SAMPLE_COUNT];
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        stance_sample(s, body->skeleton, movement, sample_time(movement, i));
        heights[i] = body_clearance(body, s);
    }
    // Captured soles sink and rise a little, so the floor is the middle of what is near the lowest.
    double limit = quantile(heights, SAMPLE_COUNT, 0.02) + 0.04 * body->leg_length;
    size_t near = 1;
    while (near < SAMPLE_COUNT && heights[near] <= limit) near++;
    return heights[near / 2];
}

bool body_measure(Body *body, const Skeleton *skeleton, const Movement *movement) {
    *body = (Body){.skeleton = skeleton};
    if (!anatomy_find(skeleton, &body->anatomy)) return false;
    Stance s = stance_create(skeleton);
    const Anatomy *a = &body->anatomy;
    body->leg_length = anatomy_leg_length(a, s.places);
    bool is_solid = body->leg_length > 0 && affine_determinant(&s.places[a->legs[0].end]) != 0 &&
                    affine_determinant(&s.places[a->legs[1].end]) != 0;
    if (is_solid) {
        Vec3 back = back_direction(body, &s), leg = heading(&s, a->legs[0].upper, a->legs[0].end);
        body->stands = straightness(body, &s) > 0.7;
        body->is_quadruped = fabs(vec3_dot(back, leg)) < 0.6 &&
                             vec3_dot(leg, heading(&s, a->legs[1].upper, a->legs[1].end)) > 0.7 &&
                             vec3_dot(leg, heading(&s, a->arms[0].upper, a->arms[0].end)) > 0.7;
        body->frames = mem_alloc(skeleton->joints.count, sizeof(Quat));
        Quat trunk = trunk_frame(body, &s, snapped(body->stands ? long_axis(body, &s) : back));
        Vec3 up = quat_rotate(trunk, UP), left = snapped(quat_rotate(trunk, LEFT));
        body->world = body->stands ? rolled(quat_from_to(UP, up), UP, LEFT, left) : QUAT_IDENTITY;
        frame_joints(body, &s, trunk, body->stands);
        if (movement) study_movement(body, movement, &s);
        for (int side = 0; side < SIDE_COUNT; side++) find_sole(body, &s, side);
        if (movement) body->floor = find_floor(body, movement, &s);
    }
    stance_free(&s);
    return is_solid;
}

void body_free(Body *body) {
    free(body->frames);
    body->frames = NULL;
}
