// The BSDFs of a batch of points, in the world's space. Surfaces scatter alike on both sides, but for glass,
// which is on the inside.
#pragma once

#include "runtime/render/albedo.h"
#include "runtime/render/points.h"

// Where light is gathered.
typedef struct {
    size_t count;
    Float3s position; // clear of the surface, on the viewer's side
    Float3s normal;   // light from behind it counts for nothing; zero where light from any side counts
} Receivers;

typedef struct {
    Receivers receivers;
    Float3s facet, normal; // the true and the shading normal, on the viewer's side
    bool sheer;            // whether any lane lets light through; then it is glossy too
    bool any_bump;
    bool glossy; // false if every lane is Lambertian, when only `diffuse` is set below

    // The fields of a Bsdf.
    Float3s view, diffuse, head_on, grazing;
    Floats alpha, specular_chance;

    // Set only if `sheer`.
    Floats thickness;   // from a receiver to a point as clear of the surface on the other side
    Float3s tint, leaf; // these and the rest are the fields of a Sheer
    Floats eta, glass_alpha, glass_share, leaf_chance;
    Float2s shadowed;

    Floats bumped; // 1 or 0; set only if `any_bump`
} Scatterers;

// The fields of a BsdfSample, or with `weight` as the value, of a BsdfValue.
typedef struct {
    Float3s direction, weight;
    Floats density;
} Scattered;

// The points have been shaded. `albedo` need be filled only if one of their materials is glossy, and have
// glass only if one may be frosted.
void scatter_prepare(Scatterers *scatterers, const Points *points, const AlbedoTable *albedo);
// For light that arrives from `directions`. Leaves out->direction alone.
void scatter_evaluate(const Scatterers *scatterers, const Float3s *directions, Scattered *out);
// How far along a direction from a lane's receiver a shadow ray starts: 0, unless it must first cross the surface.
// Only for scatterers that are `sheer`.
float scatter_lead(const Scatterers *scatterers, size_t lane, Float3 direction);
// Moves each receiver to the side that its ray leaves by. A shading normal can send a direction into the surface. Its
// ray meets that surface again and scatters once more, or under a bump is turned back at once, so no light is lost.
void scatter_sample(Scatterers *scatterers, const Float2s *u, Scattered *out);
