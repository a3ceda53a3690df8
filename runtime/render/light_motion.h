// Where an emitting triangle or sphere is: at rest, or at a moment of the shutter.
#pragma once

#include "runtime/render/lights.h"

// Each sets the origin and the axes. `corners` are in the space that `transform` places.
void light_place_triangle(LightShape *shape, const Float3 corners[3], const Affine *transform);
void light_place_sphere(LightShape *shape, const Affine *transform);

// A spot of an emitter, as in lights_shade, at a moment.
Hit light_hit(const Lights *lights, const Light *light, Float3 spot, float moment);
// The shape of an emitter that moves, at the moment of a hit on it.
LightShape light_shape_at(const Light *light, const Hit *hit);
