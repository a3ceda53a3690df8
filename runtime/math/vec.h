// Vectors: Vec3 in doubles for building scenes, Float2 and Float3 for bulk data.
#pragma once

#include <math.h>
#include <stdbool.h>

#define PI 3.14159265358979323846
#define PI_F 3.14159265358979323846f

typedef struct {
    double x, y, z;
} Vec3;

typedef struct {
    float x, y;
} Float2;

typedef struct {
    float x, y, z;
} Float3;

static inline double radians(double angle) { return angle * (PI / 180); }
static inline double degrees(double angle) { return angle * (180 / PI); }

// The same algebra for both precisions: vec3_add, float3_add and so on. A zero vector normalises to zero.
#define VECTOR_ALGEBRA(Type, prefix, Real, root)                                                                       \
    static inline Type prefix##_add(Type a, Type b) { return (Type){a.x + b.x, a.y + b.y, a.z + b.z}; }                \
    static inline Type prefix##_sub(Type a, Type b) { return (Type){a.x - b.x, a.y - b.y, a.z - b.z}; }                \
    static inline Type prefix##_mul(Type a, Type b) { return (Type){a.x * b.x, a.y * b.y, a.z * b.z}; }                \
    static inline Type prefix##_scale(Type a, Real k) { return (Type){a.x * k, a.y * k, a.z * k}; }                    \
    static inline Type prefix##_step(Type from, Type along, Real k) {                                                  \
        return prefix##_add(from, prefix##_scale(along, k));                                                           \
    }                                                                                                                  \
    static inline Type prefix##_lerp(Type a, Type b, Real t) { return prefix##_step(a, prefix##_sub(b, a), t); }       \
    static inline Real prefix##_dot(Type a, Type b) { return a.x * b.x + a.y * b.y + a.z * b.z; }                      \
    static inline Type prefix##_cross(Type a, Type b) {                                                                \
        return (Type){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};                            \
    }                                                                                                                  \
    static inline Real prefix##_length(Type a) { return root(prefix##_dot(a, a)); }                                    \
    static inline Type prefix##_normalize(Type a) {                                                                    \
        Real length = prefix##_length(a);                                                                              \
        return prefix##_scale(a, length > 0 ? 1 / length : 0);                                                         \
    }                                                                                                                  \
    static inline Type prefix##_min(Type a, Type b) {                                                                  \
        return (Type){a.x < b.x ? a.x : b.x, a.y < b.y ? a.y : b.y, a.z < b.z ? a.z : b.z};                            \
    }                                                                                                                  \
    static inline Type prefix##_max(Type a, Type b) {                                                                  \
        return (Type){a.x > b.x ? a.x : b.x, a.y > b.y ? a.y : b.y, a.z > b.z ? a.z : b.z};                            \
    }                                                                                                                  \
    static inline bool prefix##_equal(Type a, Type b) { return a.x == b.x && a.y == b.y && a.z == b.z; }               \
    static inline bool prefix##_is_finite(Type a) { return isfinite(a.x) && isfinite(a.y) && isfinite(a.z); }

VECTOR_ALGEBRA(Vec3, vec3, double, sqrt)
VECTOR_ALGEBRA(Float3, float3, float, sqrtf)
#undef VECTOR_ALGEBRA

static inline Vec3 vec3_abs(Vec3 v) { return (Vec3){fabs(v.x), fabs(v.y), fabs(v.z)}; }
static inline double vec3_sum(Vec3 v) { return v.x + v.y + v.z; }
// The part of v at right angles to a unit vector.
static inline Vec3 vec3_across(Vec3 v, Vec3 unit) { return vec3_step(v, unit, -vec3_dot(v, unit)); }

static inline Float3 to_float3(Vec3 v) { return (Float3){(float)v.x, (float)v.y, (float)v.z}; }
static inline Vec3 to_vec3(Float3 v) { return (Vec3){v.x, v.y, v.z}; }
