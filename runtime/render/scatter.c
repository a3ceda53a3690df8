#include "runtime/render/scatter.h"

#include "runtime/render/sheer.h"

// Which lobes a loop is compiled for.
typedef enum { LOBES_MATTE, LOBES_GLOSSY, LOBES_SHEER } Lobes;

VECTORISED static void face_the_viewer(Scatterers *scatterers, const Points *points) {
    FOR_LANES(i, points->count) {
        float side = 2 * points->front.at[i] - 1;
        Float3 facet = float3_scale(get3(&points->facet, i), side), normal = get3(&points->normal, i);
        set3(&scatterers->facet, i, facet);
        normal = float3_scale(normal, copysignf(1, float3_dot(normal, facet)));
        set3(&scatterers->normal, i, normal);
        set3(&scatterers->receivers.normal, i, normal);
        set3(&scatterers->receivers.position, i, float3_step(get3(&points->world, i), facet, points->clearance.at[i]));
        set3(&scatterers->diffuse, i, points_channel3(points, CHANNEL_COLOR, i));
    }
}

// Near a silhouette a shading normal can reflect the view into the surface, or face away from it, which would draw a
// black rim. This turns it just far enough for the reflection to clear the facet.
LANE_FUNCTION Float3 bend_normal(Float3 normal, Float3 facet, Float3 view) {
    Float3 reflection = reflect_about(view, normal);
    float shortfall = lesser(0.9f * float3_dot(view, facet), 0.02f) - float3_dot(reflection, facet);
    Float3 lifted = float3_normalize(float3_step(reflection, facet, shortfall));
    return choose3(shortfall > 0, float3_normalize(float3_add(view, lifted)), normal);
}

LANE_FUNCTION Finish finish_at(const Points *points, size_t i) {
    return (Finish){points_channel3(points, CHANNEL_COLOR, i), points->channels[CHANNEL_ROUGHNESS].at[i],
                    points->channels[CHANNEL_METALLIC].at[i], points->channels[CHANNEL_SPECULAR].at[i],
                    points->channels[CHANNEL_IOR].at[i]};
}

LANE_FUNCTION Clarity clarity_at(const Points *points, size_t i) {
    float ior = points->channels[CHANNEL_IOR].at[i];
    return (Clarity){points->channels[CHANNEL_TRANSMISSION].at[i], points->channels[CHANNEL_TRANSLUCENCY].at[i],
                     choose(points->front.at[i] > 0, ior, 1 / ior)};
}

VECTORISED static void find_views(Scatterers *scatterers, const Points *points) {
    FOR_LANES(i, points->count) {
        Finish finish = finish_at(points, i);
        Float3 view = get3(&points->view, i), normal = get3(&scatterers->normal, i);
        Float3 bent = bend_normal(normal, get3(&scatterers->facet, i), view);
        normal = choose3(finish.metallic + finish.specular + clarity_at(points, i).transmission > 0, bent, normal);
        set3(&scatterers->receivers.normal, i, normal);
        set3(&scatterers->normal, i, normal);
        view = basis_to_local(basis_about(normal), view);
        view.z = lesser(greater(view.z, 1e-4f), 1);
        set3(&scatterers->view, i, view);
    }
}

LANE_FUNCTION void store_bsdf(Scatterers *scatterers, size_t i, Bsdf bsdf) {
    set3(&scatterers->diffuse, i, bsdf.diffuse);
    set3(&scatterers->head_on, i, bsdf.head_on);
    set3(&scatterers->grazing, i, bsdf.grazing);
    scatterers->alpha.at[i] = bsdf.alpha;
    scatterers->specular_chance.at[i] = bsdf.specular_chance;
}

LANE_FUNCTION Albedo albedo_at(const Float2s *albedos, size_t i) {
    return (Albedo){albedos->x.at[i], albedos->y.at[i]};
}

LANE_FUNCTION Shadowed shadowed_at(const Scatterers *scatterers, size_t i) {
    return (Shadowed){scatterers->shadowed.x.at[i], scatterers->shadowed.y.at[i]};
}

VECTORISED static void create_bsdfs(Scatterers *scatterers, const Points *points, const Float2s *albedos) {
    FOR_LANES(i, points->count)
    store_bsdf(scatterers, i, bsdf_create(finish_at(points, i), get3(&scatterers->view, i), albedo_at(albedos, i)));
}

VECTORISED static void create_sheers(Scatterers *scatterers, const Points *points, const Float2s *albedos) {
    FOR_LANES(i, points->count) {
        Sheer sheer = sheer_create(finish_at(points, i), clarity_at(points, i), get3(&scatterers->view, i),
                                   albedo_at(albedos, i), shadowed_at(scatterers, i));
        store_bsdf(scatterers, i, sheer.opaque);
        set3(&scatterers->tint, i, sheer.tint);
        set3(&scatterers->leaf, i, sheer.leaf);
        scatterers->eta.at[i] = sheer.glass.eta;
        scatterers->glass_alpha.at[i] = sheer.glass.alpha;
        scatterers->glass_share.at[i] = sheer.glass_share;
        scatterers->leaf_chance.at[i] = sheer.leaf_chance;
        scatterers->thickness.at[i] = 2 * points->clearance.at[i];
        bool two_sided = sheer.glass_share * sheer.glass.alpha + sheer.leaf_chance > 0;
        set3(&scatterers->receivers.normal, i, choose3(two_sided, grey(0), get3(&scatterers->normal, i)));
    }
}

static void look_up_glass(Scatterers *scatterers, const Points *points, const AlbedoTable *albedo) {
    for (size_t i = 0; i < points->count; i++) {
        Clarity clarity = clarity_at(points, i);
        float roughness = points->channels[CHANNEL_ROUGHNESS].at[i];
        Shadowed found = {0, 0};
        if (clarity.transmission > 0 && roughness >= MIRROR_ROUGHNESS)
            found = albedo_lookup_glass(albedo, roughness, scatterers->view.z.at[i], clarity.eta);
        set2(&scatterers->shadowed, i, (Float2){found.reflected, found.refracted});
    }
}

VECTORISED static bool any_of_either(const Points *points, Channel first, Channel second) {
    int found = 0;
    for (size_t i = 0; i < points->count; i++)
        found += points->channels[first].at[i] + points->channels[second].at[i] > 0;
    return found > 0;
}

void scatter_prepare(Scatterers *scatterers, const Points *points, const AlbedoTable *albedo) {
    scatterers->receivers.count = points->count;
    face_the_viewer(scatterers, points);
    scatterers->any_bump = points->any_bump;
    for (size_t i = 0; points->any_bump && i < points->count; i++)
        scatterers->bumped.at[i] = points->materials[i]->bump.tape ? 1 : 0;
    scatterers->sheer = any_of_either(points, CHANNEL_TRANSMISSION, CHANNEL_TRANSLUCENCY);
    scatterers->glossy = scatterers->sheer || any_of_either(points, CHANNEL_METALLIC, CHANNEL_SPECULAR);
    if (!scatterers->glossy) return;

    find_views(scatterers, points);
    Float2s albedos = {0};
    for (size_t i = 0; i < points->count; i++) {
        Albedo found = albedo_lookup(albedo, points->channels[CHANNEL_ROUGHNESS].at[i], scatterers->view.z.at[i]);
        set2(&albedos, i, (Float2){found.head_on, found.grazing});
    }
    if (scatterers->sheer) {
        look_up_glass(scatterers, points, albedo);
        create_sheers(scatterers, points, &albedos);
    } else {
        create_bsdfs(scatterers, points, &albedos);
    }
}

LANE_FUNCTION Bsdf bsdf_at(const Scatterers *scatterers, size_t i) {
    return (Bsdf){get3(&scatterers->view, i),    get3(&scatterers->diffuse, i), get3(&scatterers->head_on, i),
                  get3(&scatterers->grazing, i), scatterers->alpha.at[i],       scatterers->specular_chance.at[i]};
}

LANE_FUNCTION Basis basis_at(const Scatterers *scatterers, size_t i) {
    return basis_about(get3(&scatterers->normal, i));
}

LANE_FUNCTION Sheer sheer_at(const Scatterers *scatterers, size_t i) {
    Glass glass = {get3(&scatterers->view, i), scatterers->eta.at[i], scatterers->glass_alpha.at[i],
                   shadowed_at(scatterers, i)};
    return (Sheer){bsdf_at(scatterers, i),        glass,
                   scatterers->glass_share.at[i], get3(&scatterers->tint, i),
                   get3(&scatterers->leaf, i),    scatterers->leaf_chance.at[i]};
}

// Positive if the facet and the shading normal agree about which side a direction is on. `local` is in the BSDF's
// space.
LANE_FUNCTION float agreement(const Scatterers *scatterers, size_t i, Float3 direction, Float3 local, Lobes lobes) {
    float height = float3_dot(direction, get3(&scatterers->facet, i));
    return choose(lobes == LOBES_SHEER && local.z < 0, -height, height);
}

// Light that they disagree about is in the surface's own shadow, and needs no ray to find that out.
LANE_FUNCTION void evaluate_lanes(const Scatterers *scatterers, const Float3s *directions, Scattered *out,
                                  Lobes lobes) {
    FOR_LANES(i, scatterers->receivers.count) {
        Float3 direction = get3(directions, i), light = basis_to_local(basis_at(scatterers, i), direction);
        BsdfValue result = lobes == LOBES_SHEER    ? sheer_evaluate(sheer_at(scatterers, i), light)
                           : lobes == LOBES_GLOSSY ? bsdf_evaluate(bsdf_at(scatterers, i), light)
                                                   : lambert_evaluate(get3(&scatterers->diffuse, i), light);
        set3(&out->weight, i, choose3(agreement(scatterers, i, direction, light, lobes) > 0, result.value, grey(0)));
        out->density.at[i] = result.density;
    }
}

VECTORISED static void evaluate_bsdfs(const Scatterers *scatterers, const Float3s *directions, Scattered *out) {
    if (scatterers->sheer)
        evaluate_lanes(scatterers, directions, out, LOBES_SHEER);
    else if (scatterers->glossy)
        evaluate_lanes(scatterers, directions, out, LOBES_GLOSSY);
    else
        evaluate_lanes(scatterers, directions, out, LOBES_MATTE);
}

// Bumps that face a light would be bright right up to the true surface's shadow, and draw its edge as a line. Real
// ones shade each other there.
VECTORISED static void shade_low_light(const Scatterers *scatterers, const Float3s *directions, Scattered *out) {
    FOR_LANES(i, scatterers->receivers.count) {
        Float3 direction = get3(directions, i);
        float clear = saturate(2.5f * ratio(fabsf(float3_dot(direction, get3(&scatterers->facet, i))),
                                            fabsf(float3_dot(direction, get3(&scatterers->normal, i)))));
        set3(&out->weight, i, float3_scale(get3(&out->weight, i), 1 - scatterers->bumped.at[i] * square(1 - clear)));
    }
}

void scatter_evaluate(const Scatterers *scatterers, const Float3s *directions, Scattered *out) {
    evaluate_bsdfs(scatterers, directions, out);
    if (scatterers->any_bump) shade_low_light(scatterers, directions, out);
}

float scatter_lead(const Scatterers *scatterers, size_t lane, Float3 direction) {
    return ratio(scatterers->thickness.at[lane], -float3_dot(direction, get3(&scatterers->facet, lane)));
}

// A bumped surface is taken to be flat, so a ray sent into it is mirrored, and keeps its density.
LANE_FUNCTION void sample_lanes(Scatterers *scatterers, const Float2s *u, Scattered *out, Lobes lobes, bool any_bump) {
    FOR_LANES(i, scatterers->receivers.count) {
        BsdfSample result = lobes == LOBES_SHEER    ? sheer_sample(sheer_at(scatterers, i), get2(u, i))
                            : lobes == LOBES_GLOSSY ? bsdf_sample(bsdf_at(scatterers, i), get2(u, i))
                                                    : lambert_sample(get3(&scatterers->diffuse, i), get2(u, i));
        Float3 direction = float3_normalize(basis_to_world(basis_at(scatterers, i), result.direction));
        Float3 facet = get3(&scatterers->facet, i);
        bool agreed = agreement(scatterers, i, direction, result.direction, lobes) > 0;
        float mirrored = any_bump ? choose(agreed, 0, scatterers->bumped.at[i]) : 0;
        if (any_bump) direction = float3_step(direction, facet, -2 * mirrored * float3_dot(direction, facet));
        set3(&out->direction, i, direction);
        set3(&out->weight, i, result.weight);
        out->density.at[i] = choose(agreed, 1, mirrored) * result.density;
        if (lobes != LOBES_SHEER) continue;
        float crossing = choose(result.direction.z < 0, scatterers->thickness.at[i], 0);
        set3(&scatterers->receivers.position, i,
             float3_step(get3(&scatterers->receivers.position, i), facet, -crossing));
    }
}

LANE_FUNCTION void sample_lobes(Scatterers *scatterers, const Float2s *u, Scattered *out, bool any_bump) {
    if (scatterers->sheer)
        sample_lanes(scatterers, u, out, LOBES_SHEER, any_bump);
    else if (scatterers->glossy)
        sample_lanes(scatterers, u, out, LOBES_GLOSSY, any_bump);
    else
        sample_lanes(scatterers, u, out, LOBES_MATTE, any_bump);
}

VECTORISED static void sample_bsdfs(Scatterers *scatterers, const Float2s *u, Scattered *out) {
    if (scatterers->any_bump)
        sample_lobes(scatterers, u, out, true);
    else
        sample_lobes(scatterers, u, out, false);
}

void scatter_sample(Scatterers *scatterers, const Float2s *u, Scattered *out) { sample_bsdfs(scatterers, u, out); }
