#include "runtime/geometry/creases.h"

#include "runtime/math/affine.h"

static const float SHARP_COSINE = 0.92f; // 23 degrees between normals
static const double CORNER_SINE = 0.35;  // how far a third normal must lean along an edge to end it in a corner
// In cells:
static const double MOST_REACH = 2;   // from the middle of the loop
static const double MOST_MISS = 0.25; // from the surface

// A loop whose normals differ enough for a crease. It may yet be only a tight curve.
typedef struct {
    Crease crease;
    const Crossing *ends[2]; // the two whose normals differ most
    bool meets_wall;
} Candidate;

enum { CANDIDATES_AT_ONCE = 4096 };

Vec3 crossings_middle(const Contour *contour, const uint32_t *corners, size_t count) {
    Vec3 sum = {0, 0, 0};
    for (size_t i = 0; i < count; i++) sum = vec3_add(sum, to_vec3(contour->crossings.items[corners[i]].point));
    return vec3_scale(sum, 1 / (double)count);
}

// False if the loop is flat enough as it is.
static bool find_ends(const Contour *contour, const uint32_t *corners, size_t count, Candidate *candidate) {
    float least = SHARP_COSINE;
    for (size_t i = 0; i < count; i++) {
        const Crossing *a = &contour->crossings.items[corners[i]];
        candidate->meets_wall |= a->is_on_wall;
        for (size_t j = 0; j < i; j++) {
            const Crossing *b = &contour->crossings.items[corners[j]];
            if (float3_dot(a->normal, b->normal) >= least) continue;
            least = float3_dot(a->normal, b->normal);
            candidate->ends[0] = a;
            candidate->ends[1] = b;
        }
    }
    return least < SHARP_COSINE;
}

// Adds a plane to the normal equations of a least-squares fit: `fit` is the matrix, and its origin the right side.
static void add_plane(Affine *fit, Vec3 normal, double offset) {
    fit->x = vec3_step(fit->x, normal, normal.x);
    fit->y = vec3_step(fit->y, normal, normal.y);
    fit->z = vec3_step(fit->z, normal, normal.z);
    fit->origin = vec3_step(fit->origin, normal, offset);
}

// From `middle` to where the tangent planes meet: to the nearest such point, if they meet in a line.
static Vec3 way_to_crease(const Contour *contour, const uint32_t *corners, size_t count, Vec3 middle, Vec3 along) {
    static const double DAMPING = 1e-6; // for planes that never meet
    Affine fit = {{DAMPING, 0, 0}, {0, DAMPING, 0}, {0, 0, DAMPING}, {0, 0, 0}};
    bool is_corner = false;
    for (size_t i = 0; i < count; i++) {
        const Crossing *crossing = &contour->crossings.items[corners[i]];
        Vec3 normal = to_vec3(crossing->normal);
        add_plane(&fit, normal, vec3_dot(normal, vec3_sub(to_vec3(crossing->point), middle)));
        is_corner |= fabs(vec3_dot(normal, along)) > CORNER_SINE;
    }
    if (!is_corner) add_plane(&fit, vec3_scale(along, (double)count), 0);
    Affine inverse = affine_inverse(&fit);
    return affine_vector(&inverse, fit.origin);
}

// Across a crease the normal jumps from one end's to the other's, where on a curve it turns by degrees.
static bool is_at_an_end(const Candidate *candidate, Vec3 gradient) {
    Float3 normal = to_float3(vec3_normalize(gradient)), a = candidate->ends[0]->normal, b = candidate->ends[1]->normal;
    float nearest = fminf(float3_length(float3_sub(normal, a)), float3_length(float3_sub(normal, b)));
    return nearest < 0.2f * float3_length(float3_sub(a, b));
}

static bool is_crease(const Candidate *candidate, float value, const Vec3 gradients[2], float cell) {
    double tolerance = MOST_MISS * cell * fmax(vec3_length(gradients[0]), vec3_length(gradients[1]));
    if (candidate->meets_wall) return value <= tolerance;
    return fabsf(value) <= tolerance &&
           (is_at_an_end(candidate, gradients[0]) || is_at_an_end(candidate, gradients[1]));
}

// Asks the field about each point, and about two places near the middle of its chord: one may be on the jump itself.
static void confirm(Creases *creases, const Candidate *candidates, size_t count, Probe *probe, float cell) {
    Float3 *places = mem_alloc(2 * count, sizeof *places);
    float *values = mem_alloc(count, sizeof *values);
    Vec3 *gradients = mem_alloc(2 * count, sizeof *gradients);
    for (size_t i = 0; i < count; i++) places[i] = candidates[i].crease.point;
    probe_values(probe, places, count, values);
    for (size_t i = 0; i < 2 * count; i++)
        places[i] =
            float3_lerp(candidates[i / 2].ends[0]->point, candidates[i / 2].ends[1]->point, i % 2 ? 0.6f : 0.4f);
    probe_gradients(probe, places, 2 * count, gradients);
    for (size_t i = 0; i < count; i++)
        if (is_crease(&candidates[i], values[i], &gradients[2 * i], cell)) array_push(creases, candidates[i].crease);
    free(places);
    free(values);
    free(gradients);
}

Creases creases_find(const Contour *contour, Probe *probe, float cell) {
    Creases creases = {0};
    Candidate *candidates = mem_alloc(CANDIDATES_AT_ONCE, sizeof *candidates);
    size_t count = 0;
    const uint32_t *corners = contour->corners.items;
    for (size_t loop = 0; loop < contour->sizes.count; corners += contour->sizes.items[loop++]) {
        size_t size = contour->sizes.items[loop];
        Candidate candidate = {.crease.loop = loop};
        if (!find_ends(contour, corners, size, &candidate)) continue;
        Vec3 middle = crossings_middle(contour, corners, size);
        Vec3 along = vec3_normalize(to_vec3(float3_cross(candidate.ends[0]->normal, candidate.ends[1]->normal)));
        Vec3 way = way_to_crease(contour, corners, size, middle, along);
        if (!(vec3_length(way) <= MOST_REACH * cell)) continue;
        candidate.crease.point = probe_clamp(probe, to_float3(vec3_add(middle, way)));
        candidates[count++] = candidate;
        if (count < CANDIDATES_AT_ONCE) continue;
        confirm(&creases, candidates, count, probe, cell);
        count = 0;
    }
    if (count) confirm(&creases, candidates, count, probe, cell);
    free(candidates);
    return creases;
}
