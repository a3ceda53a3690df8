#include "runtime/render/wavefront.h"

#include "runtime/render/bump.h"
#include "runtime/render/camera.h"
#include "runtime/render/whitted.h"

// All paths that have scattered this often play Russian roulette.
enum { ROULETTE_DEPTH = 3 };

// From their second scattering on, so do those whose mean throughput is below this.
#define FAINT_THROUGHPUT 0.2f

// Metal and glass up to this roughness still show a picture of what is around them.
#define IMAGING_ROUGHNESS 0.4f

void wavefront_begin(Wavefront *wavefront, size_t tile_index) {
    tile_begin(&wavefront->tile, wavefront->setting->snapshot, tile_index);
    wavefront->paths = &wavefront->waves[0];
    wavefront->survivors = &wavefront->waves[1];
    wavefront->paths->count = wavefront->branches.count = 0;
    wavefront->paths->timed = wavefront->survivors->timed = wavefront->tile.film->shutter > 0;
}

static void refill(Wavefront *wavefront) {
    const Snapshot *snapshot = wavefront->setting->snapshot;
    Travellers *fresh = &wavefront->travellers;
    Float2s places = {0};
    Float3s origins, directions;
    uint32_t flags = PATH_IMAGING | (snapshot->film.denoise ? PATH_GUIDING : 0);
    for (;;) {
        size_t room = next_batch(WAVE - wavefront->paths->count);
        size_t count = tile_take(&wavefront->tile, room, &fresh->pixel, &places, &fresh->sampler);
        if (count == 0) return;
        if (wavefront->paths->timed) camera_moments(&snapshot->film, &fresh->sampler, count, &fresh->moment);
        camera_rays(&snapshot->camera, &snapshot->film, &fresh->sampler, &places, count, &origins, &directions);
        paths_start(wavefront->paths, fresh, &origins, &directions, flags, count);
    }
}

static void trace(Wavefront *wavefront, size_t first, size_t end, bool from_camera) {
    if (first == end) return;
    Rays rays = paths_rays(wavefront->paths, first);
    world_intersect(&wavefront->setting->snapshot->world, &rays, end - first, from_camera, wavefront->hits + first);
    wavefront->rays += end - first;
    for (size_t path = first; from_camera && path < end; path++)
        wavefront->tile.pixels[wavefront->paths->pixel[path]].scattered |= wavefront->hits[path].look != NO_HIT;
}

static void pass_cutouts(Wavefront *wavefront) {
    const Paths *paths = wavefront->paths;
    Sampler *sampler = &wavefront->travellers.sampler;
    for (size_t first = 0; first < paths->count; first += BATCH) {
        size_t count = next_batch(paths->count - first);
        Rays rays = paths_rays(paths, first);
        Float2s u;
        float shares[BATCH];
        if (wavefront_is_whitted(wavefront)) {
            for (size_t i = 0; i < count; i++) u.x.at[i] = 1 - WHITTED_LEAST_OPACITY;
        } else {
            paths_samplers(paths, first, count, sampler);
            sampler_draw(sampler, DECISION_OPACITY, count, &u);
        }
        cutouts_pass(wavefront_caster(wavefront), &rays, u.x.at, count, wavefront->hits + first, shares);
    }
}

VECTORISED static void reverse_directions(Float3s *directions, size_t count) {
    FOR_LANES(i, count) set3(directions, i, float3_scale(get3(directions, i), -1));
}

// Paths that came only for the emission carry nothing further.
VECTORISED static void end_spent_paths(Travellers *travellers, uint32_t bounces, size_t count) {
    FOR_LANES(i, count) {
        bool spent = travellers->sampler.depth.at[i] >= bounces;
        set3(&travellers->throughput, i, choose3(spent, grey(0), get3(&travellers->throughput, i)));
    }
}

// A long path goes on by the square root of its throughput, which costs less noise than ending it in proportion. A
// short one is at risk only if it is faint, and not at a mirror, whose picture is free of noise otherwise.
LANE_FUNCTION float survival_chance(Float3 throughput, uint32_t depth, float density) {
    float early = choose((depth > 0) & (density > 0), average(throughput) * (1 / FAINT_THROUGHPUT), 1);
    return lesser(choose(depth < ROULETTE_DEPTH, early, safe_root(largest(throughput))), 1);
}

// Takes on the weight of the scattering. `strength` is 0 for a path that ends.
VECTORISED static void play_roulette(Travellers *travellers, const Scattered *scattered, const Floats *u, size_t count,
                                     Floats *strength) {
    FOR_LANES(i, count) {
        Float3 throughput = float3_mul(get3(&travellers->throughput, i), get3(&scattered->weight, i));
        float peak = largest(throughput);
        float chance = survival_chance(throughput, travellers->sampler.depth.at[i], scattered->density.at[i]);
        set3(&travellers->throughput, i, float3_scale(throughput, ratio(1, chance)));
        strength->at[i] = choose(u->at[i] < chance, peak, 0);
    }
}

void keep_survivors(Wavefront *wavefront, size_t count) {
    Travellers *travellers = &wavefront->travellers;
    Float2s u;
    Floats strength;
    uint32_t lanes[BATCH];
    sampler_draw(&travellers->sampler, DECISION_ROULETTE, count, &u);
    play_roulette(travellers, &wavefront->scattered, &u.x, count, &strength);
    paths_append(wavefront->survivors, travellers, &wavefront->scatterers.receivers, &wavefront->scattered, lanes,
                 positive_lanes(&strength, count, lanes));
}

static void end_imaging(Travellers *travellers, const Points *points, const Scattered *scattered) {
    for (size_t i = 0; i < points->count; i++) {
        bool mirrors =
            points_specular_body(points, i) && points->channels[CHANNEL_ROUGHNESS].at[i] <= IMAGING_ROUGHNESS;
        if (!mirrors && scattered->density.at[i] > 0) travellers->flags.at[i] &= ~(uint32_t)PATH_IMAGING;
    }
}

static void scatter(Wavefront *wavefront, size_t count) {
    Travellers *travellers = &wavefront->travellers;
    Float2s u;
    sampler_draw(&travellers->sampler, DECISION_SCATTER, count, &u);
    scatter_sample(&wavefront->scatterers, &u, &wavefront->scattered);
    if (wavefront->setting->groups.any_unlit) end_imaging(travellers, &wavefront->points, &wavefront->scattered);
    keep_survivors(wavefront, count);
}

static void shade(Wavefront *wavefront, const uint32_t *order, size_t count) {
    const Setting *setting = wavefront->setting;
    Points *points = &wavefront->points;
    Rays rays = paths_rays(wavefront->paths, 0);
    paths_load(wavefront->paths, order, count, &wavefront->travellers, &points->view);
    reverse_directions(&points->view, count);
    points_locate(points, setting->snapshot, &rays, wavefront->hits, order, count);
    points_shade(points, wavefront->shaders);
    bool whitted = wavefront_is_whitted(wavefront);
    if (whitted && setting->groups.any_cutout) whitted_split_at_cutouts(wavefront, order);
    bump_normals(points, wavefront->shaders, setting->snapshot, wavefront->hits, order);
    add_emission_hit(wavefront, order);
    scatter_prepare(&wavefront->scatterers, points, setting->albedo);
    if (setting->snapshot->film.denoise) guide_by_surfaces(wavefront);
    if (points->any_unlit) add_unlit_hit(wavefront, order);

    end_spent_paths(&wavefront->travellers, (uint32_t)setting->snapshot->film.bounces, count);
    if (whitted) {
        whitted_shade(wavefront, order);
    } else {
        add_direct_light(wavefront);
        scatter(wavefront, count);
    }
}

bool wavefront_step(Wavefront *wavefront) {
    Paths *paths = wavefront->paths;
    whitted_resume(wavefront);
    size_t scattered = paths->count;
    refill(wavefront);
    if (paths->count == 0) return tile_next_round(&wavefront->tile);
    trace(wavefront, 0, scattered, false);
    trace(wavefront, scattered, paths->count, true);
    if (wavefront->setting->groups.any_cutout) pass_cutouts(wavefront);
    wavefront->survivors->count = 0;
    if (wavefront->setting->snapshot->medium.count > 0) cross_volumes(wavefront);
    add_lamps_passed(wavefront);

    Outcomes *outcomes = &wavefront->outcomes;
    groups_sort(&wavefront->setting->groups, wavefront->setting->snapshot, paths, wavefront->hits, outcomes);
    for (size_t first = 0; first < outcomes->escaped_count; first += BATCH)
        add_sky_reached(wavefront, outcomes->escaped + first, next_batch(outcomes->escaped_count - first));
    for (size_t first = 0; first < outcomes->landed_count; first += BATCH)
        shade(wavefront, outcomes->landed + first, next_batch(outcomes->landed_count - first));

    wavefront->paths = wavefront->survivors;
    wavefront->survivors = paths;
    return true;
}
