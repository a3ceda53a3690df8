// Transforms as the tracer keeps them: in floats, like the rays, and never singular.
#pragma once

#include "runtime/math/affine.h"

// The most that one operation on floats is off by, relative to its result.
#define ROUNDING 0x1p-24

// Of a flattened thing, as a share of its width.
#define FLAT_THICKNESS 1e-4

// By columns.
typedef struct {
    Float3 x, y, z, origin;
} Placement;

// A transform that flattens gets a slight thickness, so that what it places still has two sides and normals.
// False if it leaves no area to see, or does not fit in floats.
bool placement_from(const Affine *transform, Placement *placement);

static inline Affine placement_affine(const Placement *m) {
    return (Affine){to_vec3(m->x), to_vec3(m->y), to_vec3(m->z), to_vec3(m->origin)};
}

static inline Float3 placement_vector(const Placement *m, Float3 v) {
    return float3_step(float3_step(float3_scale(m->x, v.x), m->y, v.y), m->z, v.z);
}

// Takes normals where `m` takes their surface, times its determinant.
static inline Affine affine_cofactors(const Affine *m) {
    return (Affine){vec3_cross(m->y, m->z), vec3_cross(m->z, m->x), vec3_cross(m->x, m->y), {0, 0, 0}};
}

// The Frobenius norm, without the origin: between 1 and √3 times the most that `m` stretches anything.
static inline double affine_norm(const Affine *m) {
    return sqrt(vec3_dot(m->x, m->x) + vec3_dot(m->y, m->y) + vec3_dot(m->z, m->z));
}
