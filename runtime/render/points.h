// Points on surfaces, and what their materials are there: gives shaders the inputs that they read, and runs them.
#pragma once

#include "runtime/render/shaders.h"
#include "runtime/trace/rays.h"

typedef struct {
    size_t count;
    Float3s view; // towards the viewer; the caller sets it before points_shade

    // Set by points_locate, with the meanings in Surfaces.
    const Material *materials[BATCH];
    Float3s world, facet, normal;
    Floats clearance;
    bool any_unlit, any_bump;

    // Set by points_shade.
    Floats front;                   // 1 where the view is from outside, else 0
    Floats channels[CHANNEL_COUNT]; // each within its range; an unlit material has no emission

    // Set only for shaders that read them.
    Float3s pos, deformed, color;
    Float2s uv;
    Floats edge, index, age, life;
    Float3s velocity;
} Points;

// Describes hits[order[i]] in lane i, for 1 to BATCH lanes. `rays` is NULL for hits from world_point.
void points_locate(Points *points, const Snapshot *snapshot, const Rays *rays, const Hit *hits, const uint32_t *order,
                   size_t count);
// Evaluates every channel but opacity and bump. A tape runs once for each run of neighbours that share it.
void points_shade(Points *points, Shaders *shaders);
// Evaluates only the emission.
void points_shade_emission(Points *points, Shaders *shaders);
// Evaluates only the bump's height, and only in the lanes where it varies. See bump.h.
void points_shade_height(Points *points, Shaders *shaders);
// Evaluates only the opacity, and leaves the other channels as they are.
void points_shade_opacity(Points *points, Shaders *shaders);

LANE_FUNCTION Float3 points_channel3(const Points *points, Channel first, size_t i) {
    return (Float3){points->channels[first].at[i], points->channels[first + 1].at[i],
                    points->channels[first + 2].at[i]};
}

// Whether it is mostly metal or glass, which have no diffuse lobe.
static inline bool points_specular_body(const Points *points, size_t i) {
    return (1 - points->channels[CHANNEL_METALLIC].at[i]) * (1 - points->channels[CHANNEL_TRANSMISSION].at[i]) < 0.5f;
}

// Just clear of the surface, on the side away from the viewer.
static inline Float3 points_behind(const Points *points, size_t i) {
    float side = 1 - 2 * points->front.at[i];
    return float3_step(get3(&points->world, i), get3(&points->facet, i), side * points->clearance.at[i]);
}

static inline const Material *material_of(const Snapshot *snapshot, uint32_t look) {
    return &snapshot->materials[snapshot->looks[look].material];
}

static inline Float3 material_constant_emission(const Material *material) {
    const float *emission = &material->constant[CHANNEL_EMISSION];
    return (Float3){emission[0], emission[1], emission[2]};
}
