// Solves the fullest frame from several starts, and follows the take from there in both directions.
#include "runtime/rig/marker_fit.h"

#include "runtime/rig/pose_solver.h"

#include <string.h>

enum { FRAME_STEPS = 12, LESSON_FRAMES = 40, LESSON_ROUNDS = 30 };

typedef struct {
    Markers *markers;
    const Skeleton *skeleton;
    const Tie *ties;
    Float3 *paths;  // by marker, then by frame, with the gaps bridged
    float *weights; // likewise
    Pin *pins;
    PoseSolver *solver;
    double size;
    Habit habit;
    Trs *poses;
} Fit;

static Trs *pose_at(const Fit *fit, size_t frame) { return &fit->poses[frame * fit->skeleton->joints.count]; }

static void copy_pose(const Fit *fit, Trs *to, const Trs *from) {
    memcpy(to, from, fit->skeleton->joints.count * sizeof *to);
}

static double farthest_apart(const Markers *markers, size_t a, size_t b) {
    double farthest = 0;
    for (size_t frame = 0; frame < markers->frame_count; frame++)
        farthest =
            fmax(farthest, float3_length(float3_sub(*marker_at(markers, frame, a), *marker_at(markers, frame, b))));
    return farthest;
}

// Compares the distance from each marker to the nearest one up the skeleton with the bones between them.
static void match_units(const Fit *fit) {
    const Joint *joints = fit->skeleton->joints.items;
    Markers *markers = fit->markers;
    Trs *rest = skeleton_rest_pose(fit->skeleton);
    Affine *places = mem_alloc(fit->skeleton->joints.count, sizeof *places);
    skeleton_place(fit->skeleton, rest, places);
    double in_skeleton = 0, in_take = 0;
    for (size_t a = 0; a < markers->count; a++) {
        double bones = 0, apart = 0;
        for (int j = fit->ties[a].joint; joints[j].parent != NO_JOINT && apart == 0; j = joints[j].parent) {
            bones += vec3_length(vec3_sub(places[j].origin, places[joints[j].parent].origin));
            for (size_t b = 0; b < markers->count && apart == 0; b++)
                if (fit->ties[b].joint == joints[j].parent) apart = farthest_apart(markers, a, b);
        }
        in_skeleton += apart > 0 ? bones : 0;
        in_take += apart;
    }
    free(places);
    free(rest);
    if (in_skeleton == 0 || (in_skeleton < 3 * in_take && in_take < 3 * in_skeleton)) return;
    for (size_t i = 0; i < markers->count * markers->frame_count; i++)
        markers->points[i] = float3_scale(markers->points[i], (float)(in_skeleton / in_take));
}

static double fade(double seconds, double over) { return exp(-(seconds / over) * (seconds / over)); }

// Trust falls off into a gap, so that the pose does not jump at its edges. A bridge keeps a little, which places a
// joint that nothing else does; a marker that only holds keeps none.
static void weigh(const Markers *markers, size_t marker, float *weights) {
    double since = INFINITY;
    for (size_t frame = 0; frame < markers->frame_count; frame++) {
        since = marker_is_seen(markers, frame, marker) ? 0 : since + 1 / markers->rate;
        weights[frame] = (float)since;
    }
    double until = INFINITY;
    for (size_t frame = markers->frame_count; frame-- > 0;) {
        until = marker_is_seen(markers, frame, marker) ? 0 : until + 1 / markers->rate;
        double nearest = fmin(until, weights[frame]), weight = fade(nearest, 0.01);
        if (isfinite(until + weights[frame])) weight = 0.98 * fade(nearest, 0.03) + 0.02 * fade(nearest, 0.5);
        weights[frame] = (float)weight;
    }
}

static void aim_pins(const Fit *fit, size_t frame) {
    for (size_t i = 0; i < fit->markers->count; i++) {
        fit->pins[i].target = to_vec3(fit->paths[i * fit->markers->frame_count + frame]);
        fit->pins[i].weight = fit->weights[i * fit->markers->frame_count + frame];
    }
}

static Bounds bounds_of(const Markers *markers, size_t frame) {
    Bounds box = BOUNDS_EMPTY;
    for (size_t i = 0; i < markers->count; i++)
        if (marker_is_seen(markers, frame, i)) bounds_include(&box, to_vec3(*marker_at(markers, frame, i)));
    return box;
}

// The rest pose, turned as a whole, with hinges a little off their limits so that they start by bending the right way.
static void starting_pose(const Fit *fit, Quat turn, Vec3 centre, Trs *pose) {
    for (size_t j = 0; j < fit->skeleton->joints.count; j++) {
        const Joint *joint = &fit->skeleton->joints.items[j];
        double margin = fmin(0.3, (joint->most - joint->least) / 2);
        double angle = fmin(fmax(0, joint->least + margin), joint->most - margin);
        pose[j] = joint->rest;
        pose[j].rotate = quat_mul(pose[j].rotate, quat_axis_angle(joint->axis, angle));
        if (joint->parent != NO_JOINT) continue;
        if (vec3_length(joint->axis) == 0) pose[j].rotate = quat_mul(turn, pose[j].rotate);
        for (size_t i = 0; i < fit->markers->count; i++) {
            int root = fit->ties[i].joint;
            while (fit->skeleton->joints.items[root].parent != NO_JOINT)
                root = fit->skeleton->joints.items[root].parent;
            if (root == (int)j) pose[j].translate = centre;
        }
    }
}

// The skeleton starts stiff and is loosened by stages, so that it turns as a whole before it bends. It ends at
// `stiffness`, a rest weight. Gives the cost for each marker.
static double solve_first(const Fit *fit, size_t frame, Vec3 centre, double stiffness) {
    static const Quat turns[] = {{1, 0, 0, 0}, {0, 0, 1, 0}, {0, 1, 0, 0}, {0, 0, 0, 1}, {0.5, 0.5, 0.5, 0.5}};
    Trs *pose = skeleton_rest_pose(fit->skeleton), *near = skeleton_rest_pose(fit->skeleton);
    double least = INFINITY, area = fit->size * fit->size;
    aim_pins(fit, frame);
    for (size_t start = 0; start < COUNT_OF(turns); start++) {
        starting_pose(fit, turns[start], centre, pose);
        double cost = 0;
        for (int stage = 0; stage < 8; stage++) {
            copy_pose(fit, near, pose);
            Habit habit = {near, area * 1e-6, fmax(stiffness, area * pow(0.1, stage))};
            cost = pose_solver_run(fit->solver, &habit, 30, pose);
        }
        if (start && !(cost < 0.9 * least - 1e-9 * area)) continue;
        least = cost;
        copy_pose(fit, pose_at(fit, frame), pose);
    }
    free(near);
    free(pose);
    return least / (double)fit->markers->count;
}

static void solve_next(const Fit *fit, size_t from, size_t frame) {
    Habit habit = fit->habit;
    habit.near = pose_at(fit, from);
    copy_pose(fit, pose_at(fit, frame), habit.near);
    aim_pins(fit, frame);
    pose_solver_run(fit->solver, &habit, FRAME_STEPS, pose_at(fit, frame));
}

static void follow(const Fit *fit, size_t first) {
    for (size_t frame = first + 1; frame < fit->markers->frame_count; frame++) solve_next(fit, frame - 1, frame);
    for (size_t frame = first; frame-- > 0;) solve_next(fit, frame + 1, frame);
}

// Puts each offset marker at its mean place on its joint, over every `stride`th frame before and after `first`.
static void measure_offsets(const Fit *fit, size_t first, size_t stride) {
    const Markers *markers = fit->markers;
    Affine *places = mem_alloc(fit->skeleton->joints.count, sizeof *places);
    double *counts = mem_zeroed(markers->count, sizeof *counts);
    for (size_t frame = first % stride; frame < markers->frame_count; frame += stride) {
        skeleton_place(fit->skeleton, pose_at(fit, frame), places);
        for (size_t i = 0; i < markers->count; i++) {
            if (!fit->ties[i].is_offset || !marker_is_seen(markers, frame, i)) continue;
            Affine inverse = affine_inverse(&places[fit->ties[i].joint]);
            Vec3 offset = affine_point(&inverse, to_vec3(*marker_at(markers, frame, i)));
            if (vec3_is_finite(offset)) fit->pins[i].offset = vec3_lerp(fit->pins[i].offset, offset, 1 / ++counts[i]);
        }
    }
    free(counts);
    free(places);
}

// Three or more markers on a joint with one bone are a cluster on that bone, so the first guess is its middle.
static void guess_offsets(const Fit *fit) {
    const Joint *joints = fit->skeleton->joints.items;
    for (size_t i = 0; i < fit->markers->count; i++) {
        size_t fellows = 0, bones = 0;
        Vec3 end = {0};
        for (size_t other = 0; other < fit->markers->count; other++)
            fellows += fit->ties[other].is_offset && fit->ties[other].joint == fit->ties[i].joint;
        for (size_t j = 0; j < fit->skeleton->joints.count; j++) {
            if (joints[j].parent != fit->ties[i].joint) continue;
            end = joints[j].rest.translate;
            bones++;
        }
        if (fit->ties[i].is_offset && fellows >= 3 && bones == 1) fit->pins[i].offset = vec3_scale(end, 0.5);
    }
}

// The part of the cost for each marker that no pose can mend: that of markers on one joint lying apart.
static double spread_of_clusters(const Fit *fit) {
    const Pin *pins = fit->pins;
    double spread = 0;
    for (size_t i = 0; i < fit->markers->count; i++) {
        Vec3 sum = {0};
        double weight = 0;
        for (size_t other = 0; other < fit->markers->count; other++) {
            if (pins[other].joint != pins[i].joint || fit->ties[other].is_offset != fit->ties[i].is_offset) continue;
            sum = vec3_step(sum, vec3_sub(pins[other].target, pins[i].target), pins[other].weight);
            weight += pins[other].weight;
        }
        if (weight > 1e-6) spread += pins[i].weight * vec3_dot(sum, sum) / (weight * weight);
    }
    return spread / (double)fit->markers->count;
}

// Offsets and the poses of a spread of frames are improved by turns. The worse the markers fit without them, the
// stiffer the skeleton is meanwhile, or it would contort to reach the skin, and the offsets would keep it so.
static void learn_offsets(const Fit *fit, size_t first, Vec3 centre, double misfit) {
    size_t frames = fit->markers->frame_count, stride = 1 + frames / LESSON_FRAMES;
    double stiffness = fit->habit.rest_weight + 10 * fmax(0, misfit - spread_of_clusters(fit));
    solve_first(fit, first, centre, stiffness);
    measure_offsets(fit, first, frames);
    follow(fit, first);
    Trs *near = skeleton_rest_pose(fit->skeleton);
    Habit habit = {near, fit->habit.near_weight, fit->habit.rest_weight};
    for (int round = 0; round < LESSON_ROUNDS; round++) {
        habit.rest_weight = fmax(fit->habit.rest_weight, stiffness * pow(0.85, round));
        measure_offsets(fit, first, stride);
        for (size_t frame = first % stride; frame < frames; frame += stride) {
            copy_pose(fit, near, pose_at(fit, frame));
            aim_pins(fit, frame);
            pose_solver_run(fit->solver, &habit, 2, pose_at(fit, frame));
        }
    }
    free(near);
}

Trs *fit_poses(Markers *markers, const Skeleton *skeleton, const Tie *ties) {
    size_t frames = markers->frame_count, first = markers_fullest_frame(markers);
    Fit fit = {.markers = markers, .skeleton = skeleton, .ties = ties};
    match_units(&fit);
    double noise = markers_denoise(markers);
    fit.paths = mem_zeroed(markers->count * frames, sizeof *fit.paths);
    fit.weights = mem_alloc(markers->count * frames, sizeof *fit.weights);
    fit.pins = mem_zeroed(markers->count, sizeof *fit.pins);
    fit.poses = mem_alloc(frames * skeleton->joints.count, sizeof *fit.poses);
    bool has_offsets = false;
    for (size_t i = 0; i < markers->count; i++) {
        marker_bridge(markers, i, &fit.paths[i * frames]);
        weigh(markers, i, &fit.weights[i * frames]);
        fit.pins[i].joint = ties[i].joint;
        has_offsets |= ties[i].is_offset;
    }
    Bounds box = bounds_of(markers, first);
    fit.size = vec3_length(vec3_sub(box.max, box.min));
    if (fit.size == 0) fit.size = 1;
    // Both are far too weak to hold a joint against a marker. They steady what markers hardly show, such as the twist
    // of a straight limb, and let it sink back to rest in about a third of a second.
    double steadiness = 2e-6 * fit.size * fit.size + noise * noise;
    fit.habit = (Habit){NULL, steadiness * markers->rate / 3, steadiness};
    fit.solver = pose_solver_create(skeleton, fit.pins, markers->count, fit.size);
    guess_offsets(&fit);
    Vec3 centre = vec3_lerp(box.min, box.max, 0.5);
    double misfit = solve_first(&fit, first, centre, steadiness);
    if (has_offsets) learn_offsets(&fit, first, centre, misfit);
    follow(&fit, first);
    pose_solver_destroy(fit.solver);
    free(fit.pins);
    free(fit.weights);
    free(fit.paths);
    return fit.poses;
}
