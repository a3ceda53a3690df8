// Fewer keys for a movement: each track is split at its worst sample until lines between the keys are near enough.
#include "lang/base/hash.h"
#include "runtime/rig/clip.h"
#include "runtime/rig/edits.h"

// Bounds the work of splitting, which is quadratic at worst.
enum { LONGEST_SPAN = 1024 };

// One part of one joint through all the samples.
typedef struct {
    const Trs *samples;
    size_t stride, count;
    TrackPart part;
    double tolerance;
    bool *is_kept;
} Series;

static size_t joint_count(const Movement *source) {
    return source->skeleton ? source->skeleton->joints.count : source->names.count;
}

static double sample_count(const Movement *source) {
    return ceil(source->duration * (source->rate > 0 ? source->rate : 120) - 1e-6) + 1;
}

double movement_reduce_size(const Movement *source) {
    return sample_count(source) * fmax((double)joint_count(source), 1);
}

static Vec3 vector_of(const Trs *trs, TrackPart part) {
    return part == TRACK_ROTATE ? quat_vector(trs->rotate) : part == TRACK_SCALE ? trs->scale : trs->translate;
}

static double error_at(const Series *series, size_t from, size_t to, size_t at) {
    const Trs *a = &series->samples[from * series->stride], *b = &series->samples[to * series->stride];
    const Trs *truth = &series->samples[at * series->stride];
    double share = (double)(at - from) / (double)(to - from);
    TrackPart part = series->part;
    if (part == TRACK_ROTATE) return quat_angle_between(quat_slerp(a->rotate, b->rotate, share), truth->rotate);
    return vec3_length(vec3_sub(vec3_lerp(vector_of(a, part), vector_of(b, part), share), vector_of(truth, part)));
}

static void split(const Series *series, size_t from, size_t to) {
    size_t worst = from;
    double most = series->tolerance;
    for (size_t i = from + 1; i < to; i++) {
        double error = error_at(series, from, to, i);
        if (error <= most) continue;
        most = error;
        worst = i;
    }
    if (worst == from) return;
    series->is_kept[worst] = true;
    split(series, from, worst);
    split(series, worst, to);
}

static Track reduce_series(Series series, double step) {
    size_t last = series.count - 1, count = 0;
    series.is_kept = mem_zeroed(series.count, sizeof(bool));
    series.is_kept[last] = true;
    for (size_t from = 0; from < last; from += LONGEST_SPAN) {
        series.is_kept[from] = true;
        split(&series, from, from + LONGEST_SPAN < last ? from + LONGEST_SPAN : last);
    }
    for (size_t i = 0; i <= last; i++) count += series.is_kept[i];
    Track track = {.width = series.part == TRACK_ROTATE ? 4 : 3, .times = mem_alloc(count, sizeof(double))};
    float *next = track.values = mem_alloc(count, (size_t)track.width * sizeof(float));
    for (size_t i = 0; i <= last; i++) {
        if (!series.is_kept[i]) continue;
        const Trs *sample = &series.samples[i * series.stride];
        Vec3 v = vector_of(sample, series.part);
        track.times[track.count++] = (double)i * step;
        if (series.part == TRACK_ROTATE) *next++ = (float)sample->rotate.w;
        *next++ = (float)v.x;
        *next++ = (float)v.y;
        *next++ = (float)v.z;
    }
    free(series.is_kept);
    return track;
}

static bool stays_at(const Series *series, const Trs *rest) {
    for (size_t i = 0; i < series->count; i++) {
        Vec3 v = vector_of(&series->samples[i * series->stride], series->part), at = vector_of(rest, series->part);
        if (vec3_length(vec3_sub(v, at)) > 1e-12 * vec3_length(at)) return false;
    }
    return true;
}

// Without bones, a tenth of a metre.
static double average_bone(const Skeleton *skeleton) {
    double sum = 0, count = 0;
    for (size_t j = 0; j < skeleton->joints.count; j++) {
        if (skeleton->joints.items[j].parent == NO_JOINT) continue;
        sum += vec3_length(skeleton->joints.items[j].rest.translate);
        count++;
    }
    return sum > 0 ? sum / count : 0.1;
}

Movement *movement_reduce(const Movement *source, double angle, size_t *key_count) {
    // A movement with no skeleton is made of offsets from any rest pose, which joints at the identity bring out.
    Skeleton *skeleton = source->skeleton ? skeleton_retain(source->skeleton) : skeleton_create();
    for (size_t i = 0; !source->skeleton && i < source->names.count; i++)
        skeleton_add(skeleton, source->names.items[i], NO_JOINT, TRS_IDENTITY);
    size_t joints = skeleton->joints.count, count = (size_t)sample_count(source), keys = 0;
    double step = count > 1 ? source->duration / (double)(count - 1) : 0, bone = average_bone(skeleton);
    Trs *poses = mem_alloc(count, joints * sizeof *poses);
    for (size_t i = 0; i < count; i++) movement_pose(source, skeleton, (double)i * step, poses + i * joints);

    Movement *clip = clip_create(source->skeleton);
    for (size_t i = 0; i < source->names.count; i++) {
        int joint = skeleton_find(skeleton, source->names.items[i]);
        for (TrackPart part = TRACK_TRANSLATE; joint != NO_JOINT && part <= TRACK_SCALE; part++) {
            Series series = {poses + joint, joints, count, part, part == TRACK_TRANSLATE ? angle * bone : angle, NULL};
            if (part != TRACK_ROTATE && stays_at(&series, &skeleton->joints.items[joint].rest)) continue;
            Track track = reduce_series(series, step);
            keys += track.count;
            clip_add(clip, source->names.items[i], part, track);
        }
    }
    clip->duration = source->duration;
    clip->rate = source->rate;
    clip->digest = hash_bytes(clip->digest, &clip->duration, sizeof clip->duration);
    if (key_count) *key_count = keys;
    free(poses);
    skeleton_release(skeleton);
    if (source->skeleton) return clip;
    Movement *relative = movement_from_rest(clip);
    movement_release(clip);
    return relative;
}
