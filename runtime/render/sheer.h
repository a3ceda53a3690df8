// A material that light passes through: the opaque lobes of bsdf.h, with glass and a diffuse lobe on the far side.
#pragma once

#include "runtime/render/bsdf.h"
#include "runtime/render/glass.h"

// Facets cannot spread the light of an index nearer to 1 than this, so such glass counts as smooth.
#define LEAST_BENDING 0.003f

typedef struct {
    Bsdf opaque; // weighs 1 - glass_share
    Glass glass;
    float glass_share;
    Float3 tint;       // of what the glass refracts
    Float3 leaf;       // the albedo of the far diffuse lobe; weighs as `opaque` does
    float leaf_chance; // how often it is sampled when the glass is not
} Sheer;

// What a material has beside its Finish.
typedef struct {
    float transmission, translucency; // 0..1
    float eta;                        // as in Glass
} Clarity;

// `shadowed` is the table's, for this roughness, eta and view. The rest are as for bsdf_create.
LANE_FUNCTION Sheer sheer_create(Finish finish, Clarity clarity, Float3 view, Albedo albedo, Shadowed shadowed) {
    float glass_share = (1 - finish.metallic) * clarity.transmission;
    finish.metallic = saturate(ratio(finish.metallic, 1 - glass_share));
    Bsdf opaque = bsdf_create(finish, view, albedo);
    float leaf_chance = (1 - opaque.specular_chance) * clarity.translucency;
    Float3 leaf = float3_scale(opaque.diffuse, clarity.translucency);
    opaque.diffuse = float3_scale(opaque.diffuse, 1 - clarity.translucency);
    opaque.specular_chance = saturate(ratio(opaque.specular_chance, 1 - leaf_chance));
    float alpha = choose(fabsf(clarity.eta - 1) < LEAST_BENDING, 0, opaque.alpha);
    return (Sheer){opaque, {view, clarity.eta, alpha, shadowed}, glass_share, finish.color, leaf, leaf_chance};
}

LANE_FUNCTION Float3 sheer_tint(Sheer sheer, Float3 light) { return choose3(light.z < 0, sheer.tint, grey(1)); }

LANE_FUNCTION BsdfValue sheer_evaluate(Sheer sheer, Float3 light) {
    BsdfValue near = bsdf_evaluate(sheer.opaque, light), far = lambert_evaluate(sheer.leaf, float3_scale(light, -1));
    float glass = glass_density(sheer.glass, light);
    return (BsdfValue){float3_lerp(choose3(light.z < 0, far.value, near.value),
                                   float3_scale(sheer_tint(sheer, light), glass), sheer.glass_share),
                       mix(mix(near.density, far.density, sheer.leaf_chance), glass, sheer.glass_share)};
}

LANE_FUNCTION BsdfSample sheer_sample(Sheer sheer, Float2 u) {
    bool glass = u.x < sheer.glass_share;
    u.x = sample_reuse(u.x, sheer.glass_share);
    Float3 through_glass = glass_sample(sheer.glass, u);
    bool leaf = u.x < sheer.leaf_chance;
    u.x = sample_reuse(u.x, sheer.leaf_chance);
    BsdfSample near = bsdf_sample(sheer.opaque, u);
    Float3 light = choose3(glass, through_glass, choose3(leaf, float3_scale(warp_cosine(u), -1), near.direction));

    // What the opaque lobes send below the surface is lost to them, and no other lobe may count it.
    float spread = choose(glass, sheer.glass.alpha, choose(leaf, 1, choose(light.z > 0, near.density, 0)));
    Float3 sharp = choose3(glass, sheer_tint(sheer, light), float3_scale(near.weight, ratio(1, 1 - sheer.leaf_chance)));
    BsdfValue rough = sheer_evaluate(sheer, light);
    return (BsdfSample){light, choose3(spread > 0, float3_scale(rough.value, ratio(1, rough.density)), sharp),
                        choose(spread > 0, rough.density, 0)};
}
