// What shaders may read of a hit beyond its point and normals: @pos, @deformed, @uv, @color and @edge.
#pragma once

#include "runtime/trace/hierarchy.h"
#include "runtime/trace/rays.h"

// A point of a piece, in the space of the piece's hierarchy until it is carried out of its copy.
typedef struct {
    Float3 point, facet, normal;
    float clearance;
} Spot;

// Writes the wanted ones in place i of `out`.
void attributes_write(const Hit *hit, const Spot *spot, Inputs wanted, const Surfaces *out, size_t i);

static inline Float3 interpolate(const Float3 *values, const uint32_t corners[3], float u, float v) {
    Float3 first = values[corners[0]];
    return float3_step(float3_step(first, float3_sub(values[corners[1]], first), u),
                       float3_sub(values[corners[2]], first), v);
}

static inline void store_float3(float *const arrays[3], size_t i, Float3 value) {
    arrays[0][i] = value.x;
    arrays[1][i] = value.y;
    arrays[2][i] = value.z;
}

// One of two square unit directions along the unit sphere, for a `side` of 0 or 1.
static inline Vec3 sphere_tangent(Vec3 point, int side) {
    Vec3 first = vec3_normalize(vec3_cross(fabs(point.y) < 0.9 ? (Vec3){0, 1, 0} : (Vec3){1, 0, 0}, point));
    return side == 0 ? first : vec3_cross(point, first);
}
