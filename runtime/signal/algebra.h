// Vectors, quaternions and transforms of Scalars: one definition for plain values and for signals. Angles are degrees.
// A quaternion that stands for a rotation need not have unit length.
#pragma once

#include "runtime/signal/scalar.h"

typedef struct {
    Scalar x, y, z;
} SVec3;

typedef struct {
    Scalar w, x, y, z;
} SQuat;

// By columns.
typedef struct {
    SVec3 x, y, z, origin;
} SAffine;

// Exact at multiples of 90 degrees, for a plain angle.
Scalar s_sin_degrees(Graph *graph, Scalar angle);
Scalar s_cos_degrees(Graph *graph, Scalar angle);

// Vectors

static inline SVec3 svec3(double x, double y, double z) { return (SVec3){scalar(x), scalar(y), scalar(z)}; }
static inline SVec3 svec3_load(const Scalar from[3]) { return (SVec3){from[0], from[1], from[2]}; }

static inline void svec3_store(SVec3 v, Scalar to[3]) {
    to[0] = v.x;
    to[1] = v.y;
    to[2] = v.z;
}

static inline SVec3 svec3_add(Graph *graph, SVec3 a, SVec3 b) {
    return (SVec3){s_add(graph, a.x, b.x), s_add(graph, a.y, b.y), s_add(graph, a.z, b.z)};
}

static inline SVec3 svec3_sub(Graph *graph, SVec3 a, SVec3 b) {
    return (SVec3){s_sub(graph, a.x, b.x), s_sub(graph, a.y, b.y), s_sub(graph, a.z, b.z)};
}

static inline SVec3 svec3_neg(Graph *graph, SVec3 v) {
    return (SVec3){s_neg(graph, v.x), s_neg(graph, v.y), s_neg(graph, v.z)};
}

static inline SVec3 svec3_scale(Graph *graph, SVec3 v, Scalar k) {
    return (SVec3){s_mul(graph, v.x, k), s_mul(graph, v.y, k), s_mul(graph, v.z, k)};
}

static inline SVec3 svec3_divide(Graph *graph, SVec3 v, Scalar k) {
    return (SVec3){s_div(graph, v.x, k), s_div(graph, v.y, k), s_div(graph, v.z, k)};
}

static inline SVec3 svec3_select(Graph *graph, Scalar condition, SVec3 yes, SVec3 no) {
    return (SVec3){s_select(graph, condition, yes.x, no.x), s_select(graph, condition, yes.y, no.y),
                   s_select(graph, condition, yes.z, no.z)};
}

static inline Scalar svec3_dot(Graph *graph, SVec3 a, SVec3 b) {
    Scalar x = s_mul(graph, a.x, b.x), y = s_mul(graph, a.y, b.y), z = s_mul(graph, a.z, b.z);
    return s_add(graph, s_add(graph, x, y), z);
}

static inline SVec3 svec3_cross(Graph *graph, SVec3 a, SVec3 b) {
    SVec3 plus = {s_mul(graph, a.y, b.z), s_mul(graph, a.z, b.x), s_mul(graph, a.x, b.y)};
    SVec3 minus = {s_mul(graph, a.z, b.y), s_mul(graph, a.x, b.z), s_mul(graph, a.y, b.x)};
    return svec3_sub(graph, plus, minus);
}

static inline Scalar svec3_length(Graph *graph, SVec3 v) { return s_sqrt(graph, svec3_dot(graph, v, v)); }

// A zero vector stays zero.
static inline SVec3 svec3_normalize(Graph *graph, SVec3 v) {
    Scalar length = svec3_length(graph, v);
    return svec3_divide(graph, v, s_select(graph, length, length, scalar(1)));
}

// 0 to 180.
Scalar svec3_angle_between(Graph *graph, SVec3 a, SVec3 b);

// Quaternions

static inline SQuat squat_identity(void) { return (SQuat){scalar(1), scalar(0), scalar(0), scalar(0)}; }
static inline SQuat squat_load(const Scalar from[4]) { return (SQuat){from[0], from[1], from[2], from[3]}; }
static inline SVec3 squat_vector(SQuat q) { return (SVec3){q.x, q.y, q.z}; }

static inline void squat_store(SQuat q, Scalar to[4]) {
    to[0] = q.w;
    svec3_store(squat_vector(q), to + 1);
}

Scalar squat_dot(Graph *graph, SQuat a, SQuat b);
SQuat squat_normalize(Graph *graph, SQuat q);
SQuat squat_conjugate(Graph *graph, SQuat q);
SQuat squat_inverse(Graph *graph, SQuat q);
// b, then a.
SQuat squat_mul(Graph *graph, SQuat a, SQuat b);
// Turns v and keeps its length.
SVec3 squat_rotate(Graph *graph, SQuat q, SVec3 v);
// q or -q, which are the same rotation: the one on the side of `near`.
SQuat squat_align(Graph *graph, SQuat q, SQuat near);

// At constant speed along the shortest arc. t is not clamped.
SQuat squat_slerp(Graph *graph, SQuat a, SQuat b, Scalar t);
// The same for unit quaternions that are not opposite, along the arc that joins them as they are.
SQuat squat_arc(Graph *graph, SQuat a, SQuat b, Scalar t);
// The least turn that takes one rotation to the other: 0 to 180.
Scalar squat_angle_between(Graph *graph, SQuat a, SQuat b);

// The axis need not have unit length. A zero axis gives no turn.
SQuat squat_axis_angle(Graph *graph, SVec3 axis, Scalar angle);
// About X, Y or Z, for an axis of 0, 1 or 2.
SQuat squat_about(Graph *graph, int axis, Scalar angle);
// A unit axis, +Y if there is no turn, and an angle from 0 to 180.
void squat_to_axis_angle(Graph *graph, SQuat q, SVec3 *axis, Scalar *angle);

// Whether `order` is three axes, all upper or all lower case, with no axis twice in a row.
bool euler_order_is_valid(const char *order);
// `order` is three axes, upper case for intrinsic and lower case for extrinsic; the angles are in its order.
SQuat squat_euler(Graph *graph, const char *order, const Scalar angles[3]);
// What degrees about (x, y, z) mean as a rotation: yaw, then pitch, then roll.
static inline SQuat squat_from_angles(Graph *graph, SVec3 angles) {
    return squat_euler(graph, "YXZ", (Scalar[]){angles.y, angles.x, angles.z});
}
// The outer angles lie in -180..180. The middle one lies in -90..90, or in 0..180 if the outer axes are the same. At
// gimbal lock the last angle is 0.
void squat_to_euler(Graph *graph, SQuat q, const char *order, Scalar angles[3]);

// The least turn that takes one direction to another. Opposite ones turn about an axis as near to Y as can be.
SQuat squat_from_to(Graph *graph, SVec3 from, SVec3 to);
// The rotation that takes the axes to a right-handed orthonormal basis. Its w is not negative.
SQuat squat_from_basis(Graph *graph, SVec3 x, SVec3 y, SVec3 z);
// Turns `forward` to `direction`, and the object's +Y as near to `up` as it can. Where direction is along up, the
// object's top goes to -Z when looking down and +Z when looking up. A zero direction gives no turn.
SQuat squat_look(Graph *graph, SVec3 direction, SVec3 forward, SVec3 up);

// Transforms

static inline SAffine saffine_load(const Scalar from[12]) {
    return (SAffine){svec3_load(from), svec3_load(from + 3), svec3_load(from + 6), svec3_load(from + 9)};
}

static inline void saffine_store(const SAffine *m, Scalar to[12]) {
    svec3_store(m->x, to);
    svec3_store(m->y, to + 3);
    svec3_store(m->z, to + 6);
    svec3_store(m->origin, to + 9);
}

// T * R * S. The quaternion need not have unit length.
SAffine saffine_compose(Graph *graph, SVec3 translate, SQuat rotate, SVec3 scale);
// These undo saffine_compose. A mirror has a negative X scale, shear is dropped, and axes of zero length take the
// direction that the others leave them.
SQuat saffine_rotation(Graph *graph, const SAffine *m);
SVec3 saffine_scale(Graph *graph, const SAffine *m);
// b, then a.
SAffine saffine_mul(Graph *graph, const SAffine *a, const SAffine *b);
// Negative for a mirror, zero for a transform that flattens.
Scalar saffine_determinant(Graph *graph, const SAffine *m);
// Not finite if the determinant is zero.
SAffine saffine_inverse(Graph *graph, const SAffine *m);
SVec3 saffine_vector(Graph *graph, const SAffine *m, SVec3 v);
SVec3 saffine_point(Graph *graph, const SAffine *m, SVec3 p);
