#include "runtime/render/suns.h"

#include "runtime/render/sampler.h"
#include "runtime/render/warp.h"

// A narrower disc cannot be told from a direction in floats.
#define NARROWEST_RADIUS 1e-4f

typedef struct {
    Float3s towards, weight;
    Floats versine, rim, intensity;
} SunDiscs;

void suns_prepare(Suns *suns, const Snapshot *snapshot) {
    suns->count = 0;
    for (size_t i = 0; i < snapshot->sun_count; i++) {
        const Sun *sun = &snapshot->suns[i];
        float radius = sun->angle / 2 < NARROWEST_RADIUS ? 0 : lesser(sun->angle, PI_F) / 2;
        float versine = 2 * square(sinf(radius / 2));
        // A surface that faces a disc sees it at a mean cosine of 1 - versine / 2.
        SunDisc disc = {float3_scale(sun->direction, -1), float3_scale(sun->irradiance, 1 / (1 - versine / 2)), versine,
                        sinf(radius), average(sun->irradiance)};
        if (disc.intensity > 0) array_push(suns, disc);
    }
}

// Positive if any of the disc is above the horizon, or there is no horizon.
LANE_FUNCTION float importance(SunDisc sun, Float3 normal) {
    return sun.intensity * choose(length_squared(normal) > 0, greater(float3_dot(normal, sun.towards) + sun.rim, 0), 1);
}

// Chooses in one pass: each sun replaces the choice so far by its share of the importance so far.
VECTORISED static void choose_suns(const Suns *suns, const Receivers *receivers, Floats *u, Words *chosen,
                                   Floats *chance) {
    Floats total = {0}, kept = {0};
    for (uint32_t index = 0; index < suns->count; index++) {
        SunDisc sun = suns->items[index];
        FOR_LANES(i, receivers->count) {
            float own = importance(sun, get3(&receivers->normal, i));
            total.at[i] += own;
            float share = ratio(own, total.at[i]), before = kept.at[i];
            uint32_t previous = chosen->at[i];
            chosen->at[i] = u->at[i] < share ? index : previous;
            kept.at[i] = u->at[i] < share ? own : before;
            u->at[i] = sample_reuse(u->at[i], share);
        }
    }
    FOR_LANES(i, receivers->count) chance->at[i] = ratio(kept.at[i], total.at[i]);
}

VECTORISED static void sample_discs(const SunDiscs *discs, const Floats *chance, const Float2s *u, size_t count,
                                    LightSamples *out) {
    FOR_LANES(i, count) {
        float versine = discs->versine.at[i], density = chance->at[i] * cone_density(versine);
        set3(&out->direction, i, basis_to_world(basis_about(get3(&discs->towards, i)), warp_cone(get2(u, i), versine)));
        set3(&out->weight, i, float3_scale(get3(&discs->weight, i), ratio(1, chance->at[i])));
        out->reach.at[i] = INFINITY;
        out->density.at[i] = versine > 0 ? density : 0;
    }
}

void suns_sample(const Suns *suns, const Receivers *receivers, const Float2s *u, LightSamples *out) {
    Float2s rest = *u;
    Words chosen = {0};
    Floats chance;
    choose_suns(suns, receivers, &rest.x, &chosen, &chance);
    const void *rows[BATCH];
    for (size_t i = 0; i < receivers->count; i++) rows[i] = &suns->items[chosen.at[i]];
    SunDiscs discs;
    gather_rows(&discs, rows, sizeof(SunDisc), receivers->count);
    sample_discs(&discs, &chance, &rest, receivers->count, out);
}

// Positive inside the disc. The chord is precise where the cosine would round to 1.
LANE_FUNCTION float inside_disc(SunDisc sun, Float3 direction) {
    return 2 * sun.versine - length_squared(float3_sub(direction, sun.towards));
}

VECTORISED static void find_discs(const Suns *suns, const Float3s *directions, size_t count, Floats *inside) {
    for (size_t index = 0; index < suns->count; index++) {
        SunDisc sun = suns->items[index];
        FOR_LANES(i, count) inside->at[i] = greater(inside_disc(sun, get3(directions, i)), inside->at[i]);
    }
}

size_t suns_in_sight(const Suns *suns, const Float3s *directions, size_t count, uint32_t *lanes) {
    Floats inside = {0};
    find_discs(suns, directions, count, &inside);
    return positive_lanes(&inside, count, lanes);
}

static float chance_of(const Suns *suns, const SunDisc *sun, Float3 normal) {
    float total = 0;
    for (size_t i = 0; i < suns->count; i++) total += importance(suns->items[i], normal);
    return ratio(importance(*sun, normal), total);
}

Float3 suns_radiance(const Suns *suns, const Probe *probe) {
    Float3 radiance = grey(0);
    for (size_t i = 0; i < suns->count; i++) {
        const SunDisc *sun = &suns->items[i];
        if (!(inside_disc(*sun, probe->direction) > 0)) continue;
        float density = cone_density(sun->versine);
        float weight = sample_weight(probe->density, density * chance_of(suns, sun, probe->normal));
        radiance = float3_step(radiance, sun->weight, density * weight);
    }
    return radiance;
}
