// The BSDFs of a batch of points, in the world's space. Surfaces scatter alike on both sides.
#pragma once

#include "runtime/render/albedo.h"
#include "runtime/render/points.h"

// Where light is gathered.
typedef struct {
    size_t count;
    Float3s position; // clear of the surface, on the viewer's side
    Float3s normal;   // the shading normal, on that side; light from behind it counts for nothing
} Receivers;

typedef struct {
    Receivers receivers;
    Float3s facet; // the true normal, on the viewer's side
    bool glossy;   // false if every lane is Lambertian, when only `diffuse` is set below

    // The fields of a Bsdf.
    Float3s view, diffuse, head_on, grazing;
    Floats alpha, specular_chance;
} Scatterers;

// The fields of a BsdfSample, or with `weight` as the value, of a BsdfValue.
typedef struct {
    Float3s direction, weight;
    Floats density;
} Scattered;

// The points have been shaded. `albedo` need be filled only if one of their materials is glossy.
void scatter_prepare(Scatterers *scatterers, const Points *points, const AlbedoTable *albedo);
// For light that arrives from `directions`. Leaves out->direction alone.
void scatter_evaluate(const Scatterers *scatterers, const Float3s *directions, Scattered *out);
// A shading normal can send a direction into the surface. Its ray meets that surface again and scatters once more, so
// no light is lost.
void scatter_sample(const Scatterers *scatterers, const Float2s *u, Scattered *out);
