#include "runtime/stage/shutter.h"

#include "lang/base/arena.h"
#include "runtime/stage/knot_solids.h"
#include "runtime/stage/moulds.h"

enum {
    MOST_SEGMENTS = 1024,
    LEAST_ALLOWED = 4, // segments, however large the scene
    BUDGET = 1 << 21,  // shapes and deforming points, over all the walks of a frame
};

// No halving comes near this moment, so a whole number of turns between poses does not pass for standing still.
#define PROBE_MOMENT 0.3819660112501051

// How far straight steps may stray: a share of the shape's size or of its travel, whichever is larger; but no more than
// a share of its travel alone, unless that is too little to see.
#define STRAY_OVERALL 1e-3
#define STRAY_OF_TRAVEL 0.05
#define STRAY_UNSEEN 1e-5

// One instance at one moment.
typedef struct {
    Affine transform;
    Solid *solid; // NULL for a merged group
} Station;

// One instance that moves.
typedef struct {
    uint32_t instance, segments;
    Station *poses; // segments + 1 of them; the middle one is the frame's own
    Station probe;
    const Bounds *bounds; // in its own space
    bool deforms, is_settled;
} Track;

typedef struct {
    Visitor visitor;
    const Context *root;
    const Node *scene;
    const Map *uses;
    double open;
    ARRAY(Station) poses;         // of the last walk, by instance
    ARRAY(const Bounds *) bounds; // likewise
    ARRAY(Track) tracks;
} Tracker;

static void add_pose(Tracker *tracker, Station pose, const Bounds *bounds) {
    array_push(&tracker->poses, pose);
    array_push(&tracker->bounds, bounds);
}

static void track_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    add_pose((Tracker *)visitor, (Station){placed->transform, traced_solid(context, placed)}, &placed->solid->bounds);
}

static bool track_group(Visitor *visitor, const Context *context, const Node *node) {
    const Bounds *bounds = merged_group_bounds(context, node, ((Tracker *)visitor)->uses);
    if (bounds) add_pose((Tracker *)visitor, (Station){context->transform, NULL}, bounds);
    return bounds != NULL;
}

static bool track_crowd(Visitor *visitor, const Context *context, const Crowd *crowd) {
    if (crowd->is_nested) return false;
    Moulds moulds;
    bool ok = moulds_make(&moulds, context, crowd, NULL, 0);
    for (size_t i = 0; ok && i < crowd->copies->count; i++) {
        Affine transform = crowd_transform(context, crowd, i);
        for (const Mould *end, *mould = moulds_of(&moulds, crowd, i, &end); mould < end; mould++)
            add_pose((Tracker *)visitor, (Station){affine_mul(&transform, &mould->transform), mould->solid},
                     mould->bounds);
    }
    moulds_free(&moulds);
    return true;
}

static void walk_at(Tracker *tracker, double moment) {
    Pass pass;
    Context root = pass_begin_sample(&pass, tracker->root, (moment - 0.5) * tracker->open);
    tracker->poses.count = tracker->bounds.count = 0;
    walk_node(&root, tracker->scene, &tracker->visitor);
    if (!pass_end(&pass, tracker->scene->span)) tracker->root->pass->failed = true;
}

static const Station *own_pose(const Track *track) { return &track->poses[track->segments / 2]; }
static const Mesh *mesh_of(const Station *pose) { return pose->solid ? pose->solid->shape.mesh : NULL; }

static const Curves *curves_of(const Station *pose) { return pose->solid ? pose->solid->shape.curves : NULL; }

static bool can_become(const Station *own, const Station *pose) {
    if (curves_of(own)) return curves_of(pose) && curves_same_topology(curves_of(own), curves_of(pose));
    return mesh_of(pose) && mesh_same_topology(mesh_of(own), mesh_of(pose));
}

static double knots_stray(const Station *pose, const Station *from, const Station *to, double share) {
    const Knot *knots = curves_of(pose)->knots, *first = curves_of(from)->knots, *second = curves_of(to)->knots;
    double square = 0, swelling = 0;
    for (size_t i = 0; i < curves_of(pose)->knot_count; i++) {
        Vec3 expected = vec3_lerp(knot_centre(first[i]), knot_centre(second[i]), share);
        Vec3 offset = affine_vector(&pose->transform, vec3_sub(knot_centre(knots[i]), expected));
        square = fmax(square, vec3_dot(offset, offset));
        swelling =
            fmax(swelling, fabs(first[i].radius + share * (second[i].radius - first[i].radius) - knots[i].radius));
    }
    return sqrt(square) + swelling * affine_stretch(&pose->transform);
}

// How far `pose` is, at most, from what lies `share` of the way from `from` to `to`.
static double stray(const Track *track, const Station *pose, const Station *from, const Station *to, double share) {
    Affine between = affine_lerp(&from->transform, &to->transform, share);
    double gap = affine_gap(&pose->transform, &between, track->bounds);
    if (!track->deforms) return gap;
    if (curves_of(pose)) return gap + knots_stray(pose, from, to, share);
    const Mesh *mesh = mesh_of(pose), *first = mesh_of(from), *second = mesh_of(to);
    double square = 0;
    for (size_t i = 0; i < mesh->point_count; i++) {
        Vec3 expected = vec3_lerp(to_vec3(first->points[i]), to_vec3(second->points[i]), share);
        Vec3 offset = affine_vector(&pose->transform, vec3_sub(to_vec3(mesh->points[i]), expected));
        square = fmax(square, vec3_dot(offset, offset));
    }
    return gap + sqrt(square);
}

static double travel(const Track *track) {
    const Station *own = own_pose(track);
    double most = stray(track, &track->probe, own, own, 0);
    for (uint32_t i = 0; i <= track->segments; i++) most = fmax(most, stray(track, &track->poses[i], own, own, 0));
    return most;
}

static bool is_fine_enough(const Track *track) {
    const Station *poses = track->poses;
    double steps = PROBE_MOMENT * track->segments;
    double error = stray(track, &track->probe, &poses[(int)steps], &poses[(int)steps + 1], steps - floor(steps));
    // Steps of half the length stray a quarter as far.
    for (uint32_t i = 1; i < track->segments; i += 2)
        error = fmax(error, stray(track, &poses[i], &poses[i - 1], &poses[i + 1], 0.5) / 4);
    const Affine *own = &own_pose(track)->transform;
    Affine shrunk = {.origin = affine_point(own, vec3_lerp(track->bounds->min, track->bounds->max, 0.5))};
    double size = affine_gap(own, &shrunk, track->bounds), distance = travel(track);
    return error <= fmin(STRAY_OVERALL * fmax(size, distance), STRAY_OF_TRAVEL * distance + STRAY_UNSEEN * size);
}

// The track's pose in the last walk. What is out of reach there stays where the frame has it, and a mesh whose topology
// changes keeps the frame's own points throughout.
static Station walked_pose(const Tracker *tracker, Track *track, const Station *own) {
    if (track->instance >= tracker->poses.count) return *own;
    Station pose = tracker->poses.items[track->instance];
    if (!is_within_reach(&pose.transform, tracker->bounds.items[track->instance])) return *own;
    if (track->deforms && !can_become(own, &pose)) track->deforms = false;
    return pose;
}

static bool is_same_form(const Station *a, const Station *b) { return a->solid == b->solid; }

// Gives every instance a track of two segments, and keeps those that go anywhere.
static void start_tracks(Tracker *tracker) {
    static const Bounds unit = {{-1, -1, -1}, {1, 1, 1}}; // stands in for a plane
    walk_at(tracker, 0.5);
    for (uint32_t i = 0; i < tracker->poses.count; i++) {
        const Bounds *bounds = tracker->bounds.items[i];
        Track track = {i, 2, mem_alloc(3, sizeof(Station)), .bounds = bounds_is_empty(bounds) ? &unit : bounds};
        track.poses[1] = tracker->poses.items[i];
        track.deforms = mesh_of(&track.poses[1]) || curves_of(&track.poses[1]);
        array_push(&tracker->tracks, track);
    }
    const double moments[] = {0, PROBE_MOMENT, 1};
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        walk_at(tracker, moments[i]);
        for (size_t j = 0; j < tracker->tracks.count; j++) {
            Track *track = &tracker->tracks.items[j];
            *(i == 1 ? &track->probe : &track->poses[i]) = walked_pose(tracker, track, own_pose(track));
        }
    }
}

// Returns what one walk costs, in the budget's units.
static size_t drop_still_tracks(Tracker *tracker) {
    size_t kept = 0, cost = tracker->tracks.count;
    for (size_t i = 0; i < tracker->tracks.count; i++) {
        Track track = tracker->tracks.items[i];
        const Station *own = own_pose(&track);
        if (is_same_form(own, &track.poses[0]) && is_same_form(own, &track.poses[2]) && is_same_form(own, &track.probe))
            track.deforms = false;
        else if (mesh_of(own))
            cost += mesh_of(own)->point_count;
        else if (curves_of(own))
            cost += curves_of(own)->knot_count;
        if (travel(&track) > 0)
            tracker->tracks.items[kept++] = track;
        else
            free(track.poses);
    }
    tracker->tracks.count = kept;
    return cost;
}

// Leaves gaps for the poses between those that it has.
static void spread_poses(Track *track) {
    Station *poses = mem_alloc(2 * track->segments + 1, sizeof *poses);
    for (size_t i = 0; i <= track->segments; i++) poses[2 * i] = track->poses[i];
    free(track->poses);
    track->poses = poses;
    track->segments *= 2;
}

// Halves the steps of the tracks that need it, which all have `segments`. False if none does.
static bool refine_tracks(Tracker *tracker, uint32_t segments) {
    ARRAY(Track *) coarse = {0};
    for (size_t i = 0; i < tracker->tracks.count; i++) {
        Track *track = &tracker->tracks.items[i];
        if (track->is_settled) continue;
        track->is_settled = (track->deforms && segments == MOST_FORM_SEGMENTS) || is_fine_enough(track);
        if (track->is_settled) continue;
        spread_poses(track);
        array_push(&coarse, track);
    }
    bool any = coarse.count > 0;
    for (uint32_t i = 1; any && i < 2 * segments; i += 2) {
        walk_at(tracker, (double)i / (2 * segments));
        for (size_t j = 0; j < coarse.count; j++)
            coarse.items[j]->poses[i] = walked_pose(tracker, coarse.items[j], own_pose(coarse.items[j]));
    }
    array_free(&coarse);
    return any;
}

static Motion motion_of(const Track *track, Arena *arena, Holds *holds) {
    Affine *transforms = arena_alloc(arena, track->segments + 1, sizeof *transforms);
    const Mesh **forms = NULL;
    const Curves **curve_forms = NULL;
    if (track->deforms && curves_of(own_pose(track)))
        curve_forms = arena_alloc(arena, track->segments + 1, sizeof(const Curves *));
    else if (track->deforms)
        forms = arena_alloc(arena, track->segments + 1, sizeof(const Mesh *));
    for (uint32_t i = 0; i <= track->segments; i++) {
        transforms[i] = track->poses[i].transform;
        if (forms) forms[i] = mesh_of(&track->poses[i]);
        if (curve_forms) curve_forms[i] = curves_of(&track->poses[i]);
        if (track->deforms) holds_add(holds, &track->poses[i].solid->asset);
    }
    return (Motion){track->segments, transforms, forms, curve_forms};
}

static void split_instances(const Tracker *tracker, Arrangement *moving, Arrangement *blurred) {
    size_t kept = 0, next = 0;
    for (size_t i = 0; i < moving->instances.count; i++) {
        if (next < tracker->tracks.count && tracker->tracks.items[next].instance == i) {
            array_push(&blurred->instances, moving->instances.items[i]);
            next++;
        } else {
            moving->instances.items[kept++] = moving->instances.items[i];
        }
    }
    moving->instances.count = kept;
}

static void build_layer(const Tracker *tracker, Arrangement *blurred) {
    Arena arena = {0};
    Motion *motions = arena_alloc(&arena, tracker->tracks.count, sizeof *motions);
    for (size_t i = 0; i < tracker->tracks.count; i++)
        motions[i] = motion_of(&tracker->tracks.items[i], &arena, &blurred->holds);
    arrangement_build(blurred, motions, tracker->root->pass, tracker->scene->span);
    arena_release(&arena);
}

void shutter_blur(Arrangement *moving, Arrangement *blurred, const Context *root, const Node *scene, const Map *uses,
                  double open) {
    if (!(open > 0) || !moving->instances.count || root->pass->failed) return;
    Tracker tracker = {{.filter = WALK_MOVING, .shape = track_shape, .group = track_group, .crowd = track_crowd},
                       root,
                       scene,
                       uses,
                       .open = open};
    start_tracks(&tracker);
    size_t cost = drop_still_tracks(&tracker);
    for (uint32_t segments = 2; segments < MOST_SEGMENTS && !root->pass->failed; segments *= 2)
        if ((segments >= LEAST_ALLOWED && 2 * cost * segments > BUDGET) || !refine_tracks(&tracker, segments)) break;
    split_instances(&tracker, moving, blurred);
    build_layer(&tracker, blurred);
    for (size_t i = 0; i < tracker.tracks.count; i++) free(tracker.tracks.items[i].poses);
    array_free(&tracker.tracks);
    array_free(&tracker.poses);
    array_free(&tracker.bounds);
}
