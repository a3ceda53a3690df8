// The path tracer. One thread keeps a wave of paths in flight for one tile, and each step takes all of them one ray on:
//
//   refill from the camera -> trace, and on through cut-outs -> group the hits -> for each batch: run shaders, add the
//   light that the rays found (found_light.c), send shadow rays (direct_light.c), scatter, and keep the paths that
//   survive.
#pragma once

#include "runtime/render/beacons.h"
#include "runtime/render/cutouts.h"
#include "runtime/render/groups.h"
#include "runtime/render/lights.h"
#include "runtime/render/sky.h"
#include "runtime/render/suns.h"
#include "runtime/render/tile.h"

// A snapshot and what is worked out from it before drawing. Threads only read it.
typedef struct {
    const Snapshot *snapshot;
    Groups groups;
    Lights lights;
    Suns suns;
    SkyTable sky;
    Beacons beacons;     // only for Whitted's method
    AlbedoTable *albedo; // NULL until a material needs it
} Setting;

// One thread's working memory. Zero it, and set the first two fields.
typedef struct {
    const Setting *setting;
    Shaders *shaders;
    uint64_t rays; // traced so far

    Tile tile;
    Paths waves[2], *paths, *survivors;
    Hit hits[WAVE];
    Outcomes outcomes;
    ARRAY(Branch) branches; // that wait for a wave, in Whitted's method

    // The batch at hand.
    Float3s escaping; // the directions of paths that left the scene
    Travellers travellers;
    Points points, light_points;
    Scatterers scatterers;
    Scattered scattered;
    LightSamples light_samples;
} Wavefront;

static inline Caster wavefront_caster(Wavefront *wavefront) {
    return (Caster){wavefront->setting->snapshot, wavefront->shaders, &wavefront->light_points, &wavefront->rays, NULL};
}

static inline bool wavefront_is_whitted(const Wavefront *wavefront) {
    return wavefront->tile.film->method == METHOD_WHITTED;
}

void wavefront_begin(Wavefront *wavefront, size_t tile_index);
// A millisecond or so of work. False when the tile is finished.
bool wavefront_step(Wavefront *wavefront);

// Adds the light of the lamps that the wave's rays passed through.
void add_lamps_passed(Wavefront *wavefront);
// Adds the light of the sky and the suns, for up to BATCH paths that left the scene.
void add_sky_reached(Wavefront *wavefront, const uint32_t *order, size_t count);
// Adds the emission of the batch's points, which the paths in `order` hit.
void add_emission_hit(Wavefront *wavefront, const uint32_t *order);
// Adds the colour of those of them that are unlit, and ends their paths.
void add_unlit_hit(Wavefront *wavefront, const uint32_t *order);
// Adds the light that reaches the batch's scatterers straight from each family of lights.
void add_direct_light(Wavefront *wavefront);

// Gives the denoiser the batch's scatterers, for the paths that are still guiding.
void guide_by_surfaces(Wavefront *wavefront);
// The same for paths that left the scene, and found this radiance.
void guide_by_sky(Wavefront *wavefront, const uint32_t *order, const Float3s *radiance, size_t count);
