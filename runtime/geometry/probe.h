// Asks a field of @pos, which is negative inside a solid, for its values and slopes. The field is read only inside a
// box that is centred on the origin. It need not be a true distance, and may be infinite, but not NaN.
#pragma once

#include "runtime/geometry/field.h"

// For one thread at a time. Inside a task of the pool it stays on that thread; otherwise it uses them all.
typedef struct {
    Pool *pool;
    Shader shader;
    Float3 half; // the box's greatest corner
    bool saw_nan;
    Float3 nan_place; // the first
} Probe;

static inline Float3 probe_clamp(const Probe *probe, Float3 point) {
    return float3_min(float3_max(point, float3_scale(probe->half, -1)), probe->half);
}

// The points must be in the box. The values are finite: NaN is noted, and reads as outside.
void probe_values(Probe *probe, const Float3 *points, size_t count, float *values);
// By central differences, over a step so small that it seldom straddles a crease.
void probe_gradients(Probe *probe, const Float3 *points, size_t count, Vec3 *gradients);
