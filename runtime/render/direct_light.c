// Next-event estimation: shadow rays to points chosen on lights, weighed against the scattered rays that find them too.
#include "runtime/render/wavefront.h"

// Turns the samples' weights into what each would add to its pixel if nothing were in the way.
VECTORISED static void weigh_samples(LightSamples *samples, const Scattered *bsdf, const Float3s *throughput,
                                     size_t count, Floats *strength) {
    FOR_LANES(i, count) {
        Float3 light = float3_mul(float3_mul(get3(&samples->weight, i), get3(&bsdf->weight, i)), get3(throughput, i));
        light = float3_scale(light, sample_weight(samples->density.at[i], bsdf->density.at[i]));
        set3(&samples->weight, i, light);
        strength->at[i] = average(light);
    }
}

// Dims the listed samples by the cut-outs in their way.
static void shadow_partly(Wavefront *wavefront, const Rays *rays, const uint32_t *lanes, size_t count, bool *blocked) {
    Float3s *weights = &wavefront->light_samples.weight;
    float shares[BATCH];
    cutouts_transmittance(wavefront_caster(wavefront), rays, count, shares);
    for (size_t i = 0; i < count; i++) {
        set3(weights, lanes[i], float3_scale(get3(weights, lanes[i]), shares[i]));
        blocked[i] = shares[i] == 0;
    }
}

// Starts the shadow rays that go through their own surface beyond it. A light that lies short of there is that surface.
static void lead_shadows(const Scatterers *scatterers, LightSamples *samples, Float3s *origins) {
    for (size_t i = 0; i < scatterers->receivers.count; i++) {
        Float3 direction = get3(&samples->direction, i);
        float lead = scatter_lead(scatterers, i, direction);
        set3(origins, i, float3_step(get3(&scatterers->receivers.position, i), direction, lead));
        samples->reach.at[i] -= lead;
        if (!(samples->reach.at[i] > 0)) set3(&samples->weight, i, grey(0));
    }
}

static void trace_shadows(Wavefront *wavefront, const Float3s *starts, const uint32_t *lanes, size_t count,
                          bool *blocked) {
    const LightSamples *samples = &wavefront->light_samples;
    Float3s origins, directions;
    Floats reach, moments;
    for (size_t i = 0; i < count; i++) {
        set3(&origins, i, get3(starts, lanes[i]));
        set3(&directions, i, get3(&samples->direction, lanes[i]));
        reach.at[i] = samples->reach.at[lanes[i]];
    }
    bool timed = wavefront->paths->timed;
    for (size_t i = 0; timed && i < count; i++) moments.at[i] = wavefront->travellers.moment.at[lanes[i]];
    Rays rays = {COLUMNS(origins), COLUMNS(directions), reach.at, timed ? moments.at : NULL};
    if (wavefront->setting->groups.any_cutout) {
        shadow_partly(wavefront, &rays, lanes, count, blocked);
        return;
    }
    // Paths from the camera come last in a wave, so if the first lane is one, most likely all are.
    bool coherent = wavefront->travellers.sampler.depth.at[lanes[0]] == 0;
    world_occluded(&wavefront->setting->snapshot->world, &rays, count, coherent, blocked);
    wavefront->rays += count;
}

static void add_samples(Wavefront *wavefront) {
    const Travellers *travellers = &wavefront->travellers;
    LightSamples *samples = &wavefront->light_samples;
    size_t count = wavefront->scatterers.receivers.count;
    Floats strength;
    Float3s beyond;
    if (wavefront->scatterers.sheer) lead_shadows(&wavefront->scatterers, samples, &beyond);
    if (wavefront->in_volume)
        motes_evaluate(&wavefront->motes, &samples->direction, count, &wavefront->scattered);
    else
        scatter_evaluate(&wavefront->scatterers, &samples->direction, &wavefront->scattered);
    weigh_samples(samples, &wavefront->scattered, &travellers->throughput, count, &strength);

    uint32_t lanes[BATCH];
    bool blocked[BATCH];
    count = positive_lanes(&strength, count, lanes);
    if (count == 0) return;
    trace_shadows(wavefront, wavefront->scatterers.sheer ? &beyond : &wavefront->scatterers.receivers.position, lanes,
                  count, blocked);
    size_t lit = 0;
    for (size_t i = 0; i < count; i++) {
        lanes[lit] = lanes[i];
        lit += !blocked[i];
    }
    if (wavefront->setting->snapshot->medium.count > 0) shadow_by_volumes(wavefront, lanes, lit);
    for (size_t i = 0; i < lit; i++) {
        size_t lane = lanes[i];
        tile_add(&wavefront->tile, travellers->pixel.at[lane], travellers->sampler.sample.at[lane],
                 travellers->sampler.depth.at[lane] + 1, get3(&samples->weight, lane));
    }
}

void add_direct_light(Wavefront *wavefront) {
    const Setting *setting = wavefront->setting;
    const Receivers *receivers = &wavefront->scatterers.receivers;
    const Sampler *sampler = &wavefront->travellers.sampler;
    LightSamples *samples = &wavefront->light_samples;
    Float2s u;
    if (setting->lights.all.count > 0) {
        sampler_draw(sampler, DECISION_LOCAL_LIGHT, receivers->count, &u);
        const float *moments = wavefront->paths->timed ? wavefront->travellers.moment.at : NULL;
        lights_sample(&setting->lights, (LightShading){wavefront->shaders, &wavefront->light_points}, receivers,
                      moments, &u, samples);
        add_samples(wavefront);
    }
    if (setting->suns.count > 0) {
        sampler_draw(sampler, DECISION_SUN, receivers->count, &u);
        suns_sample(&setting->suns, receivers, &u, samples);
        add_samples(wavefront);
    }
    if (setting->sky.sampled) {
        sampler_draw(sampler, DECISION_SKY, receivers->count, &u);
        sky_sample(&setting->sky, &setting->snapshot->sky, wavefront->shaders, &u, receivers->count, samples);
        add_samples(wavefront);
    }
}
