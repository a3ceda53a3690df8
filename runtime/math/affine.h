// Affine transforms, stored by columns, and axis-aligned boxes.
#pragma once

#include "runtime/math/vec.h"

typedef struct {
    Vec3 x, y, z, origin;
} Affine;

// Empty while min exceeds max.
typedef struct {
    Vec3 min, max;
} Bounds;

#define AFFINE_IDENTITY ((Affine){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}})
#define BOUNDS_EMPTY ((Bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline Vec3 affine_vector(const Affine *m, Vec3 v) {
    return vec3_step(vec3_step(vec3_scale(m->x, v.x), m->y, v.y), m->z, v.z);
}

static inline Vec3 affine_point(const Affine *m, Vec3 p) { return vec3_add(affine_vector(m, p), m->origin); }

// b, then a.
static inline Affine affine_mul(const Affine *a, const Affine *b) {
    return (Affine){affine_vector(a, b->x), affine_vector(a, b->y), affine_vector(a, b->z), affine_point(a, b->origin)};
}

// Takes every point `share` of the straight way from where `a` takes it to where `b` does.
static inline Affine affine_lerp(const Affine *a, const Affine *b, double share) {
    return (Affine){vec3_lerp(a->x, b->x, share), vec3_lerp(a->y, b->y, share), vec3_lerp(a->z, b->z, share),
                    vec3_lerp(a->origin, b->origin, share)};
}

// A scale, then m.
static inline Affine affine_scaled(const Affine *m, Vec3 scale) {
    return (Affine){vec3_scale(m->x, scale.x), vec3_scale(m->y, scale.y), vec3_scale(m->z, scale.z), m->origin};
}

static inline bool affine_is_finite(const Affine *m) {
    return vec3_is_finite(vec3_add(vec3_add(m->x, m->y), vec3_add(m->z, m->origin)));
}

// Negative for a mirror, zero for a transform that flattens.
static inline double affine_determinant(const Affine *m) { return vec3_dot(m->x, vec3_cross(m->y, m->z)); }

// The length of its longest axis.
static inline double affine_stretch(const Affine *m) {
    return sqrt(fmax(vec3_dot(m->x, m->x), fmax(vec3_dot(m->y, m->y), vec3_dot(m->z, m->z))));
}

// Not finite if the determinant is zero.
static inline Affine affine_inverse(const Affine *m) {
    double k = 1 / affine_determinant(m);
    Vec3 a = vec3_scale(vec3_cross(m->y, m->z), k), b = vec3_scale(vec3_cross(m->z, m->x), k),
         c = vec3_scale(vec3_cross(m->x, m->y), k);
    Affine inverse = {{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}, {0, 0, 0}};
    inverse.origin = vec3_scale(affine_vector(&inverse, m->origin), -1);
    return inverse;
}

// The unit normal of a transformed surface. It stays on the outside under a mirror.
static inline Vec3 affine_normal(const Affine *m, Vec3 normal) {
    Affine cofactors = {vec3_cross(m->y, m->z), vec3_cross(m->z, m->x), vec3_cross(m->x, m->y), {0, 0, 0}};
    return vec3_scale(vec3_normalize(affine_vector(&cofactors, normal)), affine_determinant(m) < 0 ? -1 : 1);
}

// Takes half the size of a box to half the size of its bounds under `m`.
static inline Affine affine_abs(const Affine *m) {
    return (Affine){vec3_abs(m->x), vec3_abs(m->y), vec3_abs(m->z), {0, 0, 0}};
}

static inline bool bounds_is_empty(const Bounds *box) { return box->min.x > box->max.x; }

static inline void bounds_include(Bounds *box, Vec3 point) {
    *box = (Bounds){vec3_min(box->min, point), vec3_max(box->max, point)};
}

static inline void bounds_merge(Bounds *box, const Bounds *other) {
    *box = (Bounds){vec3_min(box->min, other->min), vec3_max(box->max, other->max)};
}

// No point of the box is taken further apart than this by the two transforms.
static inline double affine_gap(const Affine *a, const Affine *b, const Bounds *box) {
    Vec3 half = vec3_scale(vec3_sub(box->max, box->min), 0.5), centre = vec3_add(box->min, half);
    Vec3 turns = {vec3_length(vec3_sub(a->x, b->x)), vec3_length(vec3_sub(a->y, b->y)),
                  vec3_length(vec3_sub(a->z, b->z))};
    return vec3_length(vec3_sub(affine_point(a, centre), affine_point(b, centre))) + vec3_dot(turns, half);
}
