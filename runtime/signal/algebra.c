#include "runtime/signal/algebra.h"

#include "runtime/math/vec.h"

#include <string.h>

// The squared length below which a difference or cross product of unit vectors is only rounding, even in floats.
#define NO_DIRECTION 1e-12

static Scalar to_degrees(Graph *graph, Scalar angle) { return s_mul(graph, angle, scalar(180 / PI)); }
static Scalar twice(Graph *graph, Scalar x) { return s_mul(graph, x, scalar(2)); }
static Scalar square(Graph *graph, Scalar x) { return s_mul(graph, x, x); }
static Scalar negated_if(Graph *graph, bool negate, Scalar x) { return negate ? s_neg(graph, x) : x; }

// -1 below zero, and otherwise 1.
static Scalar side_of(Graph *graph, Scalar x) {
    return s_select(graph, s_less(graph, x, scalar(0)), scalar(-1), scalar(1));
}

Scalar s_sin_degrees(Graph *graph, Scalar angle) {
    if (!scalar_is_plain(angle)) return s_sin(graph, s_mul(graph, angle, scalar(PI / 180)));
    // Folding into -90..90 is exact in degrees, as it cannot be in radians.
    double folded = fabs(angle.number) <= 180 ? angle.number : remainder(angle.number, 360);
    if (fabs(folded) > 90) folded = copysign(180, folded) - folded;
    return scalar(sin(radians(folded)));
}

// Through the sine, so that the two agree to the last bit at 45 degrees and a quarter turn leaves no residue.
Scalar s_cos_degrees(Graph *graph, Scalar angle) {
    return s_sin_degrees(graph, s_sub(graph, scalar(90), s_abs(graph, angle)));
}

// Vectors

Scalar svec3_angle_between(Graph *graph, SVec3 a, SVec3 b) {
    Scalar sine = svec3_length(graph, svec3_cross(graph, a, b));
    return to_degrees(graph, s_atan2(graph, sine, svec3_dot(graph, a, b)));
}

static Scalar has_no_direction(Graph *graph, SVec3 v) {
    return s_less(graph, svec3_dot(graph, v, v), scalar(NO_DIRECTION));
}

static SVec3 direction_or(Graph *graph, SVec3 v, SVec3 fallback) {
    return svec3_select(graph, has_no_direction(graph, v), fallback, v);
}

// The part of v that is perpendicular to a unit vector.
static SVec3 reject(Graph *graph, SVec3 v, SVec3 unit) {
    return svec3_sub(graph, v, svec3_scale(graph, unit, svec3_dot(graph, v, unit)));
}

// A vector across a unit one, as near to +Y as can be.
static SVec3 upright_across(Graph *graph, SVec3 unit) {
    return direction_or(graph, reject(graph, svec3(0, 1, 0), unit), svec3(1, 0, 0));
}

// Quaternions

static SQuat squat_of(Scalar w, SVec3 v) { return (SQuat){w, v.x, v.y, v.z}; }

static SQuat squat_add(Graph *graph, SQuat a, SQuat b) {
    return squat_of(s_add(graph, a.w, b.w), svec3_add(graph, squat_vector(a), squat_vector(b)));
}

static SQuat squat_sub(Graph *graph, SQuat a, SQuat b) {
    return squat_of(s_sub(graph, a.w, b.w), svec3_sub(graph, squat_vector(a), squat_vector(b)));
}

static SQuat squat_scale(Graph *graph, SQuat q, Scalar k) {
    return squat_of(s_mul(graph, q.w, k), svec3_scale(graph, squat_vector(q), k));
}

static SQuat squat_divide(Graph *graph, SQuat q, Scalar k) {
    return squat_of(s_div(graph, q.w, k), svec3_divide(graph, squat_vector(q), k));
}

static SQuat squat_select(Graph *graph, Scalar condition, SQuat yes, SQuat no) {
    SVec3 vector = svec3_select(graph, condition, squat_vector(yes), squat_vector(no));
    return squat_of(s_select(graph, condition, yes.w, no.w), vector);
}

Scalar squat_dot(Graph *graph, SQuat a, SQuat b) {
    return s_add(graph, s_mul(graph, a.w, b.w), svec3_dot(graph, squat_vector(a), squat_vector(b)));
}

static Scalar squat_length(Graph *graph, SQuat q) { return s_sqrt(graph, squat_dot(graph, q, q)); }

SQuat squat_normalize(Graph *graph, SQuat q) { return squat_divide(graph, q, squat_length(graph, q)); }
SQuat squat_conjugate(Graph *graph, SQuat q) { return squat_of(q.w, svec3_neg(graph, squat_vector(q))); }

SQuat squat_inverse(Graph *graph, SQuat q) {
    return squat_divide(graph, squat_conjugate(graph, q), squat_dot(graph, q, q));
}

SQuat squat_mul(Graph *graph, SQuat a, SQuat b) {
    SVec3 u = squat_vector(a), v = squat_vector(b);
    SVec3 along = svec3_add(graph, svec3_scale(graph, v, a.w), svec3_scale(graph, u, b.w));
    return squat_of(s_sub(graph, s_mul(graph, a.w, b.w), svec3_dot(graph, u, v)),
                    svec3_add(graph, along, svec3_cross(graph, u, v)));
}

// The matrix of a rotation, times the quaternion's squared length. In this form a quarter turn cancels to exact zeros.
static SAffine scaled_basis(Graph *graph, SQuat q) {
    Scalar ww = square(graph, q.w), xx = square(graph, q.x), yy = square(graph, q.y), zz = square(graph, q.z);
    SVec3 doubled = svec3_scale(graph, squat_vector(q), scalar(2)), w = svec3_scale(graph, doubled, q.w);
    Scalar xy = s_mul(graph, doubled.x, q.y), yz = s_mul(graph, doubled.y, q.z), zx = s_mul(graph, doubled.z, q.x);
    return (SAffine){
        .x = {s_sub(graph, s_add(graph, ww, xx), s_add(graph, yy, zz)), s_add(graph, xy, w.z), s_sub(graph, zx, w.y)},
        .y = {s_sub(graph, xy, w.z), s_sub(graph, s_add(graph, ww, yy), s_add(graph, xx, zz)), s_add(graph, yz, w.x)},
        .z = {s_add(graph, zx, w.y), s_sub(graph, yz, w.x), s_sub(graph, s_add(graph, ww, zz), s_add(graph, xx, yy))},
    };
}

SVec3 squat_rotate(Graph *graph, SQuat q, SVec3 v) {
    SAffine basis = scaled_basis(graph, q);
    return svec3_divide(graph, saffine_vector(graph, &basis, v), squat_dot(graph, q, q));
}

SQuat squat_align(Graph *graph, SQuat q, SQuat near) {
    return squat_scale(graph, q, side_of(graph, squat_dot(graph, q, near)));
}

// Radians between unit quaternions on their sphere. Unlike the arc cosine of a dot product, it is accurate near zero.
static Scalar arc_length(Graph *graph, SQuat a, SQuat b) {
    Scalar apart = squat_length(graph, squat_sub(graph, a, b)), together = squat_length(graph, squat_add(graph, a, b));
    return twice(graph, s_atan2(graph, apart, together));
}

SQuat squat_arc(Graph *graph, SQuat a, SQuat b, Scalar t) {
    // At so small an angle the weights are 1 - t and t, as equal quaternions need.
    Scalar angle = s_max(graph, arc_length(graph, a, b), scalar(1e-12)), sine = s_sin(graph, angle);
    Scalar of_a = s_div(graph, s_sin(graph, s_mul(graph, s_sub(graph, scalar(1), t), angle)), sine);
    Scalar of_b = s_div(graph, s_sin(graph, s_mul(graph, t, angle)), sine);
    return squat_add(graph, squat_scale(graph, a, of_a), squat_scale(graph, b, of_b));
}

SQuat squat_slerp(Graph *graph, SQuat a, SQuat b, Scalar t) {
    return squat_arc(graph, squat_normalize(graph, a), squat_align(graph, squat_normalize(graph, b), a), t);
}

Scalar squat_angle_between(Graph *graph, SQuat a, SQuat b) {
    Scalar arc = arc_length(graph, squat_normalize(graph, a), squat_align(graph, squat_normalize(graph, b), a));
    return to_degrees(graph, twice(graph, arc));
}

static SQuat about_unit_axis(Graph *graph, SVec3 axis, Scalar angle) {
    Scalar half = s_mul(graph, angle, scalar(0.5));
    return squat_of(s_cos_degrees(graph, half), svec3_scale(graph, axis, s_sin_degrees(graph, half)));
}

SQuat squat_axis_angle(Graph *graph, SVec3 axis, Scalar angle) {
    Scalar turn = s_select(graph, svec3_length(graph, axis), angle, scalar(0));
    return about_unit_axis(graph, svec3_normalize(graph, axis), turn);
}

SQuat squat_about(Graph *graph, int axis, Scalar angle) {
    return about_unit_axis(graph, svec3(axis == 0, axis == 1, axis == 2), angle);
}

void squat_to_axis_angle(Graph *graph, SQuat q, SVec3 *axis, Scalar *angle) {
    q = squat_align(graph, q, squat_identity());
    Scalar sine = svec3_length(graph, squat_vector(q));
    *axis = svec3_select(graph, sine, svec3_divide(graph, squat_vector(q), sine), svec3(0, 1, 0));
    *angle = to_degrees(graph, twice(graph, s_atan2(graph, sine, q.w)));
}

// Euler angles

static bool is_intrinsic(const char *order) { return order[0] < 'x'; }
static int axis_of(char letter) { return letter - (letter < 'x' ? 'X' : 'x'); }

bool euler_order_is_valid(const char *order) {
    bool is_one_case = strspn(order, "XYZ") == 3 || strspn(order, "xyz") == 3;
    return is_one_case && order[3] == '\0' && order[0] != order[1] && order[1] != order[2];
}

SQuat squat_euler(Graph *graph, const char *order, const Scalar angles[3]) {
    SQuat q = squat_about(graph, axis_of(order[0]), angles[0]);
    for (int i = 1; i < 3; i++) {
        SQuat turn = squat_about(graph, axis_of(order[i]), angles[i]);
        q = is_intrinsic(order) ? squat_mul(graph, q, turn) : squat_mul(graph, turn, q);
    }
    return q;
}

// Radians as degrees above -180 and up to 180, without the residue that rounding leaves around 0 and 180.
static Scalar principal_degrees(Graph *graph, Scalar angle) {
    const double residue = 1e-12;
    angle = to_degrees(graph, angle);
    Scalar turns = s_ceil(graph, s_div(graph, s_sub(graph, angle, scalar(180 + residue)), scalar(360)));
    angle = s_sub(graph, angle, s_mul(graph, turns, scalar(360)));
    return s_select(graph, s_less(graph, s_abs(graph, angle), scalar(residue)), scalar(0), angle);
}

static Scalar hypotenuse(Graph *graph, Scalar a, Scalar b) {
    return s_sqrt(graph, s_add(graph, square(graph, a), square(graph, b)));
}

// Bernardes and Viollet's method (2022), which finds half the sum and half the difference of the outer angles. It is
// stated for extrinsic orders; an intrinsic order is an extrinsic one backwards.
void squat_to_euler(Graph *graph, SQuat q, const char *order, Scalar angles[3]) {
    bool intrinsic = is_intrinsic(order), repeats_axis = order[0] == order[2];
    int first = intrinsic ? 2 : 0, i = axis_of(order[first]), j = axis_of(order[1]), k = 3 - i - j;
    bool is_odd = j != (i + 1) % 3;
    Scalar v[3] = {q.x, q.y, q.z};
    SQuat p = {q.w, v[i], v[j], negated_if(graph, is_odd, v[k])};
    // A quarter turn about the middle axis brings the last axis on to the first.
    if (!repeats_axis)
        p = (SQuat){s_sub(graph, p.w, p.y), s_add(graph, p.x, p.z), s_add(graph, p.y, p.w), s_sub(graph, p.z, p.x)};

    Scalar cosine = hypotenuse(graph, p.w, p.x), sine = hypotenuse(graph, p.y, p.z);
    Scalar half_sum = s_atan2(graph, p.x, p.w), half_difference = s_atan2(graph, p.z, p.y);
    // At gimbal lock one of the two means nothing, and is chosen to make the last angle zero.
    Scalar only_sum = s_less(graph, sine, s_mul(graph, cosine, scalar(1e-12)));
    Scalar only_difference = s_less(graph, cosine, s_mul(graph, sine, scalar(1e-12)));
    half_difference = s_select(graph, only_sum, negated_if(graph, !intrinsic, half_sum), half_difference);
    half_sum = s_select(graph, only_difference, negated_if(graph, !intrinsic, half_difference), half_sum);

    Scalar middle = twice(graph, s_atan2(graph, sine, cosine));
    angles[first] = s_sub(graph, half_sum, half_difference);
    angles[1] = repeats_axis ? middle : s_sub(graph, middle, scalar(PI / 2));
    angles[2 - first] = negated_if(graph, is_odd && !repeats_axis, s_add(graph, half_sum, half_difference));
    for (int n = 0; n < 3; n++) angles[n] = principal_degrees(graph, angles[n]);
}

// Rotations from directions

SQuat squat_from_to(Graph *graph, SVec3 from, SVec3 to) {
    SVec3 a = svec3_normalize(graph, from), b = svec3_normalize(graph, to), halfway = svec3_add(graph, a, b);
    // (1 + a.b, a x b), written so that nothing cancels when the two are nearly opposite.
    SQuat turn =
        squat_of(s_mul(graph, svec3_dot(graph, halfway, halfway), scalar(0.5)), svec3_cross(graph, a, halfway));
    SQuat half_turn = squat_of(scalar(0), upright_across(graph, a));
    SQuat degenerate = squat_select(graph, has_no_direction(graph, a), squat_identity(), half_turn);
    return squat_normalize(graph, squat_select(graph, has_no_direction(graph, halfway), degenerate, turn));
}

// Each row is the quaternion times four times one of its components. The row with the largest is the accurate one.
SQuat squat_from_basis(Graph *graph, SVec3 x, SVec3 y, SVec3 z) {
    Scalar wx = s_sub(graph, y.z, z.y), wy = s_sub(graph, z.x, x.z), wz = s_sub(graph, x.y, y.x);
    Scalar xy = s_add(graph, x.y, y.x), yz = s_add(graph, y.z, z.y), zx = s_add(graph, z.x, x.z);
    Scalar above = s_add(graph, scalar(1), z.z), below = s_sub(graph, scalar(1), z.z);
    Scalar sum = s_add(graph, x.x, y.y), difference = s_sub(graph, x.x, y.y);
    SQuat by_w = {s_add(graph, above, sum), wx, wy, wz}, by_x = {wx, s_add(graph, below, difference), xy, zx};
    SQuat by_y = {wy, xy, s_sub(graph, below, difference), yz}, by_z = {wz, zx, yz, s_sub(graph, above, sum)};
    SQuat w_or_z = squat_select(graph, s_less(graph, sum, scalar(0)), by_z, by_w);
    SQuat x_or_y = squat_select(graph, s_less(graph, difference, scalar(0)), by_y, by_x);
    SQuat q = squat_select(graph, s_less(graph, z.z, scalar(0)), x_or_y, w_or_z);
    return squat_align(graph, squat_normalize(graph, q), squat_identity());
}

// Turns -Z to the direction, and +Y towards up.
static SQuat facing(Graph *graph, SVec3 direction, SVec3 up) {
    SVec3 ahead = svec3_normalize(graph, direction), top = {scalar(0), scalar(0), side_of(graph, ahead.y)};
    SVec3 fallback = direction_or(graph, svec3_cross(graph, ahead, top), svec3_cross(graph, ahead, svec3(0, 1, 0)));
    SVec3 right = direction_or(graph, svec3_cross(graph, ahead, svec3_normalize(graph, up)), fallback);
    right = svec3_normalize(graph, right);
    return squat_from_basis(graph, right, svec3_cross(graph, right, ahead), svec3_neg(graph, ahead));
}

SQuat squat_look(Graph *graph, SVec3 direction, SVec3 forward, SVec3 up) {
    SQuat rest = facing(graph, forward, svec3(0, 1, 0));
    SQuat turn = squat_mul(graph, facing(graph, direction, up), squat_conjugate(graph, rest));
    return squat_select(graph, svec3_length(graph, direction), turn, squat_identity());
}

// Transforms

SAffine saffine_compose(Graph *graph, SVec3 translate, SQuat rotate, SVec3 scale) {
    SAffine basis = scaled_basis(graph, rotate);
    SVec3 k = svec3_divide(graph, scale, squat_dot(graph, rotate, rotate));
    return (SAffine){svec3_scale(graph, basis.x, k.x), svec3_scale(graph, basis.y, k.y),
                     svec3_scale(graph, basis.z, k.z), translate};
}

// The rotation that follows x, then y, then z, each a unit or a zero vector, as far as it can.
static SQuat rotation_of_axes(Graph *graph, SVec3 x, SVec3 y, SVec3 z) {
    SVec3 only_axis = direction_or(graph, y, z);
    SVec3 free_x = direction_or(graph, reject(graph, svec3(1, 0, 0), only_axis), svec3(0, 1, 0));
    x = svec3_normalize(graph, direction_or(graph, x, direction_or(graph, svec3_cross(graph, y, z), free_x)));
    SVec3 free_y = direction_or(graph, svec3_cross(graph, z, x), upright_across(graph, x));
    y = svec3_normalize(graph, direction_or(graph, reject(graph, y, x), free_y));
    return squat_from_basis(graph, x, y, svec3_cross(graph, x, y));
}

SQuat saffine_rotation(Graph *graph, const SAffine *m) {
    SVec3 x = svec3_scale(graph, svec3_normalize(graph, m->x), side_of(graph, saffine_determinant(graph, m)));
    return rotation_of_axes(graph, x, svec3_normalize(graph, m->y), svec3_normalize(graph, m->z));
}

SVec3 saffine_scale(Graph *graph, const SAffine *m) {
    Scalar x = s_mul(graph, svec3_length(graph, m->x), side_of(graph, saffine_determinant(graph, m)));
    return (SVec3){x, svec3_length(graph, m->y), svec3_length(graph, m->z)};
}

SAffine saffine_mul(Graph *graph, const SAffine *a, const SAffine *b) {
    return (SAffine){saffine_vector(graph, a, b->x), saffine_vector(graph, a, b->y), saffine_vector(graph, a, b->z),
                     saffine_point(graph, a, b->origin)};
}

Scalar saffine_determinant(Graph *graph, const SAffine *m) {
    return svec3_dot(graph, m->x, svec3_cross(graph, m->y, m->z));
}

SAffine saffine_inverse(Graph *graph, const SAffine *m) {
    Scalar determinant = saffine_determinant(graph, m);
    SVec3 a = svec3_divide(graph, svec3_cross(graph, m->y, m->z), determinant);
    SVec3 b = svec3_divide(graph, svec3_cross(graph, m->z, m->x), determinant);
    SVec3 c = svec3_divide(graph, svec3_cross(graph, m->x, m->y), determinant);
    SAffine inverse = {.x = {a.x, b.x, c.x}, .y = {a.y, b.y, c.y}, .z = {a.z, b.z, c.z}};
    inverse.origin = svec3_neg(graph, saffine_vector(graph, &inverse, m->origin));
    return inverse;
}

SVec3 saffine_vector(Graph *graph, const SAffine *m, SVec3 v) {
    SVec3 in_plane = svec3_add(graph, svec3_scale(graph, m->x, v.x), svec3_scale(graph, m->y, v.y));
    return svec3_add(graph, in_plane, svec3_scale(graph, m->z, v.z));
}

SVec3 saffine_point(Graph *graph, const SAffine *m, SVec3 p) {
    return svec3_add(graph, saffine_vector(graph, m, p), m->origin);
}
