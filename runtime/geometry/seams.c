// A joint is a position that several points share. Those of them that also share a normal are shaded as one, by the
// first of them, their leader; in a mesh of flat facets, a whole joint has one leader.
#include "runtime/geometry/seams.h"

#include "lang/base/memory.h"
#include "runtime/geometry/weld.h"

#include <string.h>

#define SAME_NORMAL 0.9999f // a cosine
#define LONGEST_STEP 1.75   // enough for the corner of a box; a sharper crease would grow a spike

enum { MOST_NORMALS_COMPARED = 32 }; // in one joint, so that the tip of a cone takes linear time

struct Seams {
    const Mesh *mesh;
    uint32_t *leaders; // by point
    // The triangles at leader i are fans[fan_starts[i]] up to fans[fan_starts[i + 1]].
    uint32_t *fan_starts, *fans;
    // The points of each joint, in the same way.
    uint32_t *joint_starts, *joints;
    size_t joint_count;
    Float3 *tilts; // by leader: its normal in the Frame of its triangles; NULL for flat facets
};

// Axes that go with the surface at a point. `z` follows the right-hand rule.
typedef struct {
    Vec3 x, y, z;
} Frame;

// A task for every point.
typedef struct {
    const Seams *seams;
    const Float3 *points;
    double side; // -1 if mirrored, or else 1
    Float3 *results;
} Sweep;

// Turns counts into the ends of their runs. Filling each run backwards then leaves its start.
static void accumulate(uint32_t *counts, size_t length) {
    for (size_t i = 1; i <= length; i++) counts[i] += counts[i - 1];
}

static void list_joints(Seams *seams, const uint32_t *firsts) {
    size_t count = seams->mesh->point_count;
    uint32_t *numbers = mem_zeroed(count, sizeof *numbers); // of the joint that a point is the first of, from 1
    for (size_t i = 0; i < count; i++)
        if (firsts[i] != i && !numbers[firsts[i]]) numbers[firsts[i]] = (uint32_t)++seams->joint_count;
    uint32_t *starts = seams->joint_starts = mem_zeroed(seams->joint_count + 1, sizeof *starts);
    for (size_t i = 0; i < count; i++)
        if (numbers[firsts[i]]) starts[numbers[firsts[i]] - 1]++;
    accumulate(starts, seams->joint_count);
    seams->joints = mem_alloc(starts[seams->joint_count], sizeof *seams->joints);
    for (size_t i = count; i-- > 0;)
        if (numbers[firsts[i]]) seams->joints[--starts[numbers[firsts[i]] - 1]] = (uint32_t)i;
    free(numbers);
}

static void split_at_creases(Seams *seams, size_t joint) {
    const Float3 *normals = seams->mesh->normals;
    uint32_t known[MOST_NORMALS_COMPARED];
    size_t known_count = 0;
    for (size_t i = seams->joint_starts[joint]; i < seams->joint_starts[joint + 1]; i++) {
        uint32_t point = seams->joints[i];
        size_t match = 0;
        while (match < known_count && float3_dot(normals[known[match]], normals[point]) < SAME_NORMAL) match++;
        seams->leaders[point] = match < known_count ? known[match] : point;
        if (match == known_count && known_count < MOST_NORMALS_COMPARED) known[known_count++] = point;
    }
}

static void list_fans(Seams *seams) {
    const Mesh *mesh = seams->mesh;
    uint32_t *starts = seams->fan_starts = mem_zeroed(mesh->point_count + 1, sizeof *starts);
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int j = 0; j < 3; j++) starts[seams->leaders[mesh->triangles[i].corners[j]]]++;
    accumulate(starts, mesh->point_count);
    seams->fans = mem_alloc(3 * mesh->triangle_count, sizeof *seams->fans);
    for (size_t i = mesh->triangle_count; i-- > 0;)
        for (int j = 0; j < 3; j++) seams->fans[--starts[seams->leaders[mesh->triangles[i].corners[j]]]] = (uint32_t)i;
}

// As long as twice its area.
static inline Vec3 triangle_normal(const Float3 *points, const uint32_t corners[3]) {
    return vec3_cross(to_vec3(float3_sub(points[corners[1]], points[corners[0]])),
                      to_vec3(float3_sub(points[corners[2]], points[corners[0]])));
}

// Axes that the triangles leave undefined are zero.
static inline Frame frame_at(const Seams *seams, const Float3 *points, size_t leader) {
    const Triangle *triangles = seams->mesh->triangles;
    size_t first = seams->fan_starts[leader], end = seams->fan_starts[leader + 1];
    Vec3 sum = {0, 0, 0}, inwards = {0, 0, 0};
    for (size_t i = first; i < end; i++)
        sum = vec3_add(sum, triangle_normal(points, triangles[seams->fans[i]].corners));
    for (int i = 0; first < end && i < 3; i++) {
        Float3 corner = points[triangles[seams->fans[first]].corners[i]];
        inwards = vec3_add(inwards, to_vec3(float3_sub(corner, points[leader])));
    }
    Vec3 z = vec3_normalize(sum), y = vec3_normalize(vec3_cross(z, inwards));
    return (Frame){vec3_cross(y, z), y, z};
}

static void measure_tilts(void *context, size_t first, size_t end) {
    const Seams *seams = context;
    for (size_t i = first; i < end; i++) {
        Frame frame = frame_at(seams, seams->mesh->points, i);
        Vec3 normal = to_vec3(seams->mesh->normals[i]);
        Vec3 tilt = {vec3_dot(normal, frame.x), vec3_dot(normal, frame.y), vec3_dot(normal, frame.z)};
        seams->tilts[i] = vec3_dot(tilt, tilt) > 0 ? to_float3(tilt) : (Float3){0, 0, 1};
    }
}

Seams *seams_create(Pool *pool, const Mesh *mesh) {
    Seams *seams = mem_alloc(1, sizeof *seams);
    *seams = (Seams){.mesh = mesh, .leaders = mesh_weld(mesh)};
    list_joints(seams, seams->leaders);
    for (size_t i = 0; mesh->normals && i < seams->joint_count; i++) split_at_creases(seams, i);
    list_fans(seams);
    if (mesh->normals) {
        seams->tilts = mem_alloc(mesh->point_count, sizeof *seams->tilts);
        pool_run_ranges(pool, mesh->point_count, measure_tilts, seams);
    }
    return seams;
}

void seams_destroy(Seams *seams) {
    if (!seams) return;
    free(seams->leaders);
    free(seams->fan_starts);
    free(seams->fans);
    free(seams->joint_starts);
    free(seams->joints);
    free(seams->tilts);
    free(seams);
}

void seams_close(const Seams *seams, Float3 *points) {
    for (size_t joint = 0; joint < seams->joint_count; joint++) {
        size_t first = seams->joint_starts[joint], end = seams->joint_starts[joint + 1];
        Vec3 sum = {0, 0, 0};
        for (size_t i = first; i < end; i++) sum = vec3_add(sum, to_vec3(points[seams->joints[i]]));
        Float3 mean = to_float3(vec3_scale(sum, 1 / (double)(end - first)));
        for (size_t i = first; i < end; i++) points[seams->joints[i]] = mean;
    }
}

static void follow_leaders(const Seams *seams, Float3 *values) {
    for (size_t i = 0; i < seams->joint_starts[seams->joint_count]; i++)
        values[seams->joints[i]] = values[seams->leaders[seams->joints[i]]];
}

static void turn_normals(void *context, size_t first, size_t end) {
    const Sweep *sweep = context;
    for (size_t i = first; i < end; i++) {
        Frame frame = frame_at(sweep->seams, sweep->points, i);
        Float3 tilt = sweep->seams->tilts[i];
        Vec3 along = vec3_step(vec3_scale(frame.x, tilt.x), frame.y, tilt.y);
        sweep->results[i] = to_float3(vec3_normalize(vec3_step(along, frame.z, sweep->side * tilt.z)));
    }
}

void seams_normals(const Seams *seams, Pool *pool, const Float3 *points, bool is_mirrored, Float3 *normals) {
    Sweep sweep = {seams, points, is_mirrored ? -1 : 1, normals};
    pool_run_ranges(pool, seams->mesh->point_count, turn_normals, &sweep);
    follow_leaders(seams, normals);
}

// The step along a mean of unit normals whose part along each of them is 1, on average. Back-to-back faces stay put.
static Float3 mitred(Vec3 sum, double weight) {
    double length = vec3_length(sum);
    if (!(length > 1e-4 * weight)) return (Float3){0, 0, 0};
    return to_float3(vec3_scale(sum, fmin(weight / length, LONGEST_STEP) / length));
}

// Facets count by their angle at the point, so it does not matter how they are cut into triangles.
static Float3 step_from_facets(const Seams *seams, const Float3 *points, size_t leader) {
    Vec3 sum = {0, 0, 0};
    double angles = 0;
    for (size_t i = seams->fan_starts[leader]; i < seams->fan_starts[leader + 1]; i++) {
        const uint32_t *corners = seams->mesh->triangles[seams->fans[i]].corners;
        int own = seams->leaders[corners[0]] == leader ? 0 : seams->leaders[corners[1]] == leader ? 1 : 2;
        Vec3 a = to_vec3(float3_sub(points[corners[(own + 1) % 3]], points[corners[own]])),
             b = to_vec3(float3_sub(points[corners[(own + 2) % 3]], points[corners[own]])), normal = vec3_cross(a, b);
        double sine = vec3_length(normal);
        if (!(sine > 0)) continue;
        double angle = atan2(sine, vec3_dot(a, b));
        sum = vec3_step(sum, normal, angle / sine);
        angles += angle;
    }
    return mitred(sum, angles);
}

static void step_from_all_facets(void *context, size_t first, size_t end) {
    const Sweep *sweep = context;
    for (size_t i = first; i < end; i++)
        sweep->results[i] = float3_scale(step_from_facets(sweep->seams, sweep->points, i), (float)sweep->side);
}

static void mitre_joint(const Seams *seams, size_t joint, Float3 *steps) {
    size_t first = seams->joint_starts[joint], end = seams->joint_starts[joint + 1];
    Vec3 sum = {0, 0, 0};
    double sides = 0;
    for (size_t i = first; i < end; i++) {
        uint32_t point = seams->joints[i];
        if (seams->leaders[point] != point) continue;
        sum = vec3_add(sum, to_vec3(steps[point]));
        sides++;
    }
    Float3 step = mitred(sum, sides);
    for (size_t i = first; i < end; i++) steps[seams->joints[i]] = step;
}

void seams_outwards(const Seams *seams, Pool *pool, const Float3 *points, const Float3 *normals, bool is_mirrored,
                    Float3 *steps) {
    if (normals) {
        memcpy(steps, normals, seams->mesh->point_count * sizeof *steps);
        for (size_t joint = 0; joint < seams->joint_count; joint++) mitre_joint(seams, joint, steps);
    } else {
        Sweep sweep = {seams, points, is_mirrored ? -1 : 1, steps};
        pool_run_ranges(pool, seams->mesh->point_count, step_from_all_facets, &sweep);
        follow_leaders(seams, steps);
    }
}

Vec3 seams_facing(const Seams *seams, size_t point) {
    return frame_at(seams, seams->mesh->points, seams->leaders[point]).z;
}
