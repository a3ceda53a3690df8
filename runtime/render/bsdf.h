// How a material scatters light at one point: a diffuse lobe under a specular one, which is GGX or a mirror.
//
// Directions are unit vectors that point away from the surface, in a space whose +Z is the shading normal on the
// viewer's side. The specular lobe is scaled up by what multiple scattering would add (Turquin, 2019) and the diffuse
// lobe gets what is left, so a white material reflects exactly what it receives, from any view.
#pragma once

#include "runtime/render/albedo.h"
#include "runtime/render/ggx.h"
#include "runtime/render/sampler.h"

#define MIRROR_ROUGHNESS 0.02f // anything smoother is a mirror

typedef struct {
    Float3 color;
    float roughness, metallic, specular; // 0..1, as is the colour
    float ior;
} Finish;

typedef struct {
    Float3 view;
    Float3 diffuse;          // that lobe's albedo
    Float3 head_on, grazing; // the specular lobe's reflectance
    float alpha;             // 0 for a mirror
    float specular_chance;   // how often that lobe is sampled
} Bsdf;

// A mirror has no part in either.
typedef struct {
    Float3 value;  // the BSDF times the light's cosine
    float density; // by solid angle, with which bsdf_sample gives the direction
} BsdfValue;

typedef struct {
    Float3 direction;
    Float3 weight; // value over density
    float density; // 0 for a mirror's direction
} BsdfSample;

// `albedo` is the table's, for this roughness and view.z, which is positive.
LANE_FUNCTION Bsdf bsdf_create(Finish finish, Float3 view, Albedo albedo) {
    bool mirror = finish.roughness < MIRROR_ROUGHNESS;
    float rise = fresnel_rise(view.z);
    float head_on = mirror ? 1 - rise : albedo.head_on, grazing = mirror ? rise : albedo.grazing;
    float lost = 1 / (head_on + grazing) - 1;

    // Schlick's rule would keep a bright rim on a surface that does not refract at all, so it fades below water's
    // index.
    float facing = square((finish.ior - 1) / (finish.ior + 1)), rim = saturate(50 * facing);
    float coat = (1 - finish.metallic) * finish.specular * (1 + facing * lost);
    float under_coat = 1 - finish.metallic - coat * (facing * head_on + rim * grazing);
    Float3 metal = float3_scale(float3_step(grey(1), finish.color, lost), finish.metallic);
    Bsdf bsdf = {
        .view = view,
        .diffuse = float3_scale(finish.color, greater(under_coat, 0)),
        .head_on = float3_add(grey(coat * facing), float3_mul(metal, finish.color)),
        .grazing = float3_add(grey(coat * rim), metal),
        .alpha = mirror ? 0 : square(finish.roughness),
    };
    // A faint coat still shows bright lights, so it is sampled at twice its share.
    float specular = 2 * (average(bsdf.head_on) * head_on + average(bsdf.grazing) * grazing);
    bsdf.specular_chance = ratio(specular, specular + average(bsdf.diffuse));
    return bsdf;
}

LANE_FUNCTION BsdfValue lambert_evaluate(Float3 color, Float3 light) {
    float density = greater(light.z, 0) * (1 / PI_F);
    return (BsdfValue){float3_scale(color, density), density};
}

LANE_FUNCTION BsdfSample lambert_sample(Float3 color, Float2 u) {
    Float3 light = warp_cosine(u);
    return (BsdfSample){light, choose3(light.z > 0, color, grey(0)), lambert_evaluate(color, light).density};
}

LANE_FUNCTION Float3 bsdf_fresnel(Bsdf bsdf, float cosine) {
    return float3_lerp(bsdf.head_on, bsdf.grazing, fresnel_rise(cosine));
}

LANE_FUNCTION BsdfValue bsdf_evaluate(Bsdf bsdf, Float3 light) {
    BsdfValue diffuse = lambert_evaluate(bsdf.diffuse, light);
    Float3 facet = float3_normalize(float3_add(bsdf.view, light));
    float density = ggx_density(bsdf.view, facet, bsdf.alpha);
    density = lesser(bsdf.alpha, light.z) > 0 ? density : 0;
    Float3 fresnel = bsdf_fresnel(bsdf, float3_dot(bsdf.view, facet));
    return (BsdfValue){float3_step(diffuse.value, fresnel, density * ggx_unshadowed(bsdf.view, light, bsdf.alpha)),
                       mix(diffuse.density, density, bsdf.specular_chance)};
}

// The weight is 0 where the direction is below the surface.
LANE_FUNCTION BsdfSample bsdf_sample(Bsdf bsdf, Float2 u) {
    bool specular = u.x < bsdf.specular_chance, mirror = (specular ? bsdf.alpha : 1) == 0;
    u.x = sample_reuse(u.x, bsdf.specular_chance);
    Float3 facet = choose3(mirror, (Float3){0, 0, 1}, ggx_sample_facet(bsdf.view, bsdf.alpha, u));
    Float3 light = choose3(specular, reflect_about(bsdf.view, facet), warp_cosine(u));
    BsdfValue rough = bsdf_evaluate(bsdf, light);
    Float3 value = choose3(mirror, bsdf_fresnel(bsdf, bsdf.view.z), rough.value);
    return (BsdfSample){light, float3_scale(value, ratio(1, mirror ? bsdf.specular_chance : rough.density)),
                        mirror ? 0 : rough.density};
}
