// Solids made from those of curves and clouds.
#pragma once

#include "runtime/stage/walk.h"

// The mesh of a solid of curves, with a `detail` in its own space as in mesh_from_curves. NULL on an error.
Solid *tubes_solid(const Context *context, const Placed *curves, double detail);
// What rays meet: the placed solid itself, or the tubes of curves that glow, since lights are sampled by triangle.
Solid *traced_solid(const Context *context, const Placed *placed);
// Whether the paint's material may emit.
bool paint_glows(const Paint *paint);

// The transform that a cloud keeps when its balls are moved one by one: its own, unless that flattens it.
Affine cloud_space(const Affine *transform);
// A copy of the cloud's colours and vitals, with zeroed balls.
Curves *cloud_like(const Curves *cloud);
