#include "runtime/rig/edits.h"

#include "lang/base/hash.h"

typedef enum {
    EDIT_FORMULAS,
    EDIT_FROM_REST,
    EDIT_BLEND,
    EDIT_LAYER,
    EDIT_RETIME,
    EDIT_TRIM,
    EDIT_LOOP,
    EDIT_SMOOTH
} EditKind;

typedef struct {
    Movement movement;
    Movement *source, *other; // either may be NULL
    Dial *dial;               // or NULL
    double seconds;           // where a trim starts, a loop's blend, or the width of smoothing
    bool travels, has_shares;
    int taps;            // on each side, for smoothing
    ARRAY(Share) shares; // owns the names
} Edit;

static void destroy_edit(Movement *self) {
    Edit *edit = (Edit *)self;
    movement_release(edit->source);
    movement_release(edit->other);
    dial_destroy(edit->dial);
    for (size_t i = 0; i < edit->shares.count; i++) free((char *)edit->shares.items[i].joint);
    array_free(&edit->shares);
}

static Trs *pose_of(const Movement *movement, const Skeleton *skeleton, double time) {
    Trs *pose = mem_alloc(skeleton->joints.count, sizeof *pose);
    movement_pose(movement, skeleton, time, pose);
    return pose;
}

static double read_number(Dial *dial, double time) {
    double number;
    dial_read(dial, time, &number);
    return number;
}

static Vec3 times(Vec3 a, Vec3 b) { return (Vec3){a.x * b.x, a.y * b.y, a.z * b.z}; }

// b, then a, without shear.
static Trs compose(const Trs *a, const Trs *b) {
    return (Trs){vec3_add(a->translate, quat_rotate(a->rotate, times(a->scale, b->translate))),
                 quat_mul(a->rotate, b->rotate), times(a->scale, b->scale)};
}

// What composes with `from` to give `to`.
static Trs difference(const Trs *from, const Trs *to) {
    Vec3 s = from->scale, undo = {s.x != 0 ? 1 / s.x : 1, s.y != 0 ? 1 / s.y : 1, s.z != 0 ? 1 / s.z : 1};
    Quat back = quat_conjugate(from->rotate);
    return (Trs){times(undo, quat_rotate(back, vec3_sub(to->translate, from->translate))), quat_mul(back, to->rotate),
                 times(undo, to->scale)};
}

static void pose_formulas(const Movement *self, const Skeleton *skeleton, double time, Trs *pose) {
    double *values = mem_alloc(self->names.count, FORMULAS_PER_JOINT * sizeof *values);
    dial_read(((const Edit *)self)->dial, time, values);
    for (size_t i = 0; i < self->names.count; i++) {
        int joint = skeleton_find(skeleton, self->names.items[i]);
        if (joint == NO_JOINT) continue;
        const double *v = values + i * FORMULAS_PER_JOINT;
        Trs offset = {{v[0], v[1], v[2]}, quat_normalize((Quat){v[3], v[4], v[5], v[6]}), {v[7], v[8], v[9]}};
        pose[joint] = compose(&pose[joint], &offset);
    }
    free(values);
}

static void pose_from_rest(const Movement *self, const Skeleton *skeleton, double time, Trs *pose) {
    const Movement *source = ((const Edit *)self)->source;
    for (size_t j = 0; j < skeleton->joints.count; j++) pose[j] = TRS_IDENTITY;
    source->class->pose(source, skeleton, time, pose);
    for (size_t j = 0; j < skeleton->joints.count; j++) pose[j] = compose(&skeleton->joints.items[j].rest, &pose[j]);
}

// By joint, for free().
static double *shares_of(const Edit *edit, const Skeleton *skeleton) {
    double *shares = mem_alloc(skeleton->joints.count, sizeof *shares);
    for (size_t j = 0; j < skeleton->joints.count; j++) shares[j] = edit->has_shares ? -1 : 1;
    for (size_t i = 0; i < edit->shares.count; i++) {
        int joint = skeleton_find(skeleton, edit->shares.items[i].joint);
        if (joint != NO_JOINT) shares[joint] = edit->shares.items[i].share;
    }
    for (size_t j = 0; j < skeleton->joints.count; j++) {
        int parent = skeleton->joints.items[j].parent;
        if (shares[j] < 0) shares[j] = parent == NO_JOINT ? 0 : shares[parent];
    }
    return shares;
}

static void pose_blend(const Movement *self, const Skeleton *skeleton, double time, Trs *pose) {
    const Edit *edit = (const Edit *)self;
    double weight = fmin(fmax(read_number(edit->dial, time), 0), 1);
    movement_pose(weight == 1 && !edit->has_shares ? edit->other : edit->source, skeleton, time, pose);
    if (weight == 0 || (weight == 1 && !edit->has_shares)) return;
    Trs *other = pose_of(edit->other, skeleton, time);
    double *shares = shares_of(edit, skeleton);
    for (size_t j = 0; j < skeleton->joints.count; j++) pose[j] = trs_blend(&pose[j], &other[j], weight * shares[j]);
    free(shares);
    free(other);
}

static void pose_layer(const Movement *self, const Skeleton *skeleton, double time, Trs *pose) {
    const Edit *edit = (const Edit *)self;
    movement_pose(edit->source, skeleton, time, pose);
    Trs *other = pose_of(edit->other, skeleton, time);
    for (size_t j = 0; j < skeleton->joints.count; j++) {
        Trs offset = difference(&skeleton->joints.items[j].rest, &other[j]);
        pose[j] = compose(&pose[j], &offset);
    }
    free(other);
}

static void pose_retime(const Movement *self, const Skeleton *skeleton, double time, Trs *pose) {
    const Edit *edit = (const Edit *)self;
    movement_pose(edit->source, skeleton, read_number(edit->dial, time), pose);
}

static void pose_trim(const Movement *self, const Skeleton *skeleton, double time, Trs *pose) {
    const Edit *edit = (const Edit *)self;
    movement_pose(edit->source, skeleton, edit->seconds + fmin(fmax(time, 0), self->duration), pose);
}

// The part of a joint's stride that is a slight rise or fall, which would add up to flying or sinking. Up is Y or Z,
// whichever the posed figure is longer in.
static Vec3 vertical_drift(const Skeleton *skeleton, const Trs *pose, size_t joint, Vec3 stride) {
    Affine *places = mem_alloc(skeleton->joints.count, sizeof *places);
    skeleton_place(skeleton, pose, places);
    double along_y = 0, along_z = 0;
    for (size_t j = joint; j < skeleton->joints.count; j++) {
        along_y += fabs(places[j].origin.y - places[joint].origin.y);
        along_z += fabs(places[j].origin.z - places[joint].origin.z);
    }
    Vec3 up = along_z > along_y ? (Vec3){0, 0, 1} : (Vec3){0, 1, 0};
    int parent = skeleton->joints.items[joint].parent;
    if (parent != NO_JOINT) up = quat_rotate(quat_conjugate(trs_from_affine(&places[parent]).rotate), up);
    free(places);
    double rise = vec3_dot(stride, up);
    return vec3_scale(up, fabs(rise) < 0.1 * vec3_length(stride) ? rise : 0);
}

static void pose_loop(const Movement *self, const Skeleton *skeleton, double time, Trs *pose) {
    const Edit *edit = (const Edit *)self;
    double period = edit->source->duration, turns = period > 0 ? floor(time / period + 1e-11) : 0; // past rounding
    double within = fmin(fmax(time - turns * period, 0), period);
    double fade = edit->seconds > 0 ? fmax(1 - (period - within) / edit->seconds, 0) : 0;
    fade *= fade * (3 - 2 * fade);
    movement_pose(edit->source, skeleton, within, pose);
    if (period == 0 || (fade == 0 && !edit->travels)) return;

    Trs *first = pose_of(edit->source, skeleton, 0), *last = pose_of(edit->source, skeleton, period);
    // Only the topmost joint that gets anywhere travels: those below it are carried.
    bool *is_carried = mem_zeroed(skeleton->joints.count, sizeof *is_carried);
    for (size_t j = 0; j < skeleton->joints.count; j++) {
        const Joint *joint = &skeleton->joints.items[j];
        Vec3 stride = vec3_sub(last[j].translate, first[j].translate), shift = vec3_scale(stride, -fade);
        is_carried[j] = joint->parent != NO_JOINT && is_carried[joint->parent];
        if (edit->travels && !is_carried[j] && vec3_length(stride) > 1e-3 * vec3_length(first[j].translate)) {
            Vec3 drift = vertical_drift(skeleton, first, j, stride);
            shift = vec3_step(vec3_scale(stride, turns), drift, -time / period);
            is_carried[j] = true;
        }
        pose[j].translate = vec3_add(pose[j].translate, shift);
        if (fade == 0) continue;
        Quat gap = quat_mul(quat_conjugate(last[j].rotate), first[j].rotate);
        pose[j].rotate = quat_mul(pose[j].rotate, quat_slerp(QUAT_IDENTITY, gap, fade));
        pose[j].scale = vec3_step(pose[j].scale, vec3_sub(first[j].scale, last[j].scale), fade);
    }
    free(is_carried);
    free(first);
    free(last);
}

static void pose_smooth(const Movement *self, const Skeleton *skeleton, double time, Trs *pose) {
    const Edit *edit = (const Edit *)self;
    size_t count = skeleton->joints.count;
    if (isfinite(self->duration)) time = fmin(fmax(time, 0), self->duration);
    Trs *tap = mem_alloc(count, sizeof *tap);
    Quat *previous = mem_zeroed(count, sizeof *previous);
    for (size_t j = 0; j < count; j++) pose[j] = (Trs){0};
    for (int i = 1 - edit->taps; i < edit->taps; i++) {
        double share = (double)i / edit->taps, weight = (1 + cos(PI * share)) / (2 * edit->taps);
        movement_pose(edit->source, skeleton, time + share * edit->seconds, tap);
        for (size_t j = 0; j < count; j++) {
            previous[j] = quat_align(tap[j].rotate, previous[j]);
            pose[j].rotate = quat_add(pose[j].rotate, quat_scale(previous[j], weight));
            pose[j].translate = vec3_step(pose[j].translate, tap[j].translate, weight);
            pose[j].scale = vec3_step(pose[j].scale, tap[j].scale, weight);
        }
    }
    for (size_t j = 0; j < count; j++) pose[j].rotate = quat_normalize(pose[j].rotate);
    free(previous);
    free(tap);
}

static const MovementClass classes[] = {
    [EDIT_FORMULAS] = {.pose = pose_formulas, .destroy = destroy_edit},
    [EDIT_FROM_REST] = {.pose = pose_from_rest, .destroy = destroy_edit},
    [EDIT_BLEND] = {.pose = pose_blend, .destroy = destroy_edit},
    [EDIT_LAYER] = {.pose = pose_layer, .destroy = destroy_edit},
    [EDIT_RETIME] = {.pose = pose_retime, .destroy = destroy_edit},
    [EDIT_TRIM] = {.pose = pose_trim, .destroy = destroy_edit},
    [EDIT_LOOP] = {.pose = pose_loop, .destroy = destroy_edit},
    [EDIT_SMOOTH] = {.pose = pose_smooth, .destroy = destroy_edit},
};

static void digest_number(Edit *edit, double number) {
    edit->movement.digest = hash_bytes(edit->movement.digest, &number, sizeof number);
}

static void digest_name(Edit *edit, const char *name) {
    edit->movement.digest = hash_bytes(edit->movement.digest, name, strlen(name));
}

static void inherit(Movement *movement, const Movement *part) {
    if (!movement->skeleton) movement->skeleton = skeleton_retain(part->skeleton);
    movement->digest = hash_mix(movement->digest, part->digest);
    movement->rate = fmax(movement->rate, part->rate);
    movement->cost += part->cost + 1;
    if (part->depth >= movement->depth) movement->depth = part->depth + 1;
    bool is_first = !movement->names.count;
    for (size_t i = 0; i < part->names.count; i++) {
        if (is_first)
            array_push(&movement->names, mem_string(part->names.items[i]));
        else
            movement_add_name(movement, part->names.items[i]);
    }
}

static Edit *edit_create(EditKind kind, const Movement *source, Dial *dial, double seconds) {
    Edit *edit = movement_create(&classes[kind], sizeof *edit, NULL);
    edit->source = movement_retain(source);
    edit->dial = dial;
    edit->seconds = seconds;
    edit->movement.digest = hash_mix(kind, dial ? dial_digest(dial) : 0);
    digest_number(edit, seconds);
    edit->movement.duration = source ? source->duration : INFINITY;
    if (source) inherit(&edit->movement, source);
    return edit;
}

static bool is_formulas(const Movement *movement) { return movement->class == &classes[EDIT_FORMULAS]; }

static Edit *edit_of_two(EditKind kind, const Movement *a, const Movement *b, Dial *dial) {
    Edit *edit = edit_create(kind, a, dial, 0);
    edit->other = movement_retain(b);
    inherit(&edit->movement, b);
    if (!is_formulas(b)) edit->movement.duration = is_formulas(a) ? b->duration : fmax(a->duration, b->duration);
    return edit;
}

Movement *movement_of_formulas(const char *const *names, size_t count, Dial *dial) {
    Edit *edit = edit_create(EDIT_FORMULAS, NULL, dial, 0);
    for (size_t i = 0; i < count; i++) {
        array_push(&edit->movement.names, mem_string(names[i]));
        digest_name(edit, names[i]);
    }
    return &edit->movement;
}

Movement *movement_from_rest(const Movement *offsets) {
    return &edit_create(EDIT_FROM_REST, offsets, NULL, 0)->movement;
}

Movement *movement_blend(const Movement *a, const Movement *b, Dial *weight, const Share *shares, size_t count) {
    Edit *edit = edit_of_two(EDIT_BLEND, a, b, weight);
    edit->has_shares = shares != NULL;
    digest_number(edit, edit->has_shares);
    for (size_t i = 0; shares && i < count; i++) {
        array_push(&edit->shares, (Share){mem_string(shares[i].joint), shares[i].share});
        digest_name(edit, shares[i].joint);
        digest_number(edit, shares[i].share);
    }
    return &edit->movement;
}

Movement *movement_layer(const Movement *base, const Movement *offsets) {
    return &edit_of_two(EDIT_LAYER, base, offsets, NULL)->movement;
}

// Whether a clock is `start + speed * time`, as far as times from a millisecond to a day show.
static bool is_steady(Dial *clock, double start, double speed) {
    for (int i = 0; i < 60; i++) {
        double time = 1e-3 * pow(1.37, i), expected = start + speed * time;
        if (!(fabs(read_number(clock, time) - expected) <= 1e-9 * (1 + fabs(expected)))) return false;
    }
    return true;
}

Movement *movement_retime(const Movement *source, Dial *clock) {
    Movement *movement = &edit_create(EDIT_RETIME, source, clock, 0)->movement;
    double start = read_number(clock, 0), speed = read_number(clock, 1) - start;
    if (!is_steady(clock, start, speed)) {
        movement->duration = INFINITY;
    } else if (speed == 0) {
        movement->duration = 0;
    } else {
        if (isfinite(source->duration))
            movement->duration = fmax(((speed > 0 ? source->duration : 0) - start) / speed, 0);
        movement->rate *= fabs(speed);
    }
    return movement;
}

Movement *movement_trim(const Movement *source, double from, double to) {
    Edit *edit = edit_create(EDIT_TRIM, source, NULL, from);
    edit->movement.duration = to - from;
    digest_number(edit, to);
    return &edit->movement;
}

Movement *movement_loop(const Movement *source, double blend, bool travels) {
    Edit *edit = edit_create(EDIT_LOOP, source, NULL, blend);
    edit->travels = travels;
    digest_number(edit, travels);
    edit->movement.duration = INFINITY;
    edit->movement.cost *= 3;
    return &edit->movement;
}

Movement *movement_smooth(const Movement *source, double seconds) {
    if (seconds == 0) return movement_retain(source);
    Edit *edit = edit_create(EDIT_SMOOTH, source, NULL, seconds);
    edit->taps = (int)fmin(fmax(ceil(seconds * (source->rate > 0 ? source->rate : 240)), 8), 256);
    edit->movement.cost *= 2 * edit->taps - 1;
    return &edit->movement;
}
