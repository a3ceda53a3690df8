#include "runtime/stage/extent.h"

#include "runtime/stage/crowd_bounds.h"

// The groups that a walk has met.
typedef struct {
    Map places;          // MET_ONCE, or FIRST_BOX and more for a place in `boxes`
    ARRAY(Bounds) boxes; // each in its group's own space
} Groups;

enum { MET_ONCE = 1, FIRST_BOX };

typedef struct {
    Visitor visitor;
    Groups *groups;
    const Affine *views;
    Bounds *boxes;
    size_t count;
    double stretches[MOST_EXTENT_VIEWS]; // the largest entry of each view's matrix
} Surveyor;

static Surveyor surveyor_of(Visitor visitor, Groups *groups, const Affine *views, Bounds *boxes, size_t count) {
    Surveyor surveyor = {visitor, groups, views, boxes, count, {0}};
    for (size_t i = 0; i < count; i++) {
        Vec3 most = vec3_max(vec3_abs(views[i].x), vec3_max(vec3_abs(views[i].y), vec3_abs(views[i].z)));
        surveyor.stretches[i] = fmax(most.x, fmax(most.y, most.z));
    }
    return surveyor;
}

// One that walks all of a pose or a group, in its own space.
static Surveyor inner_surveyor(const Surveyor *outer, const Affine *views, Bounds *boxes, size_t count) {
    Surveyor inner = surveyor_of(outer->visitor, outer->groups, views, boxes, count);
    inner.visitor.filter = WALK_ALL;
    return inner;
}

static bool is_held(const Surveyor *surveyor, const Bounds *box, const Affine *transform) {
    for (size_t i = 0; i < surveyor->count && !bounds_is_empty(box); i++) {
        Affine seen = affine_mul(&surveyor->views[i], transform);
        if (!bounds_hold(&surveyor->boxes[i], box, &seen)) return false;
    }
    return true;
}

static inline bool has_room(const Bounds *box, Vec3 point, double margin) {
    Vec3 below = vec3_sub(point, box->min), above = vec3_sub(box->max, point);
    return below.x > margin && below.y > margin && below.z > margin && above.x > margin && above.y > margin &&
           above.z > margin;
}

// Whether a shape is so far inside what is known that it can change nothing, as most of a large scene's are.
static bool is_well_inside(const Surveyor *surveyor, const Solid *solid, const Affine *m) {
    const Bounds *own = &solid->bounds;
    Vec3 extent = vec3_max(vec3_abs(own->min), vec3_abs(own->max));
    double radius =
        extent.x * vec3_sum(vec3_abs(m->x)) + extent.y * vec3_sum(vec3_abs(m->y)) + extent.z * vec3_sum(vec3_abs(m->z));
    for (size_t i = 0; i < surveyor->count; i++)
        if (!has_room(&surveyor->boxes[i], affine_point(&surveyor->views[i], m->origin),
                      radius * surveyor->stretches[i]))
            return false;
    return true;
}

static void survey_solid(const Surveyor *surveyor, const Solid *solid, const Affine *transform) {
    if (is_well_inside(surveyor, solid, transform)) return;
    for (size_t i = 0; i < surveyor->count; i++) {
        Affine seen = affine_mul(&surveyor->views[i], transform);
        solid_extend(solid, &seen, &surveyor->boxes[i]);
    }
}

static void survey_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    (void)context;
    survey_solid((Surveyor *)visitor, placed->solid, &placed->transform);
}

static bool survey_group(Visitor *visitor, const Context *context, const Node *node) {
    if (context->is_pliant || context->enclosure.physics) return false;
    Surveyor *surveyor = (Surveyor *)visitor;
    Groups *groups = surveyor->groups;
    uint64_t key = hash_pointer(0, node);
    MapEntry *entry = map_insert(&groups->places, key);
    size_t place = entry->number;
    if (!place) {
        entry->number = MET_ONCE;
        return false;
    }
    if (place == MET_ONCE) {
        Bounds box = BOUNDS_EMPTY;
        Context own = context_own_space(context);
        Surveyor inner = inner_surveyor(surveyor, &AFFINE_IDENTITY, &box, 1);
        walk_contents(&own, node, &inner.visitor);
        place = FIRST_BOX + groups->boxes.count;
        array_push(&groups->boxes, box);
        map_insert(&groups->places, key)->number = place;
    }
    return is_held(surveyor, &groups->boxes.items[place - FIRST_BOX], &context->transform);
}

static void survey_nested_crowd(const Surveyor *surveyor, const Context *context, const Crowd *crowd) {
    Bounds *poses = mem_alloc(crowd->poses.count, sizeof *poses);
    for (size_t i = 0; i < crowd->poses.count; i++) {
        poses[i] = BOUNDS_EMPTY;
        Surveyor inner = inner_surveyor(surveyor, &AFFINE_IDENTITY, &poses[i], 1);
        walk_pose(context, crowd, &crowd->poses.items[i], &inner.visitor);
    }
    for (size_t copy = 0; copy < crowd->copies->count && !context->pass->failed; copy++) {
        Affine transform = crowd_transform(context, crowd, copy), views[MOST_EXTENT_VIEWS];
        if (is_held(surveyor, &poses[crowd->pose_of[copy]], &transform)) continue;
        for (size_t i = 0; i < surveyor->count; i++) views[i] = affine_mul(&surveyor->views[i], &transform);
        Surveyor inner = inner_surveyor(surveyor, views, surveyor->boxes, surveyor->count);
        walk_pose(context, crowd, &crowd->poses.items[crowd->pose_of[copy]], &inner.visitor);
    }
    free(poses);
}

static bool survey_crowd(Visitor *visitor, const Context *context, const Crowd *crowd) {
    Surveyor *surveyor = (Surveyor *)visitor;
    if (crowd_extend(context, crowd, surveyor->views, surveyor->boxes, surveyor->count)) return true;
    // Under a `detail`, each copy is cut by its own size.
    if (context->detail > 0) return false;
    survey_nested_crowd(surveyor, context, crowd);
    return true;
}

void extent_measure(const Context *context, const Node *node, WalkFilter filter, const Affine *views, Bounds *boxes,
                    size_t count) {
    Groups groups = {0};
    Visitor visitor = {.filter = filter,
                       .shape = survey_shape,
                       .group = survey_group,
                       .crowd = survey_crowd,
                       .measures_volumes = true};
    Surveyor surveyor = surveyor_of(visitor, &groups, views, boxes, count);
    walk_node(context, node, &surveyor.visitor);
    map_free(&groups.places);
    array_free(&groups.boxes);
}

bool extent_measure_arranged(const Arrangement *arrangement, const Affine *views, Bounds *boxes, size_t count) {
    if (arrangement->solids.count != arrangement->instances.count) return false;
    Surveyor surveyor = surveyor_of((Visitor){0}, NULL, views, boxes, count);
    for (size_t i = 0; i < arrangement->solids.count; i++)
        survey_solid(&surveyor, arrangement->solids.items[i], &arrangement->instances.items[i].transform);
    return true;
}
