// Rotations on plain doubles. Quaternions have unit length, and angles are radians.
#pragma once

#include "runtime/math/affine.h"

typedef struct {
    double w, x, y, z;
} Quat;

#define QUAT_IDENTITY ((Quat){1, 0, 0, 0})

static inline Vec3 quat_vector(Quat q) { return (Vec3){q.x, q.y, q.z}; }
static inline double quat_dot(Quat a, Quat b) { return a.w * b.w + a.x * b.x + a.y * b.y + a.z * b.z; }
static inline Quat quat_scale(Quat q, double k) { return (Quat){q.w * k, q.x * k, q.y * k, q.z * k}; }
static inline Quat quat_add(Quat a, Quat b) { return (Quat){a.w + b.w, a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline Quat quat_conjugate(Quat q) { return (Quat){q.w, -q.x, -q.y, -q.z}; }
// The same rotation as q, on the side of `near`.
static inline Quat quat_align(Quat q, Quat near) { return quat_dot(q, near) < 0 ? quat_scale(q, -1) : q; }

// Takes any quaternion. Zero gives the identity.
static inline Quat quat_normalize(Quat q) {
    double length = sqrt(quat_dot(q, q));
    return length > 0 ? quat_scale(q, 1 / length) : QUAT_IDENTITY;
}

// b, then a.
static inline Quat quat_mul(Quat a, Quat b) {
    return (Quat){a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                  a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x, a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w};
}

static inline Vec3 quat_rotate(Quat q, Vec3 v) {
    Vec3 twice = vec3_scale(vec3_cross(quat_vector(q), v), 2);
    return vec3_add(vec3_step(v, twice, q.w), vec3_cross(quat_vector(q), twice));
}

// The turn about a vector by its length.
static inline Quat quat_from_turn(Vec3 turn) {
    double angle = vec3_length(turn), k = angle > 0 ? sin(angle / 2) / angle : 0;
    return (Quat){cos(angle / 2), turn.x * k, turn.y * k, turn.z * k};
}

// The inverse of that, no longer than pi.
static inline Vec3 quat_to_turn(Quat q) {
    q = quat_align(q, QUAT_IDENTITY);
    double sine = vec3_length(quat_vector(q));
    return vec3_scale(quat_vector(q), sine > 0 ? 2 * atan2(sine, q.w) / sine : 0);
}

// `axis` has unit length.
static inline Quat quat_axis_angle(Vec3 axis, double angle) { return quat_from_turn(vec3_scale(axis, angle)); }

static inline double quat_angle_between(Quat a, Quat b) {
    return vec3_length(quat_to_turn(quat_mul(quat_conjugate(a), b)));
}

// Along the shortest arc.
static inline Quat quat_slerp(Quat a, Quat b, double share) {
    return quat_mul(a, quat_from_turn(vec3_scale(quat_to_turn(quat_mul(quat_conjugate(a), b)), share)));
}

// The least turn that takes one direction to another. The identity if either is zero.
static inline Quat quat_from_to(Vec3 from, Vec3 to) {
    double lengths = vec3_length(from) * vec3_length(to), w = lengths + vec3_dot(from, to);
    Vec3 axis = vec3_cross(from, to);
    if (w < 1e-14 * lengths) {
        w = 0;
        axis = fabs(from.x) > fabs(from.z) ? (Vec3){-from.y, from.x, 0} : (Vec3){0, -from.z, from.y};
    }
    return quat_normalize((Quat){w, axis.x, axis.y, axis.z});
}

// The rotation whose matrix has these orthonormal columns.
static inline Quat quat_from_basis(Vec3 x, Vec3 y, Vec3 z) {
    if (x.x + y.y + z.z > 0) return quat_normalize((Quat){1 + x.x + y.y + z.z, y.z - z.y, z.x - x.z, x.y - y.x});
    if (x.x >= y.y && x.x >= z.z) return quat_normalize((Quat){y.z - z.y, 1 + x.x - y.y - z.z, y.x + x.y, z.x + x.z});
    if (y.y >= z.z) return quat_normalize((Quat){z.x - x.z, y.x + x.y, 1 - x.x + y.y - z.z, z.y + y.z});
    return quat_normalize((Quat){x.y - y.x, z.x + x.z, z.y + y.z, 1 - x.x - y.y + z.z});
}

// A transform in parts: T * R * S.
typedef struct {
    Vec3 translate;
    Quat rotate;
    Vec3 scale;
} Trs;

#define TRS_IDENTITY ((Trs){{0, 0, 0}, {1, 0, 0, 0}, {1, 1, 1}})

static inline Affine trs_to_affine(const Trs *t) {
    return (Affine){quat_rotate(t->rotate, (Vec3){t->scale.x, 0, 0}), quat_rotate(t->rotate, (Vec3){0, t->scale.y, 0}),
                    quat_rotate(t->rotate, (Vec3){0, 0, t->scale.z}), t->translate};
}

// Shear is lost, and a mirror goes into the scale of X. A transform that flattens has no rotation.
static inline Trs trs_from_affine(const Affine *m) {
    double determinant = affine_determinant(m);
    Trs t = {
        m->origin, QUAT_IDENTITY, {copysign(vec3_length(m->x), determinant), vec3_length(m->y), vec3_length(m->z)}};
    if (determinant == 0) return t;
    t.rotate = quat_from_basis(vec3_scale(m->x, 1 / t.scale.x), vec3_scale(m->y, 1 / t.scale.y),
                               vec3_scale(m->z, 1 / t.scale.z));
    return t;
}

static inline Trs trs_blend(const Trs *a, const Trs *b, double share) {
    return (Trs){vec3_lerp(a->translate, b->translate, share), quat_slerp(a->rotate, b->rotate, share),
                 vec3_lerp(a->scale, b->scale, share)};
}
