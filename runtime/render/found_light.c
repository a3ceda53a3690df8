// The light that paths find by following their rays, weighed against the shadow rays that could have found it too.
#include "runtime/render/wavefront.h"

void add_lamps_passed(Wavefront *wavefront) {
    const Lights *lights = &wavefront->setting->lights;
    const Paths *paths = wavefront->paths;
    if (!lights->has_ball_lamp || wavefront_is_whitted(wavefront)) return;
    for (size_t path = 0; path < paths->count; path++) {
        if (paths->depth[path] == 0) continue; // the camera does not see lamps
        const Hit *hit = &wavefront->hits[path];
        Probe probe = paths_probe(paths, path);
        Float3 radiance = lights_lamp_radiance(lights, &probe, hit->look == NO_HIT ? INFINITY : hit->distance);
        if (largest(radiance) > 0) add_found(wavefront, path, radiance);
    }
}

static void add_sky(Wavefront *wavefront, const uint32_t *order, const Float3s *directions, size_t count) {
    const SkyTable *table = &wavefront->setting->sky;
    Float3s radiance;
    sky_radiance(&wavefront->setting->snapshot->sky, wavefront->shaders, directions, count, &radiance);
    if (wavefront->tile.film->denoise) guide_by_sky(wavefront, order, &radiance, count);
    for (size_t i = 0; table->sampled && i < count; i++) {
        float density = wavefront->paths->density[order[i]];
        if (density == 0) continue;
        float weight = sample_weight(density, sky_density(table, get3(directions, i)));
        set3(&radiance, i, float3_scale(get3(&radiance, i), weight));
    }
    for (size_t i = 0; i < count; i++) add_found(wavefront, order[i], get3(&radiance, i));
}

static void add_suns(Wavefront *wavefront, const uint32_t *order, const Float3s *directions, size_t count) {
    const Suns *suns = &wavefront->setting->suns;
    uint32_t lanes[BATCH];
    for (size_t i = 0, seen = suns_in_sight(suns, directions, count, lanes); i < seen; i++) {
        Probe probe = paths_probe(wavefront->paths, order[lanes[i]]);
        // In Whitted's method, a highlight stands for the sun's reflection.
        if (wavefront_is_whitted(wavefront) && wavefront->paths->depth[order[lanes[i]]] > 0) continue;
        add_found(wavefront, order[lanes[i]], suns_radiance(suns, &probe));
    }
}

// Camera rays leave a hole in the picture. Lists the other paths, and returns how many there are.
static size_t add_holes(Wavefront *wavefront, const uint32_t *order, size_t count, uint32_t *others) {
    const Paths *paths = wavefront->paths;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t path = order[i];
        if (paths->depth[path] > 0)
            others[kept++] = path;
        else
            tile_uncover(&wavefront->tile, paths->pixel[path], paths->sample[path],
                         average(paths_vector(paths->throughput, path)));
    }
    return kept;
}

void add_sky_reached(Wavefront *wavefront, const uint32_t *order, size_t count) {
    uint32_t scattered[BATCH];
    if (wavefront->tile.film->transparent) {
        count = add_holes(wavefront, order, count, scattered);
        order = scattered;
    }
    const Sky *sky = &wavefront->setting->snapshot->sky;
    bool has_sky = sky->shader.tape || largest(sky->color) > 0, has_sun = wavefront->setting->suns.count > 0;
    if (count == 0 || (!has_sky && !has_sun)) return;
    Float3s *directions = &wavefront->escaping;
    for (size_t i = 0; i < count; i++) set3(directions, i, paths_vector(wavefront->paths->direction, order[i]));
    if (has_sky) add_sky(wavefront, order, directions, count);
    if (has_sun) add_suns(wavefront, order, directions, count);
}

VECTORISED static void measure_glow(const Points *points, Floats *glow) {
    FOR_LANES(i, points->count)
    glow->at[i] = points->front.at[i] * largest(points_channel3(points, CHANNEL_EMISSION, i));
}

void add_emission_hit(Wavefront *wavefront, const uint32_t *order) {
    const Points *points = &wavefront->points;
    Floats glow;
    uint32_t lanes[BATCH];
    measure_glow(points, &glow);
    for (size_t i = 0, count = positive_lanes(&glow, points->count, lanes); i < count; i++) {
        size_t path = order[lanes[i]];
        Probe probe = paths_probe(wavefront->paths, path);
        float weight = lights_hit_weight(&wavefront->setting->lights, &probe, &wavefront->hits[path]);
        add_found(wavefront, path, float3_scale(points_channel3(points, CHANNEL_EMISSION, lanes[i]), weight));
    }
}

void add_unlit_hit(Wavefront *wavefront, const uint32_t *order) {
    const Points *points = &wavefront->points;
    for (size_t i = 0; i < points->count; i++) {
        if (!points->materials[i]->unlit) continue;
        if (wavefront->travellers.flags.at[i] & PATH_IMAGING)
            add_found(wavefront, order[i], points_channel3(points, CHANNEL_COLOR, i));
        set3(&wavefront->travellers.throughput, i, grey(0));
    }
}
