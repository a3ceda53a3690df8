// The boundary between two clear media, smooth or rough (Walter and others, 2007), in the space of bsdf.h.
//
// Light that a rough boundary's facets would shadow scatters again, which is modelled as a diffuse lobe on the side
// that it was bound for. So the lobe's density is also its value, and it loses nothing. Radiance is not scaled by the
// square of the index, which would cancel on the way out of a solid, and would darken a single sheet.
#pragma once

#include "runtime/render/ggx.h"
#include "runtime/render/sampler.h"

// The shares of all light that scatter again.
typedef struct {
    float reflected, refracted;
} Shadowed;

typedef struct {
    Float3 view;
    float eta;   // the index of the far side over that of the viewer's
    float alpha; // 0 if it is smooth
    Shadowed shadowed;
} Glass;

// How a facet parts a ray.
typedef struct {
    float reflectance;           // 1 past the critical angle
    Float3 reflected, refracted; // the second means nothing when all is reflected
} Parting;

// Of the refracted ray; 0 past the critical angle.
LANE_FUNCTION float snell_cosine(float cosine, float eta) { return safe_root(square(eta) - 1 + square(cosine)) / eta; }

// Exact, for unpolarised light.
LANE_FUNCTION float fresnel_reflectance(float cosine, float eta) {
    float far = snell_cosine(cosine, eta);
    float across = (cosine - eta * far) / (cosine + eta * far), along = (eta * cosine - far) / (eta * cosine + far);
    return choose(far > 0, (square(across) + square(along)) / 2, 1);
}

// `normal` is on the side of `view`.
LANE_FUNCTION Parting glass_part(Float3 view, Float3 normal, float eta) {
    float cosine = greater(float3_dot(view, normal), 0);
    return (Parting){fresnel_reflectance(cosine, eta), reflect_about(view, normal),
                     float3_step(float3_scale(view, -1 / eta), normal, cosine / eta - snell_cosine(cosine, eta))};
}

// The chance that a ray gets clear of the facets. `cosine` is to the normal of the side that it is bound for.
LANE_FUNCTION float glass_escape(float cosine, float alpha) {
    return choose(cosine > 0, 2 * cosine / (cosine + ggx_stretch(cosine, alpha)), 0);
}

// By solid angle, on either side; 0 for smooth glass.
LANE_FUNCTION float glass_density(Glass glass, Float3 light) {
    bool reflects = light.z > 0;
    float eta = reflects ? 1 : glass.eta, cosine = fabsf(light.z);
    Float3 halfway = float3_step(glass.view, light, eta);
    Float3 facet = float3_scale(float3_normalize(halfway), copysignf(1, halfway.z));
    float seen = float3_dot(glass.view, facet), lit = float3_dot(light, facet);
    float reflectance = fresnel_reflectance(seen, glass.eta);
    // How much more closely refraction packs directions than reflection does.
    float packing = ratio(-4 * seen * lit * square(eta), length_squared(halfway));
    float once = ggx_density(glass.view, facet, glass.alpha) * glass_escape(cosine, glass.alpha) *
                 choose(reflects, reflectance, (1 - reflectance) * greater(packing, 0));
    float again = choose(reflects, glass.shadowed.reflected, glass.shadowed.refracted) * cosine * (1 / PI_F);
    return choose(glass.alpha > 0, choose(seen > 0, once, 0) + again, 0);
}

// A number in [0, 1) that is independent of `u` for all practical purposes, and of those with another `salt`.
LANE_FUNCTION float sample_derive(Float2 u, uint32_t salt) {
    uint32_t bits = (float_bits(u.x) + salt * 0x9e3779b9u) * 0x85ebca6bu;
    bits = ((bits ^ bits >> 15) + float_bits(u.y)) * 0xc2b2ae35u;
    bits = (bits ^ bits >> 13) * 0x27d4eb2fu;
    return (float)(int32_t)((bits ^ bits >> 16) >> 8) * 0x1p-24f;
}

// The direction is below the surface if it was refracted.
LANE_FUNCTION Float3 glass_sample(Glass glass, Float2 u) {
    bool rough = glass.alpha > 0;
    Float3 facet = choose3(rough, ggx_sample_facet(glass.view, glass.alpha, u), (Float3){0, 0, 1});
    Parting parting = glass_part(glass.view, facet, glass.eta);
    bool reflects = choose(rough, sample_derive(u, 1), u.x) < parting.reflectance;
    Float3 once = choose3(reflects, parting.reflected, parting.refracted);
    Float3 again = warp_cosine((Float2){sample_derive(u, 2), sample_derive(u, 3)});
    float side = reflects ? 1 : -1;
    again.z = greater(again.z, 1e-4f) * side;
    return choose3(sample_derive(u, 4) < choose(rough, glass_escape(once.z * side, glass.alpha), 1), once, again);
}
