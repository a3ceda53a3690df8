// A query finds its obstacles in a tree of boxes, and is answered in the space of each.
#include "runtime/physics/obstacles.h"

#include "runtime/math/quat.h"
#include "runtime/physics/shell.h"

// Seen from a turning obstacle a flight is curved. It is followed in straight pieces, each through this many radians.
static const double MOST_TURN = 0.05;

// Obstacles with the same mesh and size share a shell.
typedef struct {
    Shell *shell;
    uint64_t digests[2], identity; // of the obstacle that it was made for
    Vec3 sizes[2];
    bool is_used;
} KeptShell;

typedef struct {
    const Obstacle *obstacle;
    ExactForm exact;
    const Shell *shell; // of a mesh
    Vec3 travel, turn;  // during the step; the turn is about the origin, by its length
    int pieces;
} Member;

struct Obstacles {
    ARRAY(Obstacle) list;
    ARRAY(Member) planes, bounded;
    ARRAY(Bounds) boxes; // of the bounded, through the step
    BoxTree tree;
    ARRAY(KeptShell) shells;
    double rate; // steps a second
};

Obstacles *obstacles_create(void) { return mem_zeroed(1, sizeof(Obstacles)); }

void obstacles_destroy(Obstacles *obstacles) {
    if (!obstacles) return;
    for (size_t i = 0; i < obstacles->shells.count; i++) shell_destroy(obstacles->shells.items[i].shell);
    array_free(&obstacles->shells);
    array_free(&obstacles->list);
    array_free(&obstacles->planes);
    array_free(&obstacles->bounded);
    array_free(&obstacles->boxes);
    array_free(&obstacles->tree);
    free(obstacles);
}

const Obstacle *obstacles_list(const Obstacles *obstacles, size_t *count) {
    *count = obstacles->list.count;
    return obstacles->list.items;
}

// The shape that the step starts from: the last one, if that cannot be reached by moving points.
static const Figure *first_shape(const Obstacle *obstacle) {
    const Figure *before = &obstacle->before, *after = &obstacle->after;
    if (before->form != after->form) return after;
    return after->form == FIGURE_MESH && before->mesh->point_count != after->mesh->point_count ? after : before;
}

static const Shell *claim_same_shell(Obstacles *obstacles, const Obstacle *obstacle) {
    const Figure *before = first_shape(obstacle), *after = &obstacle->after;
    for (size_t i = 0; i < obstacles->shells.count; i++) {
        KeptShell *kept = &obstacles->shells.items[i];
        if (kept->digests[0] != before->digest || kept->digests[1] != after->digest ||
            !vec3_equal(kept->sizes[0], before->size) || !vec3_equal(kept->sizes[1], after->size))
            continue;
        kept->is_used = true;
        return kept->shell;
    }
    return NULL;
}

// Refills the obstacle's shell of the step before, unless another has claimed it.
static const Shell *make_shell(Obstacles *obstacles, const Obstacle *obstacle) {
    const Figure *before = first_shape(obstacle), *after = &obstacle->after;
    size_t i = 0;
    while (i < obstacles->shells.count &&
           (obstacles->shells.items[i].is_used || obstacles->shells.items[i].identity != obstacle->identity))
        i++;
    if (i == obstacles->shells.count) array_push(&obstacles->shells, (KeptShell){.shell = shell_create()});
    Shell *shell = obstacles->shells.items[i].shell;
    obstacles->shells.items[i] =
        (KeptShell){shell, {before->digest, after->digest}, obstacle->identity, {before->size, after->size}, true};
    shell_set(shell, before, after);
    return shell;
}

static void drop_unused_shells(Obstacles *obstacles) {
    size_t count = 0;
    for (size_t i = 0; i < obstacles->shells.count; i++) {
        KeptShell kept = obstacles->shells.items[i];
        if (!kept.is_used) {
            shell_destroy(kept.shell);
            continue;
        }
        kept.is_used = false;
        obstacles->shells.items[count++] = kept;
    }
    obstacles->shells.count = count;
}

static inline Vec3 to_own(const Affine *place, Vec3 point) {
    Vec3 offset = vec3_sub(point, place->origin);
    return (Vec3){vec3_dot(offset, place->x), vec3_dot(offset, place->y), vec3_dot(offset, place->z)};
}

static Vec3 turn_between(const Affine *a, const Affine *b) {
    if (vec3_equal(a->x, b->x) && vec3_equal(a->y, b->y) && vec3_equal(a->z, b->z)) return (Vec3){0, 0, 0};
    Affine back = affine_inverse(a), change = affine_mul(b, &back);
    return quat_to_turn(quat_from_basis(change.x, change.y, change.z));
}

static Member member_for(const Obstacle *obstacle) {
    const Figure *before = &obstacle->before, *after = &obstacle->after;
    Member member = {.obstacle = obstacle,
                     .exact = {after->form, first_shape(obstacle)->size, after->size},
                     .travel = vec3_sub(after->place.origin, before->place.origin),
                     .turn = turn_between(&before->place, &after->place)};
    double angle = vec3_length(member.turn);
    member.pieces = angle > MOST_TURN ? (int)ceil(angle / MOST_TURN) : 1;
    return member;
}

static Bounds placed_bounds(const Affine *place, const Bounds *own) {
    Vec3 half = vec3_scale(vec3_sub(own->max, own->min), 0.5), centre = affine_point(place, vec3_add(own->min, half));
    half = affine_vector(&(Affine){vec3_abs(place->x), vec3_abs(place->y), vec3_abs(place->z), {0, 0, 0}}, half);
    return (Bounds){vec3_sub(centre, half), vec3_add(centre, half)};
}

static Bounds swept_bounds(const Member *member) {
    Bounds own = member->shell ? shell_bounds(member->shell) : exact_form_bounds(&member->exact);
    if (bounds_is_empty(&own)) return own;
    Bounds box = placed_bounds(&member->obstacle->before.place, &own),
           last = placed_bounds(&member->obstacle->after.place, &own);
    bounds_merge(&box, &last);
    double arm = vec3_length(vec3_max(vec3_abs(own.min), vec3_abs(own.max)));
    double bulge = arm * vec3_dot(member->turn, member->turn) / 8; // of an arc over its chord
    return bounds_padded(box, bulge + 2 * TOUCHING_GAP);
}

void obstacles_set(Obstacles *obstacles, const Obstacle *list, size_t count, double seconds) {
    obstacles->rate = seconds > 0 ? 1 / seconds : 0;
    obstacles->list.count = obstacles->planes.count = obstacles->bounded.count = obstacles->boxes.count = 0;
    array_reserve(&obstacles->list, count);
    for (size_t i = 0; i < count; i++) {
        array_push(&obstacles->list, list[i]);
        Member member = member_for(&array_last(&obstacles->list));
        if (member.exact.form == FIGURE_MESH) member.shell = claim_same_shell(obstacles, member.obstacle);
        if (member.exact.form == FIGURE_PLANE)
            array_push(&obstacles->planes, member);
        else
            array_push(&obstacles->bounded, member);
    }
    for (size_t i = 0; i < obstacles->bounded.count; i++) {
        Member *member = &obstacles->bounded.items[i];
        if (member->exact.form == FIGURE_MESH && !member->shell) {
            member->shell = claim_same_shell(obstacles, member->obstacle);
            if (!member->shell) member->shell = make_shell(obstacles, member->obstacle);
        }
        array_push(&obstacles->boxes, swept_bounds(member));
    }
    drop_unused_shells(obstacles);
    box_tree_build(&obstacles->tree, obstacles->boxes.items, obstacles->boxes.count);
}

static bool reaches_under(const Affine *plane, const Bounds *box) {
    Vec3 up = plane->y, lowest = {up.x > 0 ? box->min.x : box->max.x, up.y > 0 ? box->min.y : box->max.y,
                                  up.z > 0 ? box->min.z : box->max.z};
    return !(vec3_dot(up, vec3_sub(lowest, plane->origin)) > TOUCHING_GAP);
}

static inline bool plane_is_near(const Member *plane, const Bounds *box) {
    const Affine *before = &plane->obstacle->before.place, *after = &plane->obstacle->after.place;
    return !vec3_equal(before->y, after->y) || reaches_under(after, box) || reaches_under(before, box);
}

bool obstacles_near(const Obstacles *obstacles, const Bounds *box) {
    for (size_t i = 0; i < obstacles->planes.count; i++)
        if (plane_is_near(&obstacles->planes.items[i], box)) return true;
    BoxWalk walk;
    box_walk_start(&walk, &obstacles->tree);
    return box_walk_overlapping(&walk, box);
}

// The planes, and then whatever may be in a box.
typedef struct {
    const Obstacles *obstacles;
    Bounds box;
    size_t plane;
    BoxWalk walk;
} Search;

static inline void search_start(Search *search, const Obstacles *obstacles, Vec3 a, Vec3 b, double margin) {
    search->obstacles = obstacles;
    search->box = bounds_padded((Bounds){vec3_min(a, b), vec3_max(a, b)}, margin > 0 ? margin : 0);
    search->plane = 0;
    box_walk_start(&search->walk, &obstacles->tree);
}

static inline const Member *search_next(Search *search) {
    const Obstacles *obstacles = search->obstacles;
    while (search->plane < obstacles->planes.count) {
        const Member *plane = &obstacles->planes.items[search->plane++];
        if (plane_is_near(plane, &search->box)) return plane;
    }
    return box_walk_overlapping(&search->walk, &search->box) ? &obstacles->bounded.items[search->walk.item] : NULL;
}

const Obstacle *obstacles_only(const Obstacles *obstacles, const Bounds *box) {
    Search search;
    search_start(&search, obstacles, box->min, box->max, 0);
    const Member *first = search_next(&search);
    return first && !search_next(&search) ? first->obstacle : NULL;
}

static inline Vec3 velocity_at(const Obstacles *obstacles, const Member *member, Vec3 point, Vec3 own_shift) {
    const Affine *place = &member->obstacle->after.place;
    Vec3 way = vec3_add(member->travel, vec3_cross(member->turn, vec3_sub(point, place->origin)));
    return vec3_scale(vec3_add(way, affine_vector(place, own_shift)), obstacles->rate);
}

static inline Touch touch_at(const Obstacles *obstacles, const Member *member, const Spot *spot) {
    const Affine *place = &member->obstacle->after.place;
    Vec3 point = affine_point(place, spot->point);
    return (Touch){.point = point,
                   .normal = affine_vector(place, spot->normal),
                   .velocity = velocity_at(obstacles, member, point, spot->shift),
                   .distance = spot->distance,
                   .share = spot->share,
                   .obstacle = member->obstacle};
}

static bool comes_before(const Spot *spot, const Member *member, const Touch *other) {
    if (spot->share != other->share) return spot->share < other->share;
    return spot->distance != other->distance ? spot->distance < other->distance : member->obstacle < other->obstacle;
}

size_t obstacles_nearest(const Obstacles *obstacles, Vec3 point, double reach, Touch *touches, size_t most) {
    size_t count = 0;
    Search search;
    search_start(&search, obstacles, point, point, reach);
    for (const Member *member; (member = search_next(&search));) {
        Vec3 own = to_own(&member->obstacle->after.place, point);
        Spot spot;
        if (!member->shell) spot = exact_form_nearest(&member->exact, own);
        if (member->shell ? !shell_nearest(member->shell, own, reach, &spot) : !(spot.distance <= reach)) continue;
        size_t at = count;
        for (; at > 0 && comes_before(&spot, member, &touches[at - 1]); at--)
            if (at < most) touches[at] = touches[at - 1];
        if (at < most) touches[at] = touch_at(obstacles, member, &spot);
        count += count < most;
    }
    return count;
}

// A point at a share of the step, in the obstacle's space of that moment.
static Vec3 to_own_during(const Member *member, Vec3 point, double time) {
    const Affine *before = &member->obstacle->before.place;
    Vec3 offset = vec3_sub(point, vec3_step(before->origin, member->travel, time));
    offset = quat_rotate(quat_from_turn(vec3_scale(member->turn, -time)), offset);
    return to_own(before, vec3_add(before->origin, offset));
}

static bool sweep_member(const Member *member, Vec3 from, Vec3 to, double radius, Spot *spot) {
    const Affine *before = &member->obstacle->before.place, *after = &member->obstacle->after.place;
    // A sphere is the same however it turns, so it is taken to have turned already.
    bool is_round = member->exact.form == FIGURE_SPHERE;
    int pieces = is_round ? 1 : member->pieces;
    Flight flight = {.from = is_round ? to_own(after, vec3_add(from, member->travel)) : to_own(before, from),
                     .radius = radius};
    double start = 0;
    for (int i = 1; i <= pieces; i++) {
        double end = i == pieces ? 1 : (double)i / pieces;
        Vec3 next = i == pieces ? to_own(after, to) : to_own_during(member, vec3_lerp(from, to, end), end);
        flight.way = vec3_sub(next, flight.from);
        if (member->shell ? shell_sweep(member->shell, &flight, start, end, spot)
                          : exact_form_sweep(&member->exact, &flight, start, end, spot)) {
            spot->share = start + (end - start) * spot->share;
            return true;
        }
        flight.from = next;
        start = end;
    }
    return false;
}

bool obstacles_sweep(const Obstacles *obstacles, Vec3 from, Vec3 to, double radius, Touch *touch) {
    bool met = false;
    Search search;
    search_start(&search, obstacles, from, to, radius);
    for (const Member *member; (member = search_next(&search));) {
        Spot spot;
        if (!sweep_member(member, from, to, radius, &spot) || (met && !comes_before(&spot, member, touch))) continue;
        *touch = touch_at(obstacles, member, &spot);
        met = true;
    }
    return met;
}

bool obstacles_contain(const Obstacles *obstacles, Vec3 point, Vec3 *velocity) {
    Search search;
    search_start(&search, obstacles, point, point, 0);
    for (const Member *member; (member = search_next(&search));) {
        Vec3 own = to_own(&member->obstacle->after.place, point);
        Spot spot;
        if (!member->shell) spot = exact_form_nearest(&member->exact, own);
        if (member->shell ? !shell_contains(member->shell, own, &spot.shift) : !(spot.distance < 0)) continue;
        *velocity = velocity_at(obstacles, member, point, spot.shift);
        return true;
    }
    return false;
}
