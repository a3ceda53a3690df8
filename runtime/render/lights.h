// Local lights: lamps, and the triangles and spheres of the world that emit. An emitter that is not among them (a
// plane, or a mesh past the limit) still lights whatever rays hit it. One that moves is sampled where it is at each
// path's moment.
#pragma once

#include "lang/base/array.h"
#include "lang/base/map.h"
#include "runtime/render/light_samples.h"
#include "runtime/render/light_shapes.h"
#include "runtime/render/light_tree.h"

typedef struct {
    LightShape shape;
    LightType type;
    bool textured;                            // a shader gives its radiance
    bool moves;                               // while the shutter is open; `shape` is then for the middle of it
    uint32_t layer, instance, part, triangle; // where it is in the world, unless it is a lamp
} Light;

// A zeroed one is empty.
typedef struct {
    const Snapshot *snapshot;
    ARRAY(Light) all;
    LightTree tree;
    Map first_of_part; // by light_part_key: the light of its first triangle
    bool has_ball_lamp;
} Lights;

// Working memory for the shaders of textured lights.
typedef struct {
    Shaders *shaders;
    Points *points;
} LightShading;

// The lights borrow the snapshot.
Lights lights_create(const Snapshot *snapshot, LightShading shading);
void lights_free(Lights *lights);

// There is at least one light. `moments` are the receivers', or NULL, as in Rays.
void lights_sample(const Lights *lights, LightShading shading, const Receivers *receivers, const float *moments,
                   const Float2s *u, LightSamples *out);
// The share of an emitter's radiance that counts for a ray that hit it, weighed against lights_sample.
float lights_hit_weight(const Lights *lights, const Probe *probe, const Hit *hit);
// The radiance of the lamps that a ray passes through within `reach`, weighed likewise.
Float3 lights_lamp_radiance(const Lights *lights, const Probe *probe, float reach);

// The radiance of up to BATCH textured lights. `spots` are points on them: (u, v, 0) on a triangle, as in a Hit, or a
// point of the unit sphere. shading.points->view holds the directions that they are seen from.
void lights_shade(const Lights *lights, LightShading shading, const uint32_t *which, const Float3 *spots, size_t count,
                  Float3 *radiance);
// Spot `index` of `count`, spread evenly over the light and seen from straight outside it.
Float3 light_survey_spot(const Light *light, size_t index, size_t count, Float3 *view);
uint64_t light_part_key(uint32_t layer, uint32_t instance, uint32_t part);
