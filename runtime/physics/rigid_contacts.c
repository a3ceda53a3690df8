// Contacts are made a step ahead, and let the gap close and no more. The bounce comes in the next step, from the speed
// that the bodies had before.
#include "lang/base/hash.h"
#include "runtime/physics/rigid_world.h"

static const double SKIN = 5e-4;        // m: as near as this is touching
static const double MARGIN = 2e-3;      // m: how far off contacts are made between things at rest
static const double RECOVERY = 0.2;     // the share of an overlap that a step undoes
static const double RECOVERY_SPEED = 1; // m/s, at most
static const double IMPACT_SPEED = 0.1; // m/s, at least
enum { REBUILD_STEPS = 32 };
// Bodies that are all put in one place make pairs by the square of their number. No real heap comes near this.
enum { MOST_PAIRS = 250000, MORE_PAIRS_A_PART = 50 };

// What a part runs into.
typedef struct {
    size_t body, other;
    const Obstacle *obstacle; // or else `other` is a body
} Meeting;

static double parting_speed(const RigidWorld *world, double gap, double skin) {
    return gap > 0 ? -gap / world->seconds : fmin(RECOVERY * fmax(0, -gap - skin) / world->seconds, RECOVERY_SPEED);
}

static dContact contact_at(Vec3 point, Vec3 normal, double parting) {
    return (dContact){.surface = {.mode = dContactMotionN, .motionN = parting},
                      .geom = {.pos = {point.x, point.y, point.z}, .normal = {normal.x, normal.y, normal.z}}};
}

static void add_contact(RigidWorld *world, dBodyID a, dBodyID b, const dContact *contact) {
    dJointAttach(dJointCreateContact(world->id, world->contacts, contact), a, b);
    world->contact_count++;
}

void rigid_keep_apart(RigidWorld *world, dBodyID a, dBodyID b, Vec3 point, Vec3 normal, double gap) {
    dContact contact = contact_at(point, normal, parting_speed(world, gap, 0));
    add_contact(world, a, b, &contact);
}

// ODE's friction is a pyramid, which acts as a cone when one of its axes lies along the slip, or at rest along the
// load, which is where the slip would go.
static void add_friction(dContact *contact, double friction, Vec3 slip, Vec3 load, Vec3 surface) {
    Vec3 normal = from_ode(contact->geom.normal), u = vec3_across(slip, normal);
    if (vec3_dot(u, u) < 1e-6) u = vec3_across(load, normal);
    if (vec3_dot(u, u) < 1e-6) u = vec3_cross(normal, fabs(normal.x) < 0.6 ? (Vec3){1, 0, 0} : (Vec3){0, 1, 0});
    u = vec3_normalize(u);
    contact->fdir1[0] = u.x, contact->fdir1[1] = u.y, contact->fdir1[2] = u.z;
    contact->surface.mode |= dContactApprox1 | dContactFDir1 | dContactMotion1 | dContactMotion2;
    contact->surface.mu = friction;
    contact->surface.motion1 = vec3_dot(surface, u);
    contact->surface.motion2 = vec3_dot(surface, vec3_cross(normal, u));
}

void rigid_note_impact(RigidWorld *world, RigidImpact impact) {
    uint64_t key = rigid_pair_key((size_t)impact.body, (uint32_t)impact.other | (uint32_t)impact.is_obstacle << 31);
    MapEntry *entry = map_insert(&world->striking, key);
    if (map_find(&world->struck, key)) return;
    if (!entry->number) {
        array_push(&world->impacts, impact);
        entry->number = world->impacts.count;
    } else if (impact.time < world->impacts.items[entry->number - 1].time) {
        world->impacts.items[entry->number - 1] = impact;
    }
}

// The velocity of an obstacle's frame at a point.
static Vec3 carried(const RigidWorld *world, const Obstacle *obstacle, Vec3 point) {
    if (obstacle->is_still) return (Vec3){0, 0, 0};
    const Affine *before = &obstacle->before.place, *after = &obstacle->after.place;
    Vec3 turn = vec3_add(vec3_cross(before->x, after->x),
                         vec3_add(vec3_cross(before->y, after->y), vec3_cross(before->z, after->z)));
    Vec3 swing = vec3_cross(vec3_scale(turn, 0.5), vec3_sub(point, before->origin));
    return vec3_scale(vec3_add(vec3_sub(after->origin, before->origin), swing), 1 / world->seconds);
}

// `swelling` is the velocity of an obstacle's surface within its frame.
static void add_patch(RigidWorld *world, const Meeting *meeting, const Patch *patch, Vec3 swelling) {
    const Obstacle *obstacle = meeting->obstacle;
    RigidMover *a = &world->bodies.items[meeting->body], *b = obstacle ? NULL : &world->bodies.items[meeting->other];
    double bounce = fmax(a->bounce, b ? b->bounce : obstacle->bounce);
    double friction = sqrt(a->friction * (b ? b->friction : obstacle->friction));
    rigid_wake(world, meeting->body);
    if (b) {
        rigid_wake(world, meeting->other);
        rigid_unite(world, meeting->body, meeting->other);
    }
    if (!b || b->is_held) a->is_supported = true;
    Vec3 normal = patch->normal;
    // Gravity goes on acting through the step of a bounce.
    double sag = b && !b->is_held ? 0 : vec3_dot(world->gravity, normal) * world->seconds;
    Vec3 load = vec3_step(world->gravity, a->force, 1 / a->mass);
    if (b) load = vec3_step(load, b->force, -1 / b->mass);
    for (size_t i = 0; i < patch->count; i++) {
        Vec3 point = patch->points[i].point;
        Vec3 surface = b ? (Vec3){0, 0, 0} : vec3_add(carried(world, obstacle, point), swelling);
        Vec3 slip = vec3_sub(mover_velocity(a, &a->motion, point), b ? mover_velocity(b, &b->motion, point) : surface);
        Vec3 earlier =
            vec3_sub(mover_velocity(a, &a->earlier, point), b ? mover_velocity(b, &b->earlier, point) : surface);
        double gap = patch->points[i].gap, closing = -vec3_dot(slip, normal),
               parting = parting_speed(world, gap, SKIN / 5);
        double arrival = fmax(closing, -vec3_dot(earlier, normal));
        // It would have gained speed over the last of the gap, too.
        if (arrival > closing && closing > 0 && sag < 0) arrival = sqrt(arrival * arrival - 2 * sag * closing);
        if (gap < SKIN && arrival > BOUNCE_SPEED && bounce > 0) parting = fmax(parting, bounce * arrival + sag);
        bool touches = gap < SKIN + fmax(0, closing) * world->seconds;
        if (touches && closing > IMPACT_SPEED)
            rigid_note_impact(world, (RigidImpact){.body = (int)meeting->body,
                                                   .other = obstacle ? obstacle->owner : (int)meeting->other,
                                                   .is_obstacle = obstacle,
                                                   .time = world->time + fmin(fmax(0, gap) / closing, world->seconds),
                                                   .point = vec3_step(point, normal, -gap),
                                                   .normal = normal,
                                                   .speed = closing});
        dContact contact = contact_at(point, normal, parting + vec3_dot(surface, normal));
        if (touches && friction > 0) add_friction(&contact, friction, slip, load, surface);
        add_contact(world, a->id, b ? b->id : NULL, &contact);
    }
}

// How far a body's surface may stray in a step from where its velocity takes it.
static double stray(const RigidWorld *world, const RigidMover *body) {
    double pull = vec3_length(vec3_step(world->gravity, body->force, 1 / body->mass)) * world->seconds;
    return MARGIN / 2 + fmin(vec3_length(body->motion.spin) * world->seconds, 2) * body->radius + pull * world->seconds;
}

static void find_overlaps(RigidWorld *world, const BoxTree *tree, const Bounds *box) {
    BoxWalk walk;
    box_walk_start(&walk, tree);
    world->found.count = 0;
    while (box_walk_overlapping(&walk, box)) array_push(&world->found, walk.item);
}

static Vec3 mesh_corner(const Figure *figure, size_t triangle, int corner) {
    return vec3_mul(to_vec3(figure->mesh->points[figure->mesh->triangles[triangle].corners[corner]]), figure->size);
}

static bool reshapes(const Obstacle *obstacle) {
    return obstacle->before.digest != obstacle->after.digest ||
           vec3_length(vec3_sub(obstacle->before.size, obstacle->after.size)) > 0;
}

static const BoxTree *terrain_of(RigidWorld *world, const Obstacle *obstacle) {
    MapEntry *entry = map_insert(&world->terrains, obstacle->identity);
    if (!entry->pointer) entry->pointer = mem_zeroed(1, sizeof(RigidTerrain));
    RigidTerrain *terrain = entry->pointer;
    const Figure *ends[2] = {&obstacle->before, &obstacle->after};
    uint64_t digest = 0;
    for (int i = 0; i < 2; i++) digest = hash_bytes(hash_mix(digest, ends[i]->digest), &ends[i]->size, sizeof(Vec3));
    size_t count = ends[0]->mesh->triangle_count;
    bool fits = terrain->tree.count + 1 == 2 * count;
    terrain->step = world->step;
    if (fits && terrain->digest == digest) return &terrain->tree;
    Bounds *boxes = mem_alloc(count, sizeof *boxes);
    for (size_t i = 0; i < count; i++) {
        boxes[i] = BOUNDS_EMPTY;
        for (int k = 0; k < 6; k++) bounds_include(&boxes[i], mesh_corner(ends[k / 3], i, k % 3));
    }
    if (fits && ++terrain->refits % REBUILD_STEPS)
        box_tree_refit(&terrain->tree, boxes);
    else
        box_tree_build(&terrain->tree, boxes, count);
    free(boxes);
    terrain->digest = digest;
    return &terrain->tree;
}

void rigid_forget_terrains(RigidWorld *world) {
    for (size_t i = 0; i < world->terrains.capacity; i++) {
        MapEntry entry = world->terrains.entries[i];
        RigidTerrain *terrain = entry.pointer;
        if (!entry.used || terrain->step == world->step) continue;
        array_free(&terrain->tree);
        free(terrain);
        map_remove(&world->terrains, entry.key);
        i--; // another entry may have taken its place
    }
}

// A box of the world in an obstacle's own space, through the step.
static Bounds seen_from(const Obstacle *obstacle, const Bounds *box) {
    Bounds own = BOUNDS_EMPTY;
    Vec3 half = vec3_scale(vec3_sub(box->max, box->min), 0.5);
    for (int i = 0; i < (obstacle->is_still ? 1 : 2); i++) {
        Convex shape = {FIGURE_BOX, half, affine_inverse(i ? &obstacle->after.place : &obstacle->before.place), NULL};
        shape.place.origin = affine_point(&shape.place, vec3_add(box->min, half));
        Bounds end = convex_bounds(&shape);
        bounds_merge(&own, &end);
    }
    return own;
}

// An edge that does not rise above a face that the body lies on is only a seam, and must not trip it.
static bool is_seam(const RigidWorld *world, const Patch *edge) {
    Vec3 point = vec3_step(edge->points[0].point, edge->normal, -edge->points[0].gap);
    for (size_t i = 0; i < world->facets.count; i++) {
        const Patch *face = &world->facets.items[i].patch;
        if (!world->facets.items[i].is_square) continue;
        if (vec3_dot(vec3_sub(point, face->points[0].point), face->normal) + face->points[0].gap < SKIN) return true;
    }
    return false;
}

// Triangles that face the same way share one patch.
static void add_facets(RigidWorld *world, const Meeting *meeting) {
    RigidFacet *facets = world->facets.items;
    for (size_t i = 0; i < world->facets.count; i++)
        if (!facets[i].is_square && is_seam(world, &facets[i].patch)) facets[i].patch.count = 0;
    for (size_t i = 0; i < world->facets.count; i++) {
        if (facets[i].patch.count == 0) continue;
        world->points.count = 0;
        for (size_t j = i; j < world->facets.count; j++) {
            Patch *patch = &facets[j].patch;
            if (j > i && vec3_dot(patch->normal, facets[i].patch.normal) < 0.9995) continue;
            while (patch->count) array_push(&world->points, patch->points[--patch->count]);
        }
        patch_choose(&facets[i].patch, world->points.items, world->points.count);
        add_patch(world, meeting, &facets[i].patch, facets[i].velocity);
    }
}

static void meet_mesh(RigidWorld *world, const Meeting *meeting, size_t part, Vec3 travel, double margin) {
    const Obstacle *obstacle = meeting->obstacle;
    const Affine *place = &obstacle->before.place;
    Bounds box = seen_from(obstacle, &world->boxes.items[part]);
    find_overlaps(world, terrain_of(world, obstacle), &box);
    world->facets.count = 0;
    for (size_t i = 0; i < world->found.count; i++) {
        Vec3 p[3], mean = {0, 0, 0}, shift = {0, 0, 0};
        for (int k = 0; k < 3; k++) {
            Vec3 own = mesh_corner(&obstacle->before, world->found.items[i], k);
            shift = vec3_step(shift, vec3_sub(mesh_corner(&obstacle->after, world->found.items[i], k), own), 1.0 / 3);
            p[k] = affine_point(place, own);
            mean = vec3_step(mean, p[k], 1.0 / 3);
        }
        shift = affine_vector(place, shift);
        Vec3 normal = vec3_normalize(vec3_cross(vec3_sub(p[1], p[0]), vec3_sub(p[2], p[0])));
        if (!(vec3_length(normal) > 0.5) || !vec3_is_finite(shift)) continue;
        Convex triangle = {.form = FIGURE_MESH, .place = {p[0], p[1], p[2], mean}};
        RigidFacet facet = {.velocity = vec3_scale(shift, 1 / world->seconds)};
        if (!convex_patch(&world->parts.items[part].shape, &triangle, vec3_sub(travel, shift), margin, &facet.patch))
            continue;
        facet.is_square = fabs(vec3_dot(normal, facet.patch.normal)) > 1 - 1e-8;
        array_push(&world->facets, facet);
    }
    add_facets(world, meeting);
}

static void meet_obstacle(RigidWorld *world, size_t index, const Obstacle *obstacle) {
    const RigidPart *part = &world->parts.items[index];
    const RigidMover *body = &world->bodies.items[part->body];
    Meeting meeting = {part->body, 0, obstacle};
    Vec3 frame = carried(world, obstacle, part->shape.place.origin);
    Vec3 travel = vec3_scale(vec3_sub(body->motion.velocity, frame), world->seconds);
    double margin = stray(world, body) + MARGIN / 2;
    margin += vec3_length(vec3_sub(carried(world, obstacle, part->box.max), frame)) * world->seconds;
    if (obstacle->before.form == FIGURE_MESH) {
        meet_mesh(world, &meeting, index, travel, margin);
        return;
    }
    Convex shape = {obstacle->before.form, obstacle->before.size, obstacle->before.place, NULL}, next = shape;
    next.size = obstacle->after.size;
    Patch patch, later;
    double growth = shape.form == FIGURE_PLANE ? 0 : vec3_length(vec3_sub(next.size, shape.size));
    if (!convex_patch(&part->shape, &shape, travel, margin + growth, &patch)) return;
    double swell = growth > 0 && convex_patch(&part->shape, &next, travel, margin + 2 * growth, &later)
                       ? patch.gap - later.gap
                       : 0;
    add_patch(world, &meeting, &patch, vec3_scale(patch.normal, swell / world->seconds));
}

static void meet_part(RigidWorld *world, const RigidPart *a, const RigidPart *b) {
    const RigidMover *first = &world->bodies.items[a->body], *second = &world->bodies.items[b->body];
    Vec3 travel = vec3_scale(vec3_sub(first->motion.velocity, second->motion.velocity), world->seconds);
    Patch patch;
    if (convex_patch(&a->shape, &b->shape, travel, stray(world, first) + stray(world, second), &patch))
        add_patch(world, &(Meeting){a->body, b->body, NULL}, &patch, (Vec3){0, 0, 0});
}

static bool stirs(const RigidMover *body) {
    return body->is_held ? vec3_length(body->motion.velocity) + vec3_length(body->motion.spin) > 1e-9
                         : !body->is_asleep;
}

static bool obstacle_stirs(const Obstacle *obstacle) {
    static const Bounds unit = {{-1, -1, -1}, {1, 1, 1}};
    return !obstacle->is_still &&
           (reshapes(obstacle) || affine_gap(&obstacle->before.place, &obstacle->after.place, &unit) > 0);
}

static void place_parts(RigidWorld *world) {
    array_reserve(&world->boxes, world->parts.count);
    for (size_t i = 0; i < world->parts.count; i++) {
        RigidPart *part = &world->parts.items[i];
        const RigidMover *body = &world->bodies.items[part->body];
        part->shape.place = affine_mul(&body->place, &part->own);
        part->box = convex_bounds(&part->shape);
        Bounds box = bounds_padded(part->box, stray(world, body) + MARGIN / 2);
        Vec3 travel = vec3_scale(body->motion.velocity, world->seconds);
        world->boxes.items[i] =
            (Bounds){vec3_min(box.min, vec3_add(box.min, travel)), vec3_max(box.max, vec3_add(box.max, travel))};
    }
    if (world->step % REBUILD_STEPS && world->tree.count)
        box_tree_refit(&world->tree, world->boxes.items);
    else
        box_tree_build(&world->tree, world->boxes.items, world->parts.count);
}

static Bounds obstacle_bounds(RigidWorld *world, const Obstacle *obstacle) {
    Bounds all = BOUNDS_EMPTY;
    if (obstacle->before.form == FIGURE_PLANE) return (Bounds){all.max, all.min};
    for (int i = 0; i < 2; i++) {
        const Figure *figure = i ? &obstacle->after : &obstacle->before;
        Convex shape = {figure->form, figure->size, figure->place, NULL};
        if (figure->form == FIGURE_MESH) {
            const BoxTree *tree = terrain_of(world, obstacle);
            if (tree->count == 0) break;
            Bounds own = tree->items[0].box;
            shape = (Convex){FIGURE_BOX, vec3_scale(vec3_sub(own.max, own.min), 0.5), figure->place, NULL};
            shape.place.origin = affine_point(&figure->place, vec3_lerp(own.min, own.max, 0.5));
        }
        Bounds box = convex_bounds(&shape);
        bounds_merge(&all, &box);
    }
    return all;
}

typedef struct {
    RigidWorld *world;
    size_t most; // pairs
} Pairing;

// A pair's first part is never a held body's.
static bool add_pair(void *context, uint32_t lower, uint32_t higher) {
    const Pairing *pairing = context;
    RigidWorld *world = pairing->world;
    size_t a = world->parts.items[lower].body, b = world->parts.items[higher].body;
    bool is_held = world->bodies.items[a].is_held;
    if (a == b || (is_held && world->bodies.items[b].is_held) || map_find(&world->linked, rigid_pair_key(a, b)))
        return true;
    array_push(&world->pairs, is_held ? (RigidPair){higher, lower, false} : (RigidPair){lower, higher, false});
    return world->pairs.count <= pairing->most;
}

// Gives the body at which the pairs became too many, or RIGID_NOBODY.
static int find_pairs(RigidWorld *world, const Obstacle *obstacles, size_t count) {
    const RigidPart *parts = world->parts.items;
    const RigidMover *bodies = world->bodies.items;
    world->pairs.count = 0;
    for (size_t i = 0; i < count; i++) {
        Bounds box = obstacle_bounds(world, &obstacles[i]);
        find_overlaps(world, &world->tree, &box);
        for (size_t k = 0; k < world->found.count; k++)
            if (!bodies[parts[world->found.items[k]].body].is_held)
                array_push(&world->pairs, (RigidPair){world->found.items[k], i, true});
    }
    Pairing pairing = {world, world->pairs.count + MOST_PAIRS + MORE_PAIRS_A_PART * world->parts.count};
    if (box_tree_pairs(&world->tree, add_pair, &pairing)) return RIGID_NOBODY;
    return (int)parts[world->pairs.items[world->pairs.count - 1].part].body;
}

int rigid_collide(RigidWorld *world, const Obstacle *obstacles, size_t count) {
    map_free(&world->struck);
    world->struck = world->striking;
    world->striking = (Map){0};
    place_parts(world);
    int crowded = find_pairs(world, obstacles, count);
    if (crowded == RIGID_NOBODY && rigid_strike_balls(world)) {
        place_parts(world);
        crowded = find_pairs(world, obstacles, count);
    }
    if (crowded != RIGID_NOBODY) return crowded;
    // Pairs that are at rest wait for another pass, in case something wakes them.
    for (size_t before = 0; before != world->pairs.count;) {
        before = world->pairs.count;
        world->pairs.count = 0;
        for (size_t i = 0; i < before; i++) {
            RigidPair pair = world->pairs.items[i];
            const RigidPart *part = &world->parts.items[pair.part];
            bool is_live = stirs(&world->bodies.items[part->body]) ||
                           (pair.is_obstacle ? obstacle_stirs(&obstacles[pair.other])
                                             : stirs(&world->bodies.items[world->parts.items[pair.other].body]));
            if (!is_live)
                world->pairs.items[world->pairs.count++] = pair;
            else if (pair.is_obstacle)
                meet_obstacle(world, pair.part, &obstacles[pair.other]);
            else
                meet_part(world, part, &world->parts.items[pair.other]);
        }
    }
    rigid_forget_terrains(world);
    return RIGID_NOBODY;
}
