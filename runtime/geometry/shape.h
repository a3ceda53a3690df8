// What can be placed in a scene: a mesh, or one of the surfaces that are traced exactly.
#pragma once

#include "runtime/geometry/curves.h"

typedef enum {
    SHAPE_MESH,
    SHAPE_SPHERE, // radius 1 about the origin
    SHAPE_PLANE,  // y = 0, endless, facing +Y
    SHAPE_CURVES,
    SHAPE_CLOUD, // curves without segments
} ShapeType;

typedef struct {
    ShapeType type;
    const Mesh *mesh;
    const Curves *curves; // of SHAPE_CURVES and SHAPE_CLOUD
} Shape;

// Tight. Empty for a plane.
Bounds shape_bounds(Shape shape, const Affine *transform);
