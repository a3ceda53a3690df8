// The isotropic GGX distribution of microfacets, with height-correlated Smith masking. Directions are unit vectors in
// a space whose +Z is the normal, and `alpha` is the square of roughness.
#pragma once

#include "runtime/render/warp.h"

LANE_FUNCTION Float3 reflect_about(Float3 direction, Float3 normal) {
    return float3_sub(float3_scale(normal, 2 * float3_dot(direction, normal)), direction);
}

// How far Fresnel reflectance has risen from its value head on towards its value at grazing, by Schlick's rule.
LANE_FUNCTION float fresnel_rise(float cosine) {
    float x = saturate(1 - cosine);
    return square(square(x)) * x;
}

LANE_FUNCTION float ggx_distribution(Float3 facet, float alpha) {
    return 1 / (PI_F * square((square(facet.x) + square(facet.y)) / alpha + square(facet.z) * alpha));
}

// The cosine times 1 + 2 Lambda, in which form the masking terms need no division by a cosine.
LANE_FUNCTION float ggx_stretch(float cosine, float alpha) { return sqrtf(mix(square(cosine), 1, square(alpha))); }

// The density of reflections about the facets that ggx_sample_facet gives.
LANE_FUNCTION float ggx_density(Float3 view, Float3 facet, float alpha) {
    return ggx_distribution(facet, alpha) / (2 * (view.z + ggx_stretch(view.z, alpha)));
}

// Of the facets that `view` sees, the share that `light` sees too. Times ggx_density, it is the BRDF times the cosine.
LANE_FUNCTION float ggx_unshadowed(Float3 view, Float3 light, float alpha) {
    float stretch = ggx_stretch(view.z, alpha), cosine = greater(light.z, 0);
    return ratio(cosine * (view.z + stretch), cosine * stretch + view.z * ggx_stretch(cosine, alpha));
}

// A facet in proportion to how much of it `view` sees, by the spherical caps of Dupuy and Benyoub (2023).
LANE_FUNCTION Float3 ggx_sample_facet(Float3 view, float alpha, Float2 u) {
    Float3 stretched = float3_normalize((Float3){view.x * alpha, view.y * alpha, view.z});
    Float3 facet = float3_add(warp_cone(u, 1 + stretched.z), stretched);
    return float3_normalize((Float3){facet.x * alpha, facet.y * alpha, facet.z});
}
