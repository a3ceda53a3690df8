// Finds the sharp edges and corners that marching cubes would cut off, from the tangent planes at the crossings, as in
// Kobbelt, Botsch, Schwanecke and Seidel, "Feature Sensitive Surface Extraction from Volume Data" (2001).
#pragma once

#include "runtime/geometry/contour.h"

// A point on the edge or corner that passes through a loop.
typedef struct {
    size_t loop;
    Float3 point;
} Crease;

typedef ARRAY(Crease) Creases;

// In the order of their loops. `cell` is the longest side of a cell. The caller frees the array.
Creases creases_find(const Contour *contour, Probe *probe, float cell);
// The mean of some crossings' points.
Vec3 crossings_middle(const Contour *contour, const uint32_t *corners, size_t count);
