// The light that paths find by following their rays, weighed against the shadow rays that could have found it too.
#include "runtime/render/wavefront.h"

static inline void add_found(Wavefront *wavefront, size_t path, Float3 radiance) {
    const Paths *paths = wavefront->paths;
    tile_add(&wavefront->tile, paths->pixel[path], paths->sample[path], paths->depth[path],
             float3_mul(radiance, paths_vector(paths->throughput, path)));
}

void add_lamps_passed(Wavefront *wavefront) {
    const Lights *lights = &wavefront->setting->lights;
    const Paths *paths = wavefront->paths;
    if (!lights->has_ball_lamp) return;
    for (size_t path = 0; path < paths->count; path++) {
        if (paths->depth[path] == 0) continue; // the camera does not see lamps
        const Hit *hit = &wavefront->hits[path];
        Probe probe = paths_probe(paths, path);
        Float3 radiance = lights_lamp_radiance(lights, &probe, hit->look == NO_HIT ? INFINITY : hit->distance);
        if (largest(radiance) > 0) add_found(wavefront, path, radiance);
    }
}

void add_sky_reached(Wavefront *wavefront, const uint32_t *order, size_t count) {
    const Setting *setting = wavefront->setting;
    const Sky *sky = &setting->snapshot->sky;
    if (!sky->shader.tape && largest(sky->color) == 0 && setting->suns.count == 0) return;

    Float3s *directions = &wavefront->scattered.direction, sky_light;
    for (size_t i = 0; sky->shader.tape && i < count; i++)
        set3(directions, i, paths_vector(wavefront->paths->direction, order[i]));
    sky_radiance(sky, wavefront->shaders, directions, count, &sky_light);
    for (size_t i = 0; i < count; i++) {
        Probe probe = paths_probe(wavefront->paths, order[i]);
        float weight =
            setting->sky.sampled ? sample_weight(probe.density, sky_density(&setting->sky, probe.direction)) : 1;
        add_found(wavefront, order[i], float3_step(suns_radiance(&setting->suns, &probe), get3(&sky_light, i), weight));
    }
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
