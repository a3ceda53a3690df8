// How what shaders read changes along a surface.
#pragma once

#include "runtime/trace/rays.h"

// The derivatives of the fields of Surfaces along one direction.
typedef struct {
    Vec3 world, pos, deformed;
    Vec3 normal, uv, color, edge; // 0 unless wanted, and in the components that they do not have
} Tangent;

typedef struct {
    Tangent along[2]; // in different directions, unless the surface is degenerate; neither unit nor square
    double volume;    // in the world, of a unit cube of the shape's own space, swollen evenly where it is deformed
} Tangents;

// At the hit of a ray.
Tangents world_tangents(const World *world, const Hit *hit, Inputs wanted);
