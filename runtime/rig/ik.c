// Iterating from a pose straight at a target jumps between solutions as the target moves. So a chain first takes the
// target's distance by bending, and its direction by a swing of the root, each of which has one answer. A fixed number
// of small steps then shares the change among the joints, and least squares mends what hinges left undone.
#include "runtime/rig/ik.h"

#include "runtime/rig/chain.h"

enum { MOST_SAMPLES = 240, RELAXING_STEPS = 24, SETTLING_STEPS = 300 };
#define HOMING 0.12        // of the way back to the preferred pose, in each relaxing step
#define ENDLESS_SECONDS 8. // how much of a movement with no end is sampled
#define NEIGHBOURHOOD 0.2  // of the chain's length: samples that end this near the target are its examples
#define LEAST_SPREAD 0.05  // radians that a joint is taken to move, though the samples hold it still

struct Posture {
    size_t sample_count, joint_count;
    Quat *rotations;  // by sample, then by joint
    Quat *means;      // by joint
    double *variance; // by joint, in square radians
};

Posture *posture_create(const Skeleton *skeleton, const Movement *like) {
    double duration = isfinite(like->duration) ? like->duration : ENDLESS_SECONDS;
    size_t joints = skeleton->joints.count, samples = duration > 0 ? MOST_SAMPLES : 1;
    Posture *posture = mem_alloc(1, sizeof *posture);
    *posture = (Posture){samples, joints, mem_alloc(samples * joints, sizeof(Quat)), mem_zeroed(joints, sizeof(Quat)),
                         mem_zeroed(joints, sizeof(double))};
    Trs *pose = skeleton_rest_pose(skeleton);
    for (size_t s = 0; s < samples; s++) {
        movement_pose(like, skeleton, duration * (double)s / (MOST_SAMPLES - 1), pose);
        for (size_t j = 0; j < joints; j++) {
            posture->rotations[s * joints + j] = pose[j].rotate;
            posture->means[j] = quat_add(posture->means[j], quat_align(pose[j].rotate, posture->means[j]));
        }
    }
    free(pose);
    for (size_t j = 0; j < joints; j++) {
        posture->means[j] = quat_normalize(posture->means[j]);
        for (size_t s = 0; s < samples; s++)
            posture->variance[j] +=
                pow(quat_angle_between(posture->means[j], posture->rotations[s * joints + j]), 2) / (double)samples;
    }
    return posture;
}

void posture_destroy(Posture *posture) {
    if (!posture) return;
    free(posture->rotations);
    free(posture->means);
    free(posture->variance);
    free(posture);
}

// Poses the chain as the mean of the samples, each weighed by how near it comes to the target.
static void imitate(Chain *chain, const Posture *posture, Vec3 target) {
    double misses[MOST_SAMPLES], least = INFINITY, width = NEIGHBOURHOOD * chain->length;
    for (size_t s = 0; s < posture->sample_count; s++) {
        const Quat *rotations = &posture->rotations[s * posture->joint_count];
        Vec3 end = chain->last_bone;
        for (int i = chain->count - 1; i >= 0; i--) {
            const Link *link = &chain->links[i];
            end = vec3_add(link->trs.translate, quat_rotate(rotations[link->index], vec3_mul(link->trs.scale, end)));
        }
        misses[s] = vec3_length(vec3_sub(end, target));
        least = fmin(least, misses[s]);
    }
    // The neighbourhood widens away from the samples, or the nearest would change abruptly there.
    width += least / 2;
    for (size_t s = 0; s < posture->sample_count; s++)
        misses[s] = exp((least - misses[s]) / width * (least + misses[s]) / width);
    for (Link *link = chain->links; link < chain->links + chain->count; link++) {
        Quat sum = {0, 0, 0, 0};
        for (size_t s = 0; s < posture->sample_count; s++) {
            Quat sample = posture->rotations[s * posture->joint_count + (size_t)link->index];
            sum = quat_add(sum, quat_scale(quat_align(sample, posture->means[link->index]), misses[s]));
        }
        link->now = attitude_of(link->joint, quat_normalize(sum));
        link->mobility = sqrt(posture->variance[link->index]) + LEAST_SPREAD;
    }
    chain_place(chain);
}

// Takes a point of the whole skeleton to the space of a joint's parent. Not finite if a scale has flattened that.
static Vec3 to_parent_of(const Skeleton *skeleton, const Trs *pose, int joint, Vec3 point) {
    Affine place = AFFINE_IDENTITY;
    while ((joint = skeleton->joints.items[joint].parent) != NO_JOINT) {
        Affine local = trs_to_affine(&pose[joint]);
        place = affine_mul(&local, &place);
    }
    Affine inverse = affine_inverse(&place);
    return affine_point(&inverse, point);
}

static void go_home(Chain *chain) {
    for (int i = 0; i < chain->count; i++) chain->links[i].now = chain->links[i].home;
    chain_place(chain);
}

static double miss_of(const Chain *chain, Vec3 target) { return vec3_length(vec3_sub(target, chain->end)); }

static void settle(Chain *chain, Vec3 target) {
    for (int step = 0; step < SETTLING_STEPS && miss_of(chain, target) > 1e-10 * chain->length; step++)
        if (chain_step(chain, target, 0) < 1e-10) return;
}

// Draws the joints back towards the home pose, keeping the end at the target.
static void relax(Chain *chain, Vec3 target) {
    Link *first = chain->links, *end = first + chain->count;
    // A taut chain has no freedom left to spend.
    double miss = miss_of(chain, target);
    double slack = 1 - (vec3_length(vec3_sub(target, first->origin)) + miss) / chain->length;
    if (slack <= 0) return;
    for (Link *link = first; link < end; link++) link->from = link->now;
    for (int step = 0; step < RELAXING_STEPS; step++) chain_step(chain, target, HOMING * fmin(1, 5 * slack));
    settle(chain, target);
    // Hinges can jam against their limits on the way. Undo it by degrees, so that the pose does not jump.
    double loss = (miss_of(chain, target) - miss) / chain->length;
    if (loss < 1e-8) return;
    for (Link *link = first; link < end; link++)
        link->now = attitude_blend(link->joint, link->now, link->from, fmin(1, 100 * loss));
    chain_place(chain);
    settle(chain, target);
}

// From the home pose. `is_mirrored` bends the hinges the other way.
static void solve(Chain *chain, Vec3 target, bool is_mirrored) {
    Link *root = chain->links;
    Vec3 wanted = vec3_sub(target, root->origin);
    double distance = vec3_length(wanted);
    go_home(chain);
    chain_mirror(chain, true);
    chain_span(chain, distance);
    // A turntable under a straight arm has no side to face the target with, until the arm leans.
    if (joint_is_hinge(root->joint) && distance > vec3_length(chain_chord(chain)) * (1 - 1e-9)) chain_unlock(chain);
    if (is_mirrored) chain_mirror(chain, false);
    root->now = attitude_swing(root->joint, root->now, chain_chord(chain), wanted);
    chain_place(chain);
    settle(chain, target);
    if (chain->count > 2) relax(chain, target);
}

// The side to which the home pose bends, or would: in the root's own space, so that it follows the root.
static Vec3 bending_side(Chain *chain) {
    go_home(chain);
    chain_mirror(chain, true);
    chain_unlock(chain);
    return quat_rotate(quat_conjugate(chain->links->now.rotate), vec3_normalize(chain_bulge(chain)));
}

// A ball joint at the root rolls the chain about its chord.
static void solve_rolling(Chain *chain, Vec3 target, Vec3 pole) {
    Link *root = chain->links;
    Vec3 side = bending_side(chain);
    solve(chain, target, false);
    Vec3 along = vec3_normalize(chain_chord(chain)), to = vec3_sub(pole, root->origin);
    // The side decides only for a straight chain, which then keeps the roll that it had while bent.
    Vec3 from = vec3_step(chain_bulge(chain), quat_rotate(root->now.rotate, side), 1e-6 * chain->length);
    from = vec3_cross(along, from);
    to = vec3_cross(along, vec3_normalize(to));
    if (vec3_length(to) < 1e-9) return;
    double roll = atan2(vec3_dot(along, vec3_cross(from, to)), vec3_dot(from, to));
    root->now.rotate = quat_mul(quat_axis_angle(along, roll), root->now.rotate);
}

// A hinge at the root cannot roll, so the pole chooses between the two ways that the hinges below can bend.
static void solve_choosing(Chain *chain, Vec3 target, Vec3 pole) {
    Vec3 side = vec3_sub(pole, chain->links->origin);
    solve(chain, target, false);
    double miss = miss_of(chain, target), lean = vec3_dot(chain_bulge(chain), side);
    if (lean >= 0) return;
    solve(chain, target, true);
    if (miss_of(chain, target) > miss + 1e-6 * chain->length || vec3_dot(chain_bulge(chain), side) <= lean)
        solve(chain, target, false);
}

// Its links are for free().
static Chain gather_chain(const Skeleton *skeleton, const Reach *reach, const Trs *pose) {
    const Joint *joints = skeleton->joints.items;
    Chain chain = {.last_bone = pose[reach->joint].translate};
    for (int j = joints[reach->joint].parent; j != NO_JOINT && chain.count < reach->bones; j = joints[j].parent)
        chain.count++;
    chain.links = mem_alloc((size_t)chain.count, sizeof(Link));
    for (int i = chain.count - 1, j = reach->joint; i >= 0; i--) {
        j = joints[j].parent;
        Attitude now = attitude_of(&joints[j], pose[j].rotate);
        chain.links[i] = (Link){.joint = &joints[j], .index = j, .trs = pose[j], .now = now, .mobility = 1};
    }
    chain_place(&chain);
    return chain;
}

static void blend_into(Trs *trs, const Joint *joint, Attitude goal, double weight) {
    Quat rotate = attitude_blend(joint, attitude_of(joint, trs->rotate), goal, weight).rotate;
    if (isfinite(quat_dot(rotate, rotate))) trs->rotate = rotate;
}

static void reach_with(Chain *chain, const Skeleton *skeleton, const Reach *reach, Trs *pose) {
    const Link *root = chain->links;
    Vec3 target = to_parent_of(skeleton, pose, root->index, reach->target);
    Vec3 pole = to_parent_of(skeleton, pose, root->index, reach->pole);
    if (!vec3_is_finite(target)) return;
    if (reach->like) imitate(chain, reach->like, target);
    for (int i = 0; i < chain->count; i++) chain->links[i].home = chain->links[i].now;
    if (!reach->has_pole || !vec3_is_finite(pole))
        solve(chain, target, false);
    else if (joint_is_hinge(root->joint))
        solve_choosing(chain, target, pole);
    else
        solve_rolling(chain, target, pole);
    for (const Link *link = root; link < root + chain->count; link++)
        blend_into(&pose[link->index], link->joint, link->now, reach->weight);
}

void ik_reach(const Skeleton *skeleton, const Reach *reach, Trs *pose) {
    if (!(reach->weight > 0)) return;
    Chain chain = gather_chain(skeleton, reach, pose);
    if (chain.count > 0 && chain.length > 0) reach_with(&chain, skeleton, reach, pose);
    free(chain.links);
}

void ik_aim(const Skeleton *skeleton, const Aim *aim, Trs *pose) {
    const Joint *joint = &skeleton->joints.items[aim->joint];
    Trs *trs = &pose[aim->joint];
    Vec3 to = vec3_sub(to_parent_of(skeleton, pose, aim->joint, aim->target), trs->translate);
    if (!(aim->weight > 0) || !vec3_is_finite(to)) return;
    Attitude now = attitude_of(joint, trs->rotate);
    Vec3 from = quat_rotate(now.rotate, vec3_mul(trs->scale, aim->axis));
    blend_into(trs, joint, attitude_swing(joint, now, from, to), aim->weight);
}
