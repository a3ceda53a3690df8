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
#include "runtime/render/motes.h"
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
    Motes motes;
    bool in_volume; // the motes do the scattering, and of the scatterers only the receivers are set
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

// Adds radiance that comes back along a path's ray.
static inline void add_found(Wavefront *wavefront, size_t path, Float3 radiance) {
    const Paths *paths = wavefront->paths;
    tile_add(&wavefront->tile, paths->pixel[path], paths->sample[path], paths->depth[path],
             float3_mul(radiance, paths_vector(paths->throughput, path)));
}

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

// Sends the batch's paths on as `scattered` says, or ends them.
void keep_survivors(Wavefront *wavefront, size_t count);

// Adds the light of the volumes along the wave's rays. A ray that ends in one is scattered, and its hit is STOPPED.
void cross_volumes(Wavefront *wavefront);
// Dims the listed light samples by the volumes in their way.
void shadow_by_volumes(Wavefront *wavefront, const uint32_t *lanes, size_t count);

// Gives the denoiser the batch's scatterers, for the paths that are still guiding.
void guide_by_surfaces(Wavefront *wavefront);
// The same for paths that left the scene, and found this radiance.
void guide_by_sky(Wavefront *wavefront, const uint32_t *order, const Float3s *radiance, size_t count);
