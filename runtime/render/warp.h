// Maps from a point `u` of the unit square to points and directions. Each is continuous, so it keeps stratification.
#pragma once

#include "runtime/render/batch.h"

// The unit vector at an angle of at most pi / 4 either way.
LANE_FUNCTION Float2 on_circle(float angle) {
    return (Float2){lane_reduced_sin((ReducedAngle){0, angle}, 1), lane_reduced_sin((ReducedAngle){0, angle}, 0)};
}

LANE_FUNCTION Float2 twice_the_angle(Float2 p) { return (Float2){(p.x - p.y) * (p.x + p.y), 2 * p.x * p.y}; }

// Two unit vectors square to each other and to a normal.
typedef struct {
    Float3 x, y, z;
} Basis;

// The construction of Duff and others (2017).
LANE_FUNCTION Basis basis_about(Float3 z) {
    float sign = copysignf(1, z.z), a = -1 / (sign + z.z), b = z.x * z.y * a;
    return (Basis){{1 + sign * z.x * z.x * a, sign * b, -sign * z.x}, {b, sign + z.y * z.y * a, -z.y}, z};
}

LANE_FUNCTION Float3 basis_to_world(Basis basis, Float3 v) {
    return float3_step(float3_step(float3_scale(basis.x, v.x), basis.y, v.y), basis.z, v.z);
}

LANE_FUNCTION Float3 basis_to_local(Basis basis, Float3 v) {
    return (Float3){float3_dot(v, basis.x), float3_dot(v, basis.y), float3_dot(v, basis.z)};
}

// Uniform on the unit disc, by concentric squares.
LANE_FUNCTION Float2 warp_disc(Float2 u) {
    float a = 2 * u.x - 1, b = 2 * u.y - 1;
    bool wide = fabsf(a) > fabsf(b);
    float radius = wide ? a : b, across = wide ? b : a;
    Float2 turn = on_circle(ratio(across, fabsf(radius)) * (PI_F / 4));
    float major = radius * turn.x, minor = fabsf(radius) * turn.y;
    return (Float2){wide ? major : minor, wide ? minor : major};
}

// About +Z, with density z / pi.
LANE_FUNCTION Float3 warp_cosine(Float2 u) {
    Float2 p = warp_disc(u);
    return (Float3){p.x, p.y, safe_root(1 - p.x * p.x - p.y * p.y)};
}

// A cone is measured by its versine, 1 - cos of its half angle, which stays precise when it is narrow.
LANE_FUNCTION float cone_density(float versine) { return 1 / (2 * PI_F * versine); }
LANE_FUNCTION float cone_versine(float sine_squared) { return sine_squared / (1 + safe_root(1 - sine_squared)); }

// Uniform in a cone about +Z.
LANE_FUNCTION Float3 warp_cone(Float2 u, float versine) {
    Float2 p = warp_disc(u);
    float drop = (p.x * p.x + p.y * p.y) * versine, stretch = safe_root(versine * (2 - drop));
    return (Float3){p.x * stretch, p.y * stretch, 1 - drop};
}

// Uniform over a triangle's area: the weights of its second and third corners.
LANE_FUNCTION Float2 warp_triangle(Float2 u) {
    float reach = sqrtf(u.y);
    return (Float2){1 - reach, reach * u.x};
}

// The unit vector square to `from` that points along the great circle to `to`.
LANE_FUNCTION Float3 tangent_towards(Float3 from, Float3 to) {
    Float3 chord = float3_sub(to, from);
    return float3_normalize(float3_step(chord, from, -float3_dot(chord, from)));
}

// Uniform in the spherical triangle with unit corners a, b, c and the given solid angle. As in Arvo's method (1995),
// u.x cuts off a part of that area at a point between a and c, and u.y goes from b towards that point.
LANE_FUNCTION Float3 warp_spherical_triangle(Float2 u, Float3 a, Float3 b, Float3 c, float solid_angle) {
    Float3 tangent = tangent_towards(a, c);
    Float2 half_area = twice_the_angle(twice_the_angle(on_circle(u.x * solid_angle / 8)));
    // p / q is the tangent of half the arc from a to the cut.
    float p = half_area.y * (1 + float3_dot(a, b));
    float q = half_area.x * fabsf(float3_dot(a, float3_cross(b, tangent))) - half_area.y * float3_dot(b, tangent);
    Float3 cut = float3_normalize(float3_step(float3_scale(a, q * q - p * p), tangent, 2 * p * q));
    float drop = u.y * length_squared(float3_sub(cut, b)) / 2;
    return float3_step(float3_scale(b, 1 - drop), tangent_towards(b, cut), safe_root(drop * (2 - drop)));
}

// Point `index` of `count` that cover the unit square evenly: a Fibonacci lattice.
static inline Float2 spread_point(size_t index, size_t count) {
    return (Float2){fmodf(0.5f + (float)index * 0.618034f, 1), ((float)index + 0.5f) / (float)count};
}
