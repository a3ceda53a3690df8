#include "runtime/geometry/curves.h"

#include "lang/base/memory.h"
#include "runtime/geometry/builder.h"

#include <string.h>

enum { SIDES = 12, CAP_BANDS = 2, CAP_TRIANGLES = SIDES * (2 * CAP_BANDS - 1) };

Curves *cloud_create(size_t ball_count) {
    Curves *cloud = mem_alloc(1, sizeof *cloud);
    *cloud = (Curves){.knot_count = ball_count, .knots = mem_zeroed(ball_count, sizeof(Knot))};
    return cloud;
}

Curves *curves_create(size_t knot_count, size_t segment_count) {
    Curves *curves = cloud_create(knot_count);
    curves->segment_count = segment_count;
    curves->distances = mem_zeroed(knot_count, sizeof(float));
    curves->segments = mem_zeroed(segment_count, sizeof(uint32_t));
    return curves;
}

void curves_destroy(Curves *curves) {
    if (!curves) return;
    free(curves->knots);
    free(curves->colors);
    free(curves->distances);
    free(curves->segments);
    free(curves->vitals);
    free(curves);
}

Bounds curves_bounds(const Curves *curves, const Affine *m, bool with_width) {
    Vec3 squares = vec3_add(vec3_add(vec3_mul(m->x, m->x), vec3_mul(m->y, m->y)), vec3_mul(m->z, m->z));
    Vec3 half = {sqrt(squares.x), sqrt(squares.y), sqrt(squares.z)};
    Bounds box = BOUNDS_EMPTY;
    for (size_t i = 0; i < curves->knot_count; i++) {
        Vec3 centre = affine_point(m, knot_centre(curves->knots[i]));
        double radius = with_width ? curves->knots[i].radius : 0;
        bounds_merge(&box, &(Bounds){vec3_step(centre, half, -radius), vec3_step(centre, half, radius)});
    }
    return box;
}

bool curves_same_topology(const Curves *a, const Curves *b) {
    if (a->knot_count != b->knot_count || a->segment_count != b->segment_count) return false;
    return a == b || !a->segment_count || memcmp(a->segments, b->segments, a->segment_count * sizeof(uint32_t)) == 0;
}

static double segment_length(Knot from, Knot to) { return vec3_length(vec3_sub(knot_centre(to), knot_centre(from))); }

Affine segment_frame(Knot from, Knot to) {
    Vec3 along = vec3_sub(knot_centre(to), knot_centre(from));
    along = vec3_length(along) > 0 ? vec3_normalize(along) : (Vec3){0, 1, 0};
    Vec3 right = vec3_normalize(vec3_cross(along, fabs(along.z) < 0.999 ? (Vec3){0, 0, 1} : (Vec3){0, -along.z, 0}));
    return (Affine){right, along, vec3_cross(right, along), knot_centre(from)};
}

// Otherwise the round end of the segment before covers the joint.
static bool starts_line(const Curves *curves, size_t segment) {
    return segment == 0 || curves->segments[segment - 1] + 1 != curves->segments[segment];
}

static double band_count(const Knot ends[2], double detail) {
    return detail > 0 ? fmax(ceil(segment_length(ends[0], ends[1]) / detail), 1) : 1;
}

double curves_triangles(const Curves *curves, double detail) {
    double count = 0;
    for (size_t i = 0; i < curves->segment_count; i++)
        count += 2 * SIDES * band_count(&curves->knots[curves->segments[i]], detail) +
                 CAP_TRIANGLES * (1 + starts_line(curves, i));
    return count;
}

typedef struct {
    const Curves *curves;
    MeshBuilder builder;
    ARRAY(Float3) colors;
    Float2 turns[SIDES + 1]; // sine and cosine
    uint32_t knot;           // the first of the segment in hand
    Affine frame;
} Tuber;

// A circle of latitude on the ball that is `share` of the way along the segment. Returns its first point.
static uint32_t add_ring(Tuber *tuber, double share, double latitude) {
    const Curves *curves = tuber->curves;
    uint32_t first = builder_next(&tuber->builder), k = tuber->knot;
    Knot from = curves->knots[k], to = curves->knots[k + 1];
    Vec3 centre = vec3_lerp(knot_centre(from), knot_centre(to), share);
    double radius = from.radius + share * (to.radius - from.radius);
    double distance = curves->distances[k] + share * (curves->distances[k + 1] - curves->distances[k]);
    double up = sin(latitude), out = fabs(up) < 1 ? cos(latitude) : 0;
    for (int i = 0; i <= SIDES; i++) {
        Vec3 normal = affine_vector(&tuber->frame, (Vec3){out * tuber->turns[i].x, up, out * tuber->turns[i].y});
        builder_point(&tuber->builder, vec3_step(centre, normal, radius), normal, (double)i / SIDES, distance);
        if (curves->colors)
            array_push(&tuber->colors,
                       to_float3(vec3_lerp(to_vec3(curves->colors[k]), to_vec3(curves->colors[k + 1]), share)));
    }
    return first;
}

static uint32_t add_band(Tuber *tuber, uint32_t lower, double share, double latitude) {
    uint32_t upper = add_ring(tuber, share, latitude);
    builder_strip(&tuber->builder, lower, upper, SIDES);
    return upper;
}

// Returns the ring where the cap meets the cone.
static uint32_t add_start_cap(Tuber *tuber, double rim) {
    double step = (rim + PI / 2) / CAP_BANDS;
    uint32_t pole = add_ring(tuber, 0, -PI / 2), ring = add_ring(tuber, 0, step - PI / 2);
    for (uint32_t i = 0; i < SIDES; i++) builder_triangle(&tuber->builder, pole + i, ring + i + 1, ring + i);
    for (int i = CAP_BANDS - 2; i >= 0; i--) ring = add_band(tuber, ring, 0, rim - i * step);
    return ring;
}

static void add_end_cap(Tuber *tuber, uint32_t ring, double rim) {
    for (int i = 1; i < CAP_BANDS; i++) ring = add_band(tuber, ring, 1, rim + i * (PI / 2 - rim) / CAP_BANDS);
    uint32_t pole = add_ring(tuber, 1, PI / 2);
    for (uint32_t i = 0; i < SIDES; i++) builder_triangle(&tuber->builder, ring + i, ring + i + 1, pole + i);
}

static void add_segment(Tuber *tuber, size_t segment, double detail) {
    tuber->knot = tuber->curves->segments[segment];
    const Knot *ends = &tuber->curves->knots[tuber->knot];
    tuber->frame = segment_frame(ends[0], ends[1]);
    double length = segment_length(ends[0], ends[1]);
    // The latitude at which the cone touches both balls.
    double rim = length > 0 ? asin(fmin(fmax((ends[0].radius - ends[1].radius) / length, -1), 1)) : 0;
    uint32_t ring = starts_line(tuber->curves, segment) ? add_start_cap(tuber, rim) : add_ring(tuber, 0, rim);
    size_t bands = (size_t)band_count(ends, detail);
    for (size_t i = 1; i <= bands; i++) ring = add_band(tuber, ring, (double)i / (double)bands, rim);
    add_end_cap(tuber, ring, rim);
}

Mesh *mesh_from_curves(const Curves *curves, double detail) {
    if (!curves->segment_count) return mesh_create(0, 0);
    Tuber tuber = {.curves = curves};
    for (int i = 0; i <= SIDES; i++) {
        double angle = 2 * PI * (i % SIDES) / SIDES;
        tuber.turns[i] = (Float2){(float)-sin(angle), (float)-cos(angle)};
    }
    for (size_t i = 0; i < curves->segment_count; i++) add_segment(&tuber, i, detail);
    Mesh *mesh = builder_finish(&tuber.builder);
    mesh->colors = tuber.colors.items;
    return mesh;
}
