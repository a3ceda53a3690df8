// The shapes of local lights, as one point sees them: how to aim at each, and with what density a direction is chosen.
#pragma once

#include "runtime/render/warp.h"

typedef enum { LIGHT_TRIANGLE, LIGHT_SPHERE, LIGHT_LAMP } LightType;

// Only floats, so that it can be gathered into columns.
typedef struct {
    Float3 origin; // a triangle's first corner, or the centre
    // A triangle's edges from that corner, then its outward unit normal; the columns of a sphere's transform; or for a
    // lamp, its LampForm and the way that it points.
    Basis axes;
    Float3 emission; // radiance, or white where a shader gives that; a lamp's intensity
} LightShape;

typedef struct {
    Float3 direction;
    float distance;
    float facing;  // the cosine at the light
    float spread;  // the emission times this is radiance over density; 0 where the light does not shine
    float density; // by solid angle; 0 for a point
} LightAim;

// A triangle that covers fewer steradians is sampled by area, which is then as good and more precise.
#define SMALL_SOLID_ANGLE 0.01f

typedef struct {
    Float3 a, b, c; // unit vectors to the corners
    float height;   // of the viewer over the outside face
    float area, solid_angle;
} TriangleView;

LANE_FUNCTION TriangleView triangle_view(LightShape shape, Float3 from) {
    Float3 a = float3_sub(shape.origin, from), b = float3_add(a, shape.axes.x), c = float3_add(a, shape.axes.y);
    float to_a = 1 / float3_length(a), to_b = 1 / float3_length(b), to_c = 1 / float3_length(c);
    TriangleView view = {.a = float3_scale(a, to_a),
                         .b = float3_scale(b, to_b),
                         .c = float3_scale(c, to_c),
                         .height = -float3_dot(a, shape.axes.z),
                         .area = fabsf(float3_dot(float3_cross(shape.axes.x, shape.axes.y), shape.axes.z)) / 2};
    // Van Oosterom and Strackee's formula.
    float cosines = float3_dot(view.a, view.b) + float3_dot(view.b, view.c) + float3_dot(view.c, view.a);
    view.solid_angle = 2 * lane_atan2(2 * view.area * to_a * to_b * (view.height * to_c), 1 + cosines);
    return view;
}

// For a direction that meets the plane of the triangle at the cosine `facing`.
LANE_FUNCTION float triangle_density(TriangleView view, float facing) {
    float by_area = square(view.height / facing) / (facing * view.area), by_angle = 1 / view.solid_angle;
    float density = view.solid_angle > SMALL_SOLID_ANGLE ? by_angle : by_area;
    return lesser(view.height, facing) > 0 ? density : 0;
}

LANE_FUNCTION LightAim triangle_aim(LightShape shape, Float3 from, Float2 u) {
    TriangleView view = triangle_view(shape, from);
    Float2 weights = warp_triangle(u);
    Float3 by_area = float3_add(float3_sub(shape.origin, from),
                                float3_step(float3_scale(shape.axes.x, weights.x), shape.axes.y, weights.y));
    Float3 by_angle = warp_spherical_triangle(u, view.a, view.b, view.c, view.solid_angle);
    Float3 direction = float3_normalize(choose3(view.solid_angle > SMALL_SOLID_ANGLE, by_angle, by_area));
    float facing = -float3_dot(direction, shape.axes.z), density = triangle_density(view, facing);
    return (LightAim){direction, view.height / facing, facing, ratio(1, density), density};
}

LANE_FUNCTION float basis_volume(Basis axes) { return float3_dot(axes.x, float3_cross(axes.y, axes.z)); }

// Undoes basis_to_world for axes of any length and slant.
LANE_FUNCTION Float3 basis_solve(Basis axes, Float3 v) {
    Basis cofactors = {float3_cross(axes.y, axes.z), float3_cross(axes.z, axes.x), float3_cross(axes.x, axes.y)};
    return float3_scale(basis_to_local(cofactors, v), 1 / basis_volume(axes));
}

// The mean of the areas of its outlines along its three axes.
LANE_FUNCTION float sphere_outline(LightShape shape) {
    Basis axes = shape.axes;
    return PI_F / 3 *
           (float3_length(float3_cross(axes.x, axes.y)) + float3_length(float3_cross(axes.y, axes.z)) +
            float3_length(float3_cross(axes.z, axes.x)));
}

// The cone that a sphere fills, seen from outside; from inside, every direction.
LANE_FUNCTION float ball_versine(float radius_squared, float distance_squared) {
    float versine = cone_versine(radius_squared / distance_squared);
    return distance_squared > radius_squared ? versine : 2;
}

// A sphere's cone is sampled in its own space, so it may be stretched in any way. `stretch` is the length in the world
// of the direction's unit vector in that space.
LANE_FUNCTION float sphere_density(LightShape shape, Float3 from, float stretch) {
    float distance_squared = length_squared(basis_solve(shape.axes, float3_sub(shape.origin, from)));
    float density = cone_density(ball_versine(1, distance_squared)) * (stretch * stretch * stretch) /
                    fabsf(basis_volume(shape.axes));
    return distance_squared > 1 ? density : 0;
}

LANE_FUNCTION LightAim sphere_aim(LightShape shape, Float3 from, Float2 u) {
    Float3 offset = basis_solve(shape.axes, float3_sub(shape.origin, from));
    float distance_squared = length_squared(offset);
    Float3 turn = warp_cone(u, ball_versine(1, distance_squared));
    Float3 direction = basis_to_world(shape.axes, basis_to_world(basis_about(float3_normalize(offset)), turn));
    float stretch = float3_length(direction), density = sphere_density(shape, from, stretch);
    float facing = safe_root(1 - distance_squared * (square(turn.x) + square(turn.y)));
    float distance = (sqrtf(distance_squared) * turn.z - facing) * stretch;
    return (LightAim){float3_scale(direction, 1 / stretch), distance, facing, ratio(1, density), density};
}

typedef struct {
    float radius;
    float cos_outer, cos_inner; // its light fades in between these angles from its axis
} LampForm;

LANE_FUNCTION Basis lamp_axes(LampForm form, Float3 direction) {
    return (Basis){.x = {form.radius, form.cos_outer, form.cos_inner}, .z = direction};
}

LANE_FUNCTION LampForm lamp_form(LightShape shape) {
    return (LampForm){shape.axes.x.x, shape.axes.x.y, shape.axes.x.z};
}

// A lamp is a ball of even radiance, which its cone dims as a whole. It casts no shadow, and glows inside too.
typedef struct {
    Float3 towards;
    float distance, versine;
    float spread, density; // as in a LightAim
} LampView;

LANE_FUNCTION LampView lamp_view(LightShape shape, Float3 from) {
    LampForm form = lamp_form(shape);
    Float3 offset = float3_sub(shape.origin, from);
    float distance_squared = length_squared(offset), radius_squared = square(form.radius);
    Float3 towards = choose3(distance_squared > 0, float3_normalize(offset), shape.axes.z);
    float inside = -float3_dot(towards, shape.axes.z) - form.cos_outer;
    float fade = saturate(inside / greater(form.cos_inner - form.cos_outer, 1e-9f));
    float versine = ball_versine(radius_squared, distance_squared), density = cone_density(versine);
    float as_ball = 2 * versine / radius_squared, as_point = ratio(1, distance_squared);
    bool sized = (form.radius > 0 ? versine : 0) > 1e-9f;
    return (LampView){towards, sqrtf(distance_squared), versine,
                      fade * fade * (3 - 2 * fade) * (sized ? as_ball : as_point), sized ? density : 0};
}

// Where a ray meets the ball, given how far along it the centre lies and the square of how far to the side.
LANE_FUNCTION float lamp_distance(float radius, float along, float aside_squared) {
    float half_chord = safe_root(square(radius) - aside_squared);
    return along > half_chord ? along - half_chord : along + half_chord;
}

LANE_FUNCTION LightAim lamp_aim(LightShape shape, Float3 from, Float2 u) {
    LampView view = lamp_view(shape, from);
    Float3 turn = warp_cone(u, view.versine);
    float distance = lamp_distance(lamp_form(shape).radius, view.distance * turn.z,
                                   square(view.distance) * (square(turn.x) + square(turn.y)));
    return (LightAim){basis_to_world(basis_about(view.towards), turn), distance, 1, view.spread, view.density};
}
