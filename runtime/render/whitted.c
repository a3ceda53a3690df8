#include "runtime/render/whitted.h"

#include "runtime/render/glass.h"

#define FAINTEST_BRANCH 1e-3f    // one that carries less is not followed
#define SHARP_ROUGHNESS 0.1f     // a reflection is whole up to this roughness...
#define BLURRED_ROUGHNESS 0.4f   // ...and has given way to the ambient term by this
#define SMALLEST_HIGHLIGHT 0.15f // as a roughness, since a mirror would not show a point at all

// How the batch's points pass light on. Every colour is already times the throughput of its path.
typedef struct {
    Float3s diffuse, translucent; // albedos, for light from the viewer's side and from the other
    Float3s head_on, grazing;     // the highlight's reflectance
    Floats alpha;                 // its width
    Floats blur;                  // the share of the specular reflection that no ray follows
    Float3s specular, refracted;
    Float3s reflection, refraction; // directions
} Responses;

LANE_FUNCTION void respond(Responses *out, const Points *points, size_t i, Float3 normal, Float3 throughput) {
    const Floats *channels = points->channels;
    Float3 view = get3(&points->view, i), tint = float3_mul(points_channel3(points, CHANNEL_COLOR, i), throughput);
    float roughness = channels[CHANNEL_ROUGHNESS].at[i], metal = channels[CHANNEL_METALLIC].at[i];
    float ior = channels[CHANNEL_IOR].at[i], eta = choose(points->front.at[i] > 0, ior, 1 / ior);
    float glass = (1 - metal) * channels[CHANNEL_TRANSMISSION].at[i], solid = 1 - metal - glass;
    float coat = solid * channels[CHANNEL_SPECULAR].at[i], cosine = lesser(greater(float3_dot(view, normal), 1e-4f), 1);
    float blur = (1 - glass) * saturate((roughness - SHARP_ROUGHNESS) / (BLURRED_ROUGHNESS - SHARP_ROUGHNESS));
    Parting parting = glass_part(view, normal, eta);

    // A rough surface does not turn to a mirror at a grazing view.
    float head_on = fresnel_reflectance(1, ior), off_coat = coat * mix(fresnel_reflectance(cosine, ior), head_on, blur);
    float off_glass = glass * parting.reflectance, translucency = channels[CHANNEL_TRANSLUCENCY].at[i];
    Float3 off_metal = float3_scale(float3_lerp(tint, throughput, fresnel_rise(cosine) * (1 - blur)), metal);
    set3(&out->diffuse, i, float3_scale(tint, (solid - off_coat) * (1 - translucency)));
    set3(&out->translucent, i, float3_scale(tint, (solid - off_coat) * translucency));
    set3(&out->head_on, i, float3_step(float3_scale(tint, metal), throughput, (coat + glass) * head_on));
    set3(&out->grazing, i, float3_scale(throughput, metal + coat + glass));
    out->alpha.at[i] = square(greater(roughness, SMALLEST_HIGHLIGHT));
    out->blur.at[i] = blur;
    set3(&out->specular, i, float3_step(off_metal, throughput, off_coat + off_glass));
    set3(&out->refracted, i, float3_scale(tint, glass - off_glass));
    set3(&out->reflection, i, float3_normalize(parting.reflected));
    set3(&out->refraction, i, float3_normalize(parting.refracted));
}

VECTORISED static void find_responses(Responses *out, const Points *points, const Float3s *normals,
                                      const Float3s *throughput) {
    FOR_LANES(i, points->count) respond(out, points, i, get3(normals, i), get3(throughput, i));
}

static void add_to_pixel(Wavefront *wavefront, size_t lane, Float3 light) {
    const Travellers *travellers = &wavefront->travellers;
    tile_add(&wavefront->tile, travellers->pixel.at[lane], travellers->sampler.sample.at[lane], 1, light);
}

static void add_ambient(Wavefront *wavefront, const Responses *responses) {
    Ambient ambient = wavefront->setting->beacons.ambient;
    for (size_t i = 0; i < wavefront->points.count; i++) {
        Float3 normal = get3(&wavefront->scatterers.normal, i);
        Float3 front = float3_mul(get3(&responses->diffuse, i), ambient_about(ambient, normal));
        Float3 back = float3_mul(get3(&responses->translucent, i), ambient_about(ambient, float3_scale(normal, -1)));
        Float3 sheen =
            float3_mul(get3(&responses->specular, i), ambient_about(ambient, get3(&responses->reflection, i)));
        add_to_pixel(wavefront, i, float3_step(float3_add(front, back), sheen, responses->blur.at[i]));
    }
}

// Turns irradiance into what each light adds to its pixel. A `visible` light shows in the reflection that is followed,
// so it has a highlight only as far as that is blurred.
VECTORISED static void reflect_light(const Responses *responses, const Float3s *views, const Float3s *normals,
                                     size_t count, bool visible, LightSamples *light, Floats *strength) {
    float least_shine = visible ? 0 : 1;
    FOR_LANES(i, count) {
        Basis basis = basis_about(get3(normals, i));
        Float3 view = basis_to_local(basis, get3(views, i)), way = basis_to_local(basis, get3(&light->direction, i));
        view.z = greater(view.z, 1e-4f);
        Float3 facet = float3_normalize(float3_add(view, way));
        float alpha = responses->alpha.at[i];
        float highlight = greater(ggx_density(view, facet, alpha) * ggx_unshadowed(view, way, alpha), 0);
        Float3 fresnel = float3_lerp(get3(&responses->head_on, i), get3(&responses->grazing, i),
                                     fresnel_rise(float3_dot(view, facet)));
        Float3 albedo = choose3(way.z > 0, get3(&responses->diffuse, i), get3(&responses->translucent, i));
        Float3 value = float3_step(float3_scale(albedo, fabsf(way.z) / PI_F), fresnel,
                                   highlight * greater(responses->blur.at[i], least_shine));
        set3(&light->weight, i, float3_mul(get3(&light->weight, i), value));
        strength->at[i] = average(get3(&light->weight, i));
    }
}

// As reflect_light, for the batch's motes.
static void scatter_light(Wavefront *wavefront, size_t count, Floats *strength) {
    LightSamples *light = &wavefront->light_samples;
    motes_evaluate(&wavefront->motes, &light->direction, count, &wavefront->scattered);
    for (size_t i = 0; i < count; i++) {
        Float3 value = float3_mul(get3(&wavefront->scattered.weight, i), get3(&wavefront->travellers.throughput, i));
        set3(&light->weight, i, float3_mul(get3(&light->weight, i), value));
        strength->at[i] = average(get3(&light->weight, i));
    }
}

// Adds the light in the wavefront's samples. `shape` is the part of the world that gives it, or NULL. With no
// responses, the batch is of motes.
static void add_light(Wavefront *wavefront, const Responses *responses, const uint32_t *order, const Hit *shape) {
    const Receivers *receivers = &wavefront->scatterers.receivers;
    LightSamples *light = &wavefront->light_samples;
    Floats strength, reach, moments;
    if (!responses)
        scatter_light(wavefront, receivers->count, &strength);
    else
        reflect_light(responses, &wavefront->points.view, &wavefront->scatterers.normal, receivers->count,
                      shape != NULL, light, &strength);
    for (size_t i = 0; responses && shape && i < receivers->count; i++)
        if (hits_same_part(&wavefront->hits[order[i]], shape)) strength.at[i] = 0;

    uint32_t lanes[BATCH];
    size_t count = positive_lanes(&strength, receivers->count, lanes);
    if (count == 0) return;
    Float3s origins, directions;
    for (size_t i = 0; i < count; i++) {
        size_t lane = lanes[i];
        Float3 direction = get3(&light->direction, lane);
        bool behind = responses && float3_dot(direction, get3(&wavefront->scatterers.normal, lane)) < 0;
        set3(&origins, i, behind ? points_behind(&wavefront->points, lane) : get3(&receivers->position, lane));
        set3(&directions, i, direction);
        reach.at[i] = light->reach.at[lane];
        moments.at[i] = wavefront->travellers.moment.at[lane];
    }
    float shares[BATCH];
    Rays rays = {COLUMNS(origins), COLUMNS(directions), reach.at, wavefront->paths->timed ? moments.at : NULL};
    Caster caster = wavefront_caster(wavefront);
    caster.goal = shape;
    cutouts_transmittance(caster, &rays, count, shares);
    if (wavefront->setting->snapshot->medium.count > 0) shadow_by_volumes(wavefront, lanes, count);
    for (size_t i = 0; i < count; i++)
        if (shares[i] > 0) add_to_pixel(wavefront, lanes[i], float3_scale(get3(&light->weight, lanes[i]), shares[i]));
}

static void add_suns(Wavefront *wavefront, const Responses *responses, const uint32_t *order) {
    const Snapshot *snapshot = wavefront->setting->snapshot;
    LightSamples *light = &wavefront->light_samples;
    for (size_t sun = 0; sun < snapshot->sun_count; sun++) {
        for (size_t i = 0; i < wavefront->scatterers.receivers.count; i++) {
            set3(&light->direction, i, float3_scale(snapshot->suns[sun].direction, -1));
            set3(&light->weight, i, snapshot->suns[sun].irradiance);
            light->reach.at[i] = INFINITY;
        }
        add_light(wavefront, responses, order, NULL);
    }
}

static void add_beacons(Wavefront *wavefront, const Responses *responses, const uint32_t *order) {
    const Beacons *beacons = &wavefront->setting->beacons;
    const Receivers *receivers = &wavefront->scatterers.receivers;
    for (size_t i = 0; i < beacons->all.count; i++) {
        const Light *light = beacons->all.items[i].light;
        Hit shape = {.layer = light->layer, .instance = light->instance, .part = light->part};
        beacon_aim(&beacons->all.items[i], &receivers->position, receivers->count, &wavefront->light_samples);
        add_light(wavefront, responses, order, light->type == LIGHT_LAMP ? NULL : &shape);
    }
}

static void branch(Wavefront *wavefront, size_t lane, Float3 origin, Float3 direction, Float3 throughput,
                   uint32_t bounces) {
    const Travellers *travellers = &wavefront->travellers;
    if (!(largest(throughput) > FAINTEST_BRANCH)) return;
    array_push(&wavefront->branches, (Branch){.origin = origin,
                                              .direction = direction,
                                              .throughput = throughput,
                                              .moment = travellers->moment.at[lane],
                                              .pixel = travellers->pixel.at[lane],
                                              .key = travellers->sampler.key.at[lane],
                                              .sample = travellers->sampler.sample.at[lane],
                                              .depth = travellers->sampler.depth.at[lane] + bounces,
                                              .flags = travellers->flags.at[lane]});
}

void whitted_resume(Wavefront *wavefront) {
    while (wavefront->branches.count > 0 && wavefront->paths->count < WAVE)
        paths_add_branch(wavefront->paths, &array_pop(&wavefront->branches));
}

void whitted_split_at_cutouts(Wavefront *wavefront, const uint32_t *order) {
    Points *points = &wavefront->points;
    points_shade_opacity(points, wavefront->shaders);
    for (size_t i = 0; i < points->count; i++) {
        float opacity = greater(points->channels[CHANNEL_OPACITY].at[i], WHITTED_LEAST_OPACITY);
        Float3 throughput = get3(&wavefront->travellers.throughput, i);
        branch(wavefront, i, points_behind(points, i), float3_scale(get3(&points->view, i), -1),
               float3_scale(throughput, 1 - opacity), 0);
        set3(&wavefront->travellers.throughput, i, float3_scale(throughput, opacity));
        for (int axis = 0; axis < 3; axis++) wavefront->paths->throughput[axis][order[i]] *= opacity;
    }
}

void whitted_shade(Wavefront *wavefront, const uint32_t *order) {
    const Points *points = &wavefront->points;
    const Receivers *receivers = &wavefront->scatterers.receivers;
    Responses responses;
    find_responses(&responses, points, &wavefront->scatterers.normal, &wavefront->travellers.throughput);
    add_ambient(wavefront, &responses);
    add_suns(wavefront, &responses, order);
    add_beacons(wavefront, &responses, order);
    for (size_t i = 0; i < points->count; i++) {
        Float3 sharp = float3_scale(get3(&responses.specular, i), 1 - responses.blur.at[i]);
        branch(wavefront, i, get3(&receivers->position, i), get3(&responses.reflection, i), sharp, 1);
        branch(wavefront, i, points_behind(points, i), get3(&responses.refraction, i), get3(&responses.refracted, i),
               1);
    }
}

void whitted_light_motes(Wavefront *wavefront) {
    for (size_t i = 0; i < wavefront->scatterers.receivers.count; i++) {
        Float3 albedo = float3_mul(get3(&wavefront->motes.albedo, i), get3(&wavefront->travellers.throughput, i));
        add_to_pixel(wavefront, i, float3_mul(albedo, wavefront->setting->beacons.ambient.mean));
    }
    add_suns(wavefront, NULL, NULL);
    add_beacons(wavefront, NULL, NULL);
}
