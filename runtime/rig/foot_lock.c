#include "runtime/rig/foot_lock.h"

#include "runtime/rig/body.h"
#include "runtime/rig/clip.h"
#include "runtime/rig/ik.h"

// In lengths of the leg.
#define CONTACT_HEIGHT 0.05
#define CONTACT_SPEED 0.3 // a second; more for a foot that travels fast
#define DEEPEST_CROUCH 0.1
// In seconds.
#define SHORTEST_CONTACT 0.06
#define EASING 0.2

typedef struct {
    int joint, hip, ankle; // the leg bends from the hip to the ankle, and the joint rides on that
    int bones;
    double length;
    Vec3 *path, *shifts; // by frame: where the joint is, and what is to be added to that
    bool *is_down;
} Foot;

typedef struct {
    const Skeleton *skeleton;
    size_t frames;
    double rate;
    Vec3 up;
} Take;

double lock_feet_pose_count(const Movement *movement) {
    return ceil(movement->duration * (movement->rate > 0 ? movement->rate : 60) - 1e-6) + 1;
}

// `anatomy` may be NULL.
static Foot foot_create(const Take *take, const Anatomy *anatomy, const Stance *stance, int joint) {
    const Joint *joints = take->skeleton->joints.items;
    Foot foot = {.joint = joint, .hip = joints[joints[joint].parent].parent, .ankle = joint};
    for (int side = 0; anatomy && side < SIDE_COUNT; side++) {
        if (!joint_is_within(take->skeleton, joint, anatomy->legs[side].end)) continue;
        foot.hip = anatomy->legs[side].upper;
        foot.ankle = anatomy->legs[side].end;
    }
    for (int i = foot.ankle; i != foot.hip; i = joints[i].parent, foot.bones++)
        foot.length += vec3_length(vec3_sub(stance->places[i].origin, stance->places[joints[i].parent].origin));
    foot.path = mem_zeroed(take->frames, sizeof(Vec3));
    foot.shifts = mem_zeroed(take->frames, sizeof(Vec3));
    foot.is_down = mem_zeroed(take->frames, sizeof(bool));
    return foot;
}

// The first frame after `start` that differs from it.
static size_t run_end(const Take *take, const bool *is_down, size_t start) {
    size_t end = start;
    while (end < take->frames && is_down[end] == is_down[start]) end++;
    return end;
}

// Removes the short runs of `state` that are between others.
static void remove_flicker(const Take *take, bool *is_down, bool state) {
    for (size_t start = 0, end; start < take->frames; start = end) {
        end = run_end(take, is_down, start);
        if (is_down[start] != state || !start || end == take->frames) continue;
        if ((double)(end - start) < SHORTEST_CONTACT * take->rate)
            for (size_t i = start; i < end; i++) is_down[i] = !state;
    }
}

static void find_contacts(const Take *take, Foot *foot) {
    double *speeds = mem_alloc(take->frames, sizeof(double)), *heights = mem_alloc(take->frames, sizeof(double));
    size_t half = (size_t)fmin(ceil(0.02 * take->rate), (double)take->frames);
    double mean = 0;
    for (size_t i = 0; i < take->frames; i++) {
        size_t before = i > half ? i - half : 0, after = i + half < take->frames ? i + half : take->frames - 1;
        speeds[i] = vec3_length(vec3_sub(foot->path[after], foot->path[before])) * take->rate /
                    fmax(1, (double)(after - before));
        heights[i] = vec3_dot(foot->path[i], take->up);
        mean += speeds[i] / (double)take->frames;
    }
    double ceiling = quantile(heights, take->frames, 0.15) + CONTACT_HEIGHT * foot->length;
    double fastest = fmax(CONTACT_SPEED * foot->length, 0.5 * mean);
    for (size_t i = 0; i < take->frames; i++)
        foot->is_down[i] = speeds[i] < fastest && vec3_dot(foot->path[i], take->up) < ceiling;
    remove_flicker(take, foot->is_down, false);
    remove_flicker(take, foot->is_down, true);
    free(speeds);
    free(heights);
}

// From 1 at no frames to 0 at `length`.
static double fade(size_t frames, double length) {
    double x = fmin((double)frames / length, 1);
    return 1 - x * x * (3 - 2 * x);
}

// A contact is held at its mean point, and the shifts at its ends fade into the steps before and after.
static void plan_shifts(const Take *take, Foot *foot) {
    for (size_t start = 0, end; start < take->frames; start = end) {
        end = run_end(take, foot->is_down, start);
        if (!foot->is_down[start]) continue;
        Vec3 anchor = {0, 0, 0};
        for (size_t i = start; i < end; i++) anchor = vec3_step(anchor, foot->path[i], 1 / (double)(end - start));
        for (size_t i = start; i < end; i++) foot->shifts[i] = vec3_sub(anchor, foot->path[i]);
    }
    for (size_t start = 0, end; start < take->frames; start = end) {
        end = run_end(take, foot->is_down, start);
        double length = fmin(EASING * take->rate, (double)(end - start + 1));
        for (size_t i = start; i < end && !foot->is_down[start]; i++) {
            if (start) foot->shifts[i] = vec3_scale(foot->shifts[start - 1], fade(i - start + 1, length));
            if (end < take->frames)
                foot->shifts[i] = vec3_step(foot->shifts[i], foot->shifts[end], fade(end - i, length));
        }
    }
}

static Vec3 ankle_goal(const Foot *foot, const Stance *stance, size_t frame) {
    Vec3 to_ankle = vec3_sub(stance->places[foot->ankle].origin, stance->places[foot->joint].origin);
    return vec3_add(vec3_add(foot->path[frame], foot->shifts[frame]), to_ankle);
}

// How far the hip has to come down for the leg to reach.
static double crouch(const Take *take, const Foot *foot, const Stance *stance, size_t frame) {
    Vec3 leg = vec3_sub(stance->places[foot->hip].origin, ankle_goal(foot, stance, frame));
    double height = vec3_dot(leg, take->up), excess = vec3_dot(leg, leg) - foot->length * foot->length;
    if (excess <= 0 || height <= 0) return 0;
    return fmin(height - sqrt(fmax(0, height * height - excess)), DEEPEST_CROUCH * foot->length);
}

// The foot keeps its orientation.
static void plant(const Take *take, const Foot *foot, Stance *stance, size_t frame) {
    Quat turn = stance->turns[foot->ankle];
    Reach reach = {.joint = foot->ankle, .bones = foot->bones, .target = ankle_goal(foot, stance, frame), .weight = 1};
    if (vec3_length(vec3_sub(reach.target, stance->places[foot->ankle].origin)) < 1e-9 * foot->length) return;
    ik_reach(take->skeleton, &reach, stance->pose);
    stance_place(stance, take->skeleton);
    Quat above = stance->turns[take->skeleton->joints.items[foot->ankle].parent];
    stance->pose[foot->ankle].rotate = quat_mul(quat_conjugate(above), turn);
    stance_place(stance, take->skeleton);
}

Movement *lock_feet(const Movement *movement, const int *joints, size_t count) {
    const Skeleton *skeleton = movement->skeleton;
    Take take = {skeleton, (size_t)lock_feet_pose_count(movement), 1, {0, 1, 0}};
    if (take.frames > 1) take.rate = (double)(take.frames - 1) / movement->duration;
    Body body;
    bool has_body = body_measure(&body, skeleton, movement), is_human = has_body && !body.is_quadruped;
    if (is_human) take.up = body_up(&body);
    Stance stance = stance_create(skeleton);
    stance_sample(&stance, skeleton, movement, 0);
    Foot *feet = mem_alloc(count, sizeof *feet);
    int pelvis = is_human ? body.anatomy.hips : NO_JOINT;
    for (size_t i = 0; i < count; i++)
        feet[i] = foot_create(&take, is_human ? &body.anatomy : NULL, &stance, joints[i]);
    for (size_t frame = 0; frame < take.frames; frame++) {
        stance_sample(&stance, skeleton, movement, (double)frame / take.rate);
        for (size_t i = 0; i < count; i++) feet[i].path[frame] = stance.places[joints[i]].origin;
    }
    for (size_t i = 0; i < count; i++) {
        find_contacts(&take, &feet[i]);
        plan_shifts(&take, &feet[i]);
    }
    Trs *poses = mem_alloc(take.frames * skeleton->joints.count, sizeof *poses);
    for (size_t frame = 0; frame < take.frames; frame++) {
        stance_sample(&stance, skeleton, movement, (double)frame / take.rate);
        double drop = 0;
        for (size_t i = 0; i < count; i++) drop = fmax(drop, crouch(&take, &feet[i], &stance, frame));
        if (pelvis != NO_JOINT) stance_shift(&stance, skeleton, pelvis, vec3_scale(take.up, -drop));
        stance_place(&stance, skeleton);
        for (size_t i = 0; i < count; i++) plant(&take, &feet[i], &stance, frame);
        for (size_t i = 0; i < skeleton->joints.count; i++) poses[frame * skeleton->joints.count + i] = stance.pose[i];
    }
    Movement *clip = clip_from_poses(skeleton, poses, take.frames, take.rate);
    for (size_t i = 0; i < count; i++) {
        free(feet[i].path);
        free(feet[i].shifts);
        free(feet[i].is_down);
    }
    free(feet);
    free(poses);
    stance_free(&stance);
    body_free(&body);
    return clip;
}
