#include "runtime/rig/retarget.h"

#include "lang/base/hash.h"
#include "runtime/rig/body.h"

#include <strings.h>

// A joint of the target takes an orientation between those of two of the source.
typedef struct {
    int from, to; // NO_JOINT if it keeps its rest pose
    double share;
} Link;

typedef struct {
    Movement base;
    Movement *source;
    Skeleton *source_skeleton;
    Body actor, figure; // of skeletons that are not human, only the skeleton and the frames
    bool is_human;
    Link *links;  // by joint of the target
    int carrier;  // the joint of a human target that travels
    Quat world;   // from the source's space to the target's
    double scale; // of travel
} Retargeted;

static int parent_of(const Body *body, int joint) { return body->skeleton->joints.items[joint].parent; }
static int joint_count(const Body *body) { return (int)body->skeleton->joints.count; }

static void turn_joints(const Retargeted *r, const Stance *acted, Stance *made) {
    for (int i = 0; i < joint_count(&r->figure); i++) {
        const Link *link = &r->links[i];
        int parent = parent_of(&r->figure, i);
        Quat above = parent == NO_JOINT ? QUAT_IDENTITY : made->turns[parent];
        if (link->from != NO_JOINT) {
            Quat frame = quat_mul(acted->turns[link->from], r->actor.frames[link->from]);
            if (link->share > 0)
                frame = quat_slerp(frame, quat_mul(acted->turns[link->to], r->actor.frames[link->to]), link->share);
            Quat turn = quat_mul(quat_mul(r->world, frame), quat_conjugate(r->figure.frames[i]));
            made->pose[i].rotate = quat_normalize(quat_mul(quat_conjugate(above), turn));
        }
        made->turns[i] = quat_mul(above, made->pose[i].rotate);
    }
    skeleton_place(r->figure.skeleton, made->pose, made->places);
}

// The hips go over the same ground, scaled, and as high as leaves the soles the same gap, scaled.
static void carry_human(const Retargeted *r, const Stance *acted, Stance *made) {
    Vec3 up = body_up(&r->figure);
    Vec3 goal = vec3_scale(quat_rotate(r->world, body_centre(&r->actor, acted)), r->scale);
    Vec3 shift = vec3_sub(goal, body_centre(&r->figure, made));
    double rise = fmax(0, body_clearance(&r->actor, acted)) * r->scale - body_clearance(&r->figure, made);
    stance_shift(made, r->figure.skeleton, r->carrier, vec3_step(shift, up, rise - vec3_dot(shift, up)));
}

// The nearest ancestor that follows a joint, or NO_JOINT.
static int linked_ancestor(const Retargeted *r, int joint) {
    do joint = parent_of(&r->figure, joint);
    while (joint != NO_JOINT && r->links[joint].from == NO_JOINT);
    return joint;
}

// Each joint leaves its place at rest as the one that it follows does.
static void carry_joints(const Retargeted *r, const Stance *acted, Stance *made) {
    Stance rest = stance_create(r->actor.skeleton);
    for (int i = 0; i < joint_count(&r->figure); i++) {
        int from = r->links[i].from;
        if (from == NO_JOINT) continue;
        int parent = parent_of(&r->actor, from);
        Vec3 shift = vec3_sub(acted->places[from].origin, rest.places[from].origin);
        if (parent != NO_JOINT && linked_ancestor(r, i) != NO_JOINT)
            shift =
                affine_vector(&acted->places[parent], vec3_sub(acted->pose[from].translate, rest.pose[from].translate));
        stance_shift(made, r->figure.skeleton, i, vec3_scale(shift, r->scale));
        Vec3 now = acted->pose[from].scale, was = rest.pose[from].scale, *scale = &made->pose[i].scale;
        if (was.x * was.y * was.z != 0)
            *scale = (Vec3){scale->x * now.x / was.x, scale->y * now.y / was.y, scale->z * now.z / was.z};
    }
    stance_free(&rest);
}

static void pose_retargeted(const Movement *self, const Skeleton *skeleton, double time, Trs *pose) {
    const Retargeted *r = (const Retargeted *)self;
    Stance acted = stance_create(r->actor.skeleton), made = stance_create(self->skeleton);
    stance_sample(&acted, r->actor.skeleton, r->source, time);
    turn_joints(r, &acted, &made);
    if (r->is_human)
        carry_human(r, &acted, &made);
    else
        carry_joints(r, &acted, &made);
    for (int i = 0; i < joint_count(&r->figure); i++) {
        if (r->links[i].from == NO_JOINT) continue;
        int joint = skeleton == self->skeleton ? i : skeleton_find(skeleton, self->skeleton->joints.items[i].name);
        if (joint != NO_JOINT) pose[joint] = made.pose[i];
    }
    stance_free(&acted);
    stance_free(&made);
}

static void destroy_retargeted(Movement *self) {
    Retargeted *r = (Retargeted *)self;
    body_free(&r->actor);
    body_free(&r->figure);
    free(r->links);
    movement_release(r->source);
    skeleton_release(r->source_skeleton);
}

static const MovementClass RETARGETED = {pose_retargeted, destroy_retargeted};

static void link_joint(Retargeted *r, int joint, int from) {
    if (joint != NO_JOINT && from != NO_JOINT) r->links[joint] = (Link){from, from, 0};
}

static int bones_between(const Body *body, int top, int end) {
    int count = 0;
    for (; end > top; end = parent_of(body, end)) count++;
    return count;
}

// Spreads the turn along a chain of the source over one of the target. Each runs from below a top joint to an end.
static void link_chain(Retargeted *r, int top, int end, int from_top, int from_end) {
    if (end == NO_JOINT || from_end == NO_JOINT) return;
    int count = bones_between(&r->figure, top, end), from_count = bones_between(&r->actor, from_top, from_end);
    for (int i = 0; i < count; i++, end = parent_of(&r->figure, end)) {
        double back = (double)i * from_count / count;
        int from = from_end;
        for (int step = 0; step < (int)back; step++) from = parent_of(&r->actor, from);
        r->links[end] = (Link){from, parent_of(&r->actor, from), back - floor(back)};
    }
}

static void link_limb(Retargeted *r, const Limb *limb, const Limb *from) {
    link_joint(r, limb->upper, from->upper);
    link_joint(r, limb->lower, from->lower);
    link_joint(r, limb->end, from->end);
}

// Ignores namespaces and case, if no name is exactly the same.
static int namesake(const Skeleton *skeleton, const char *name) {
    int found = skeleton_find(skeleton, name);
    for (int i = 0; found == NO_JOINT && i < (int)skeleton->joints.count; i++)
        if (!strcasecmp(joint_bare_name(skeleton->joints.items[i].name), joint_bare_name(name))) found = i;
    return found;
}

// Whether a joint carries none of the head, the hands and the feet.
static bool is_extra(const Body *body, int joint) {
    const Anatomy *a = &body->anatomy;
    const int ends[] = {a->head, a->arms[0].end, a->arms[1].end, a->legs[0].end, a->legs[1].end};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (joint_is_within(body->skeleton, ends[i], joint)) return false;
    return true;
}

static void link_namesakes(Retargeted *r) {
    for (int i = 0; i < joint_count(&r->figure); i++) {
        int from = namesake(r->actor.skeleton, r->figure.skeleton->joints.items[i].name);
        if (from != NO_JOINT && (!r->is_human || (is_extra(&r->figure, i) && is_extra(&r->actor, from))))
            link_joint(r, i, from);
    }
}

// The hips, and the joints above them that are part of the pelvis rather than a root on the floor.
static void link_pelvis(Retargeted *r) {
    Stance rest = stance_create(r->figure.skeleton);
    Vec3 centre = body_centre(&r->figure, &rest);
    int joint = r->figure.anatomy.hips;
    do {
        r->carrier = joint;
        link_joint(r, joint, r->actor.anatomy.hips);
        joint = parent_of(&r->figure, joint);
    } while (joint != NO_JOINT &&
             vec3_length(vec3_sub(rest.places[joint].origin, centre)) < 0.3 * r->figure.leg_length);
    stance_free(&rest);
}

static void link_human(Retargeted *r) {
    const Anatomy *a = &r->figure.anatomy, *from = &r->actor.anatomy;
    link_pelvis(r);
    link_chain(r, a->hips, a->chest, from->hips, from->chest);
    link_chain(r, a->chest, a->head, from->chest, from->head);
    for (int side = 0; side < SIDE_COUNT; side++) {
        link_chain(r, a->chest, parent_of(&r->figure, a->arms[side].upper), from->chest,
                   parent_of(&r->actor, from->arms[side].upper));
        link_limb(r, &a->arms[side], &from->arms[side]);
        link_limb(r, &a->legs[side], &from->legs[side]);
        // Separate toes stay with the foot.
        if (a->toes[side] == joint_first_child(r->figure.skeleton, a->legs[side].end))
            link_joint(r, a->toes[side], from->toes[side]);
        for (int i = 0; i < FINGER_COUNT; i++)
            for (int joint = a->fingers[side][i], other = from->fingers[side][i];
                 joint != NO_JOINT && other != NO_JOINT; joint = joint_first_child(r->figure.skeleton, joint),
                     other = joint_first_child(r->actor.skeleton, other))
                link_joint(r, joint, other);
    }
    r->world = quat_mul(r->figure.world, quat_conjugate(r->actor.world));
    r->scale = r->figure.leg_length / r->actor.leg_length;
}

// With no anatomy to go by, the target's bones are turned to lie along the source's at rest, and give the scale.
static void align_bones(Retargeted *r) {
    Stance acted = stance_create(r->actor.skeleton), made = stance_create(r->figure.skeleton);
    struct {
        Vec3 own, other; // a bone that leaves the joint, in each skeleton
        int count;
        Quat turn;
    } *bones = mem_zeroed((size_t)joint_count(&r->figure), sizeof *bones);
    double length = 0, from_length = 0;
    for (int i = 0; i < joint_count(&r->figure); i++) {
        int above = r->links[i].from == NO_JOINT ? NO_JOINT : linked_ancestor(r, i);
        if (above == NO_JOINT) continue;
        bones[above].own = vec3_sub(made.places[i].origin, made.places[above].origin);
        bones[above].other = vec3_sub(acted.places[r->links[i].from].origin, acted.places[r->links[above].from].origin);
        bones[above].count++;
        length += vec3_length(bones[above].own);
        from_length += vec3_length(bones[above].other);
    }
    r->scale = length > 0 && from_length > 0 ? length / from_length : 1;
    r->actor.frames = mem_alloc((size_t)joint_count(&r->actor), sizeof(Quat));
    r->figure.frames = mem_alloc((size_t)joint_count(&r->figure), sizeof(Quat));
    for (int i = 0; i < joint_count(&r->actor); i++) r->actor.frames[i] = quat_conjugate(acted.turns[i]);
    for (int i = 0; i < joint_count(&r->figure); i++) {
        Quat turn = parent_of(&r->figure, i) == NO_JOINT ? QUAT_IDENTITY : bones[parent_of(&r->figure, i)].turn;
        if (bones[i].count == 1) turn = quat_mul(quat_from_to(quat_rotate(turn, bones[i].own), bones[i].other), turn);
        bones[i].turn = turn;
        r->figure.frames[i] = quat_conjugate(quat_mul(turn, made.turns[i]));
    }
    free(bones);
    stance_free(&acted);
    stance_free(&made);
}

// To within the rounding of a file.
static bool is_same_skeleton(const Skeleton *a, const Skeleton *b) {
    if (a->joints.count != b->joints.count) return false;
    for (const Joint *x = a->joints.items; x < a->joints.items + a->joints.count; x++) {
        int found = skeleton_find(b, x->name);
        if (found == NO_JOINT) return false;
        const Joint *y = &b->joints.items[found];
        if (y->parent != (x->parent == NO_JOINT ? NO_JOINT : skeleton_find(b, a->joints.items[x->parent].name)) ||
            vec3_length(vec3_sub(x->rest.translate, y->rest.translate)) > 1e-5 * vec3_length(x->rest.translate) ||
            vec3_length(vec3_sub(x->rest.scale, y->rest.scale)) > 1e-5 * vec3_length(x->rest.scale) ||
            quat_angle_between(x->rest.rotate, y->rest.rotate) > 1e-5)
            return false;
    }
    return true;
}

Movement *retarget(const Movement *movement, const Skeleton *source, const Skeleton *target, const int *map) {
    if (!map && source == movement->skeleton &&
        (skeleton_digest(source) == skeleton_digest(target) || is_same_skeleton(source, target)))
        return movement_retain(movement);
    Retargeted *r = movement_create(&RETARGETED, sizeof *r, target);
    r->source = movement_retain(movement);
    r->source_skeleton = skeleton_retain(source);
    r->base.duration = movement->duration;
    r->base.rate = movement->rate;
    r->base.digest = hash_mix(hash_mix(movement->digest, skeleton_digest(source)), skeleton_digest(target));
    r->world = QUAT_IDENTITY;
    bool has_actor = body_measure(&r->actor, source, movement);
    r->is_human =
        body_measure(&r->figure, target, NULL) && has_actor && !r->actor.is_quadruped && !r->figure.is_quadruped;
    r->links = mem_alloc(target->joints.count, sizeof *r->links);
    for (size_t i = 0; i < target->joints.count; i++) r->links[i] = (Link){NO_JOINT, NO_JOINT, 0};
    link_namesakes(r);
    if (r->is_human) link_human(r);
    for (int i = 0; i < (int)target->joints.count; i++) {
        if (map) link_joint(r, i, map[i]);
        r->base.digest = hash_mix(r->base.digest, (uint64_t)r->links[i].from);
        if (r->links[i].from != NO_JOINT) movement_add_name(&r->base, target->joints.items[i].name);
    }
    if (!r->base.names.count) {
        movement_release(&r->base);
        return NULL;
    }
    if (!r->is_human) {
        body_free(&r->actor);
        body_free(&r->figure);
        align_bones(r);
    }
    return &r->base;
}
