#include "runtime/rig/markers.h"

#include "lang/base/hash.h"
#include "lang/base/memory.h"
#include "lang/base/text.h"

#include <string.h>

// How long a marker's speed says something about where it goes.
#define MOMENTUM_SECONDS 0.4
enum { MOST_TRIAL_FRAMES = 200 };

void markers_free(Markers *markers) {
    for (size_t i = 0; i < markers->count; i++) free(markers->names[i]);
    free(markers->names);
    free(markers->points);
    map_free(&markers->taken);
    *markers = (Markers){0};
}

// False if the name is taken.
static bool claim_name(Markers *markers, const char *name) {
    return map_insert(&markers->taken, hash_bytes(0, name, strlen(name)))->number++ == 0;
}

void markers_add(Markers *markers, char *name) {
    while (!*name || !claim_name(markers, name)) {
        Text numbered = {0};
        text_format(&numbered, "%s_%zu", *name ? name : "marker", markers->count + 1);
        free(name);
        name = text_take(&numbered);
    }
    markers->names = mem_resize(markers->names, markers->count + 1, sizeof *markers->names);
    markers->names[markers->count++] = name;
}

// The travel in a frame at the edge of a gap, measured away from it over up to `reach` frames; or `otherwise`.
static Float3 edge_speed(const Markers *markers, size_t marker, size_t edge, int away, size_t reach, Float3 otherwise) {
    size_t far = edge, steps = 0;
    for (; steps < reach; steps++) {
        size_t next = away < 0 ? far - 1 : far + 1;
        if (next >= markers->frame_count || !marker_is_seen(markers, next, marker)) break;
        far = next;
    }
    if (!steps) return otherwise;
    Float3 travel = float3_sub(*marker_at(markers, far, marker), *marker_at(markers, edge, marker));
    return float3_scale(travel, (float)away / (float)steps);
}

// A Hermite curve, as the chord plus what the speeds at its ends add to it. Long gaps tend to the chord.
static void bridge_gap(const Markers *markers, size_t marker, size_t from, size_t to, Float3 *path) {
    float frames = (float)(to - from), trust = fminf(1, (float)(MOMENTUM_SECONDS * markers->rate) / frames);
    size_t reach = 1 + (to - from) / 10;
    Float3 chord = float3_scale(float3_sub(path[to], path[from]), 1 / frames);
    Float3 leave = float3_sub(edge_speed(markers, marker, from, -1, reach, chord), chord);
    Float3 arrive = float3_sub(edge_speed(markers, marker, to, 1, reach, chord), chord);
    for (size_t frame = from + 1; frame < to; frame++) {
        float u = (float)(frame - from) / frames, bulge = trust * frames * u * (1 - u);
        Float3 straight = float3_lerp(path[from], path[to], u);
        path[frame] = float3_step(float3_step(straight, leave, bulge * (1 - u)), arrive, -bulge * u);
    }
}

bool marker_bridge(const Markers *markers, size_t marker, Float3 *path) {
    size_t unwritten = 0;
    for (size_t frame = 0; frame < markers->frame_count; frame++) {
        if (!marker_is_seen(markers, frame, marker)) continue;
        path[frame] = *marker_at(markers, frame, marker);
        if (!unwritten)
            for (size_t early = 0; early < frame; early++) path[early] = path[frame];
        else if (unwritten < frame)
            bridge_gap(markers, marker, unwritten - 1, frame, path);
        unwritten = frame + 1;
    }
    if (!unwritten) return false;
    for (size_t late = unwritten; late < markers->frame_count; late++) path[late] = path[unwritten - 1];
    return true;
}

size_t markers_fullest_frame(const Markers *markers) {
    size_t fullest = 0, most = 0;
    for (size_t frame = 0; frame < markers->frame_count && most < markers->count; frame++) {
        size_t seen = 0;
        for (size_t marker = 0; marker < markers->count; marker++) seen += marker_is_seen(markers, frame, marker);
        if (seen <= most) continue;
        most = seen;
        fullest = frame;
    }
    return fullest;
}

// The value at `frame` of a parabola fitted to the sightings less than `radius` frames away, the nearer counting more.
// False if there are too few.
static bool local_fit(const Markers *markers, size_t marker, size_t frame, size_t radius, bool skips_own, Vec3 *place) {
    double s[5] = {0};
    Vec3 sums[3] = {{0}};
    int count = 0;
    for (size_t near = frame >= radius ? frame - radius + 1 : 0; near < frame + radius; near++) {
        if (near >= markers->frame_count || !marker_is_seen(markers, near, marker)) continue;
        if (skips_own && near == frame) continue;
        double x = ((double)near - (double)frame) / (double)radius, term = (1 - x * x) * (1 - x * x);
        for (int power = 0; power < 5; power++) {
            s[power] += term;
            if (power < 3) sums[power] = vec3_step(sums[power], to_vec3(*marker_at(markers, near, marker)), term);
            term *= x;
        }
        count++;
    }
    if (count < 4) return false;
    double a = s[2] * s[4] - s[3] * s[3], b = s[2] * s[3] - s[1] * s[4], c = s[1] * s[3] - s[2] * s[2];
    Vec3 sum = vec3_step(vec3_step(vec3_scale(sums[0], a), sums[1], b), sums[2], c);
    *place = vec3_scale(sum, 1 / (a * s[0] + b * s[1] + c * s[2]));
    return true;
}

// How far sightings lie from where their neighbours say, as a root mean square along one axis.
static double prediction_error(const Markers *markers, size_t radius) {
    double sum = 0, count = 0;
    for (size_t frame = 2; frame + 2 < markers->frame_count; frame += 1 + markers->frame_count / MOST_TRIAL_FRAMES)
        for (size_t marker = 0; marker < markers->count; marker++) {
            Vec3 place;
            if (!marker_is_seen(markers, frame, marker) || !local_fit(markers, marker, frame, radius, true, &place))
                continue;
            Vec3 miss = vec3_sub(place, to_vec3(*marker_at(markers, frame, marker)));
            sum += vec3_dot(miss, miss);
            count += 3;
        }
    return count > 0 ? sqrt(sum / count) : 0;
}

// The window is chosen by cross-validation. A clean take is predicted best by the narrowest, and is left alone.
double markers_denoise(Markers *markers) {
    static const size_t radii[] = {3, 4, 6, 9, 13, 20};
    double least = prediction_error(markers, radii[0]);
    size_t best = 0;
    for (; best + 1 < COUNT_OF(radii); best++) {
        double error = prediction_error(markers, radii[best + 1]);
        if (!(error < least)) break;
        least = error;
    }
    if (!best) return 0;
    Float3 *smooth = mem_copy(markers->points, markers->frame_count * markers->count, sizeof *smooth);
    for (size_t frame = 0; frame < markers->frame_count; frame++)
        for (size_t marker = 0; marker < markers->count; marker++) {
            Vec3 place;
            if (marker_is_seen(markers, frame, marker) && local_fit(markers, marker, frame, radii[best], false, &place))
                smooth[frame * markers->count + marker] = to_float3(place);
        }
    free(markers->points);
    markers->points = smooth;
    return least;
}
