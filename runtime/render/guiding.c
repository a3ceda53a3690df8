// Gathers the denoiser's guides: what each path first saw, looking through clear mirrors and glass.
#include "runtime/render/wavefront.h"

// A smoother surface shows a picture of something else, which the denoiser must keep sharp.
#define CLEAR_ROUGHNESS 0.08f

static bool is_clear(const Points *points, size_t i) {
    return points->channels[CHANNEL_ROUGHNESS].at[i] < CLEAR_ROUGHNESS && points_specular_body(points, i) &&
           !points->materials[i]->unlit;
}

static Float3 held_to_one(Float3 color) { return (Float3){saturate(color.x), saturate(color.y), saturate(color.z)}; }

void guide_by_surfaces(Wavefront *wavefront) {
    const Points *points = &wavefront->points;
    Travellers *travellers = &wavefront->travellers;
    for (size_t i = 0; i < points->count; i++) {
        if (!(travellers->flags.at[i] & PATH_GUIDING) || is_clear(points, i)) continue;
        Float3 glow = float3_scale(points_channel3(points, CHANNEL_EMISSION, i), points->front.at[i]);
        Float3 albedo = held_to_one(float3_add(points_channel3(points, CHANNEL_COLOR, i), glow));
        Float3 throughput = get3(&travellers->throughput, i);
        float share = wavefront_is_whitted(wavefront) ? average(throughput) : 1; // its sample has several branches
        tile_guide(&wavefront->tile, travellers->pixel.at[i], float3_mul(albedo, throughput),
                   float3_scale(get3(&wavefront->scatterers.normal, i), share));
        travellers->flags.at[i] &= ~(uint32_t)PATH_GUIDING;
    }
}

void guide_by_sky(Wavefront *wavefront, const uint32_t *order, const Float3s *radiance, size_t count) {
    const Paths *paths = wavefront->paths;
    for (size_t i = 0; i < count; i++) {
        size_t path = order[i];
        if (!(paths->flags[path] & PATH_GUIDING)) continue;
        Float3 albedo = float3_mul(held_to_one(get3(radiance, i)), paths_vector(paths->throughput, path));
        tile_guide(&wavefront->tile, paths->pixel[path], albedo, grey(0));
    }
}
