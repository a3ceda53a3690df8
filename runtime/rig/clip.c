#include "runtime/rig/clip.h"

#include "lang/base/hash.h"

typedef struct {
    const char *joint; // one of the clip's names
    TrackPart part;
    Track track;
} Channel;

typedef struct {
    Movement movement;
    ARRAY(Channel) channels;
    Map names; // the movement's, by their hashes
} Clip;

static double key_time(const Track *track, size_t key) {
    if (track->times) return track->times[key];
    return key ? (double)key / track->rate : 0;
}

// The last key that is not after `time`, or the first.
static size_t key_before(const Track *track, double time) {
    if (!track->times) return (size_t)fmin(fmax(time * track->rate, 0), (double)(track->count - 1));
    size_t low = 0, high = track->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(track->times[middle] <= time ? &low : &high) = middle;
    }
    return low;
}

static Quat quat_of_floats(const float *q) { return quat_normalize((Quat){q[0], q[1], q[2], q[3]}); }

static void store_quat(Quat q, double *value) { memcpy(value, (double[]){q.w, q.x, q.y, q.z}, 4 * sizeof *value); }

void track_sample(const Track *track, double time, bool is_rotation, double *value) {
    bool is_cubic = track->curve == TRACK_CUBIC;
    size_t width = (size_t)track->width, stride = is_cubic ? 3 * width : width, key = key_before(track, time);
    const float *a = track->values + key * stride + (is_cubic ? width : 0);
    double start = key_time(track, key);
    if (key + 1 == track->count || !(time > start) || track->curve == TRACK_STEP) {
        for (size_t i = 0; i < width; i++) value[i] = a[i];
    } else {
        const float *b = a + stride;
        double span = key_time(track, key + 1) - start, s = (time - start) / span, r = 1 - s;
        if (is_cubic) {
            const float *out = a + width, *in = b - width;
            for (size_t i = 0; i < width; i++)
                value[i] =
                    r * r * ((1 + 2 * s) * a[i] + s * span * out[i]) + s * s * ((1 + 2 * r) * b[i] - r * span * in[i]);
        } else if (is_rotation) {
            store_quat(quat_slerp(quat_of_floats(a), quat_of_floats(b), s), value);
            return;
        } else {
            for (size_t i = 0; i < width; i++) value[i] = a[i] + s * ((double)b[i] - a[i]);
        }
    }
    if (is_rotation) store_quat(quat_normalize((Quat){value[0], value[1], value[2], value[3]}), value);
}

void track_free(Track *track) {
    free(track->times);
    free(track->values);
    *track = (Track){0};
}

static void pose_clip(const Movement *self, const Skeleton *skeleton, double time, Trs *pose) {
    const Clip *clip = (const Clip *)self;
    for (size_t i = 0; i < clip->channels.count; i++) {
        const Channel *channel = &clip->channels.items[i];
        int joint = skeleton_find(skeleton, channel->joint);
        if (joint == NO_JOINT) continue;
        double v[4] = {0};
        track_sample(&channel->track, time, channel->part == TRACK_ROTATE, v);
        switch (channel->part) {
        case TRACK_TRANSLATE: pose[joint].translate = (Vec3){v[0], v[1], v[2]}; break;
        case TRACK_ROTATE: pose[joint].rotate = (Quat){v[0], v[1], v[2], v[3]}; break;
        case TRACK_SCALE: pose[joint].scale = (Vec3){v[0], v[1], v[2]}; break;
        }
    }
}

static void destroy_clip(Movement *self) {
    Clip *clip = (Clip *)self;
    for (size_t i = 0; i < clip->channels.count; i++) track_free(&clip->channels.items[i].track);
    array_free(&clip->channels);
    map_free(&clip->names);
}

static const MovementClass clip_class = {.pose = pose_clip, .destroy = destroy_clip};

Movement *clip_create(const Skeleton *skeleton) {
    Movement *clip = movement_create(&clip_class, sizeof(Clip), skeleton);
    clip->digest = skeleton ? skeleton_digest(skeleton) : 0;
    return clip;
}

// Keys at times of their own have curves between them that a few samples would miss.
static double track_rate(const Track *track) {
    if (track->count == 1) return 0;
    if (!track->times) return track->rate;
    double span = track->times[track->count - 1] - track->times[0];
    return span > 0 ? fmin(fmax((double)(track->count - 1) / span, 60), 1000) : 0;
}

void clip_add(Movement *clip, const char *joint, TrackPart part, Track track) {
    Clip *self = (Clip *)clip;
    uint64_t key = hash_bytes(0, joint, strlen(joint));
    MapEntry *name = map_insert(&self->names, key);
    if (!name->pointer) {
        name->pointer = mem_string(joint);
        array_push(&clip->names, name->pointer);
    }
    array_push(&self->channels, (Channel){name->pointer, part, track});
    clip->duration = fmax(clip->duration, key_time(&track, track.count - 1));
    clip->rate = fmax(clip->rate, track_rate(&track));

    size_t floats = track.count * (size_t)track.width * (track.curve == TRACK_CUBIC ? 3 : 1);
    uint64_t digest = hash_mix(hash_mix(hash_mix(clip->digest, key), part), track.curve);
    digest = hash_bytes(digest, track.values, floats * sizeof *track.values);
    clip->digest =
        hash_bytes(digest, track.times ? track.times : &track.rate, (track.times ? track.count : 1) * sizeof(double));
}

static void store_part(const Trs *trs, TrackPart part, float *to) {
    Vec3 v = part == TRACK_ROTATE ? quat_vector(trs->rotate) : part == TRACK_SCALE ? trs->scale : trs->translate;
    if (part == TRACK_ROTATE) *to++ = (float)trs->rotate.w;
    memcpy(to, (float[]){(float)v.x, (float)v.y, (float)v.z}, 3 * sizeof *to);
}

static bool same_floats(const float *a, const float *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i]) return false;
    return true;
}

Movement *clip_from_poses(const Skeleton *skeleton, const Trs *poses, size_t count, double rate) {
    Movement *clip = clip_create(skeleton);
    size_t joint_count = skeleton->joints.count;
    for (size_t j = 0; count && j < joint_count; j++) {
        for (TrackPart part = TRACK_TRANSLATE; part <= TRACK_SCALE; part++) {
            size_t width = part == TRACK_ROTATE ? 4 : 3;
            float *values = mem_alloc(count, width * sizeof *values), rest[4];
            for (size_t i = 0; i < count; i++) store_part(&poses[i * joint_count + j], part, values + i * width);
            store_part(&skeleton->joints.items[j].rest, part, rest);
            size_t kept = same_floats(values, values + width, (count - 1) * width) ? 1 : count;
            if (kept == 1 && part != TRACK_ROTATE && same_floats(values, rest, width)) {
                free(values);
                continue;
            }
            values = mem_resize(values, kept, width * sizeof *values);
            clip_add(clip, skeleton->joints.items[j].name, part,
                     (Track){.width = (int)width, .count = kept, .rate = rate, .values = values});
        }
    }
    clip->duration = count > 1 ? (double)(count - 1) / rate : 0;
    clip->rate = rate;
    clip->digest = hash_bytes(clip->digest, &clip->duration, sizeof clip->duration);
    return clip;
}
