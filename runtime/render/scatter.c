#include "runtime/render/scatter.h"

#include "runtime/render/bsdf.h"

VECTORISED static void face_the_viewer(Scatterers *scatterers, const Points *points) {
    FOR_LANES(i, points->count) {
        float side = 2 * points->front.at[i] - 1;
        Float3 facet = float3_scale(get3(&points->facet, i), side), normal = get3(&points->normal, i);
        set3(&scatterers->facet, i, facet);
        set3(&scatterers->receivers.normal, i, float3_scale(normal, copysignf(1, float3_dot(normal, facet))));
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
                    points->channels[CHANNEL_METALLIC].at[i], points->channels[CHANNEL_SPECULAR].at[i]};
}

VECTORISED static void find_views(Scatterers *scatterers, const Points *points) {
    FOR_LANES(i, points->count) {
        Finish finish = finish_at(points, i);
        Float3 view = get3(&points->view, i), normal = get3(&scatterers->receivers.normal, i);
        Float3 bent = bend_normal(normal, get3(&scatterers->facet, i), view);
        normal = choose3(finish.metallic + finish.specular > 0, bent, normal);
        set3(&scatterers->receivers.normal, i, normal);
        view = basis_to_local(basis_about(normal), view);
        view.z = lesser(greater(view.z, 1e-4f), 1);
        set3(&scatterers->view, i, view);
    }
}

VECTORISED static void create_bsdfs(Scatterers *scatterers, const Points *points, const Float2s *albedos) {
    FOR_LANES(i, points->count) {
        Albedo albedo = {albedos->x.at[i], albedos->y.at[i]};
        Bsdf bsdf = bsdf_create(finish_at(points, i), get3(&scatterers->view, i), albedo);
        set3(&scatterers->diffuse, i, bsdf.diffuse);
        set3(&scatterers->head_on, i, bsdf.head_on);
        set3(&scatterers->grazing, i, bsdf.grazing);
        scatterers->alpha.at[i] = bsdf.alpha;
        scatterers->specular_chance.at[i] = bsdf.specular_chance;
    }
}

VECTORISED static bool any_glossy(const Points *points) {
    int glossy = 0;
    for (size_t i = 0; i < points->count; i++)
        glossy += points->channels[CHANNEL_METALLIC].at[i] + points->channels[CHANNEL_SPECULAR].at[i] > 0;
    return glossy > 0;
}

void scatter_prepare(Scatterers *scatterers, const Points *points, const AlbedoTable *albedo) {
    scatterers->receivers.count = points->count;
    face_the_viewer(scatterers, points);
    scatterers->glossy = any_glossy(points);
    if (!scatterers->glossy) return;

    find_views(scatterers, points);
    Float2s albedos = {0};
    for (size_t i = 0; i < points->count; i++) {
        Albedo found = albedo_lookup(albedo, points->channels[CHANNEL_ROUGHNESS].at[i], scatterers->view.z.at[i]);
        set2(&albedos, i, (Float2){found.head_on, found.grazing});
    }
    create_bsdfs(scatterers, points, &albedos);
}

LANE_FUNCTION Bsdf bsdf_at(const Scatterers *scatterers, size_t i) {
    return (Bsdf){get3(&scatterers->view, i),    get3(&scatterers->diffuse, i), get3(&scatterers->head_on, i),
                  get3(&scatterers->grazing, i), scatterers->alpha.at[i],       scatterers->specular_chance.at[i]};
}

LANE_FUNCTION Basis basis_at(const Scatterers *scatterers, size_t i) {
    return basis_about(get3(&scatterers->receivers.normal, i));
}

// Light from behind the facet is in the surface's own shadow, and needs no ray to find that out.
LANE_FUNCTION void evaluate_lanes(const Scatterers *scatterers, const Float3s *directions, Scattered *out,
                                  bool glossy) {
    FOR_LANES(i, scatterers->receivers.count) {
        Float3 direction = get3(directions, i), light = basis_to_local(basis_at(scatterers, i), direction);
        BsdfValue result = glossy ? bsdf_evaluate(bsdf_at(scatterers, i), light)
                                  : lambert_evaluate(get3(&scatterers->diffuse, i), light);
        set3(&out->weight, i, choose3(float3_dot(direction, get3(&scatterers->facet, i)) > 0, result.value, grey(0)));
        out->density.at[i] = result.density;
    }
}

VECTORISED static void evaluate_bsdfs(const Scatterers *scatterers, const Float3s *directions, Scattered *out) {
    if (scatterers->glossy)
        evaluate_lanes(scatterers, directions, out, true);
    else
        evaluate_lanes(scatterers, directions, out, false);
}

void scatter_evaluate(const Scatterers *scatterers, const Float3s *directions, Scattered *out) {
    evaluate_bsdfs(scatterers, directions, out);
}

LANE_FUNCTION void sample_lanes(const Scatterers *scatterers, const Float2s *u, Scattered *out, bool glossy) {
    FOR_LANES(i, scatterers->receivers.count) {
        BsdfSample result = glossy ? bsdf_sample(bsdf_at(scatterers, i), get2(u, i))
                                   : lambert_sample(get3(&scatterers->diffuse, i), get2(u, i));
        Float3 direction = float3_normalize(basis_to_world(basis_at(scatterers, i), result.direction));
        set3(&out->direction, i, direction);
        set3(&out->weight, i, result.weight);
        out->density.at[i] = float3_dot(direction, get3(&scatterers->facet, i)) > 0 ? result.density : 0;
    }
}

VECTORISED static void sample_bsdfs(const Scatterers *scatterers, const Float2s *u, Scattered *out) {
    if (scatterers->glossy)
        sample_lanes(scatterers, u, out, true);
    else
        sample_lanes(scatterers, u, out, false);
}

void scatter_sample(const Scatterers *scatterers, const Float2s *u, Scattered *out) {
    sample_bsdfs(scatterers, u, out);
}
