// Where two convex shapes touch or are about to. Unlike ODE's own tests, these see across a gap, which is what keeps
// fast bodies out of thin walls, and they give hulls whole patches to stand on.
#pragma once

#include "runtime/physics/hull.h"
#include "runtime/physics/obstacles.h"

typedef struct {
    FigureForm form; // a mesh is a hull, or without one a triangle
    Vec3 size;
    Affine place; // of a triangle, the three axes are its corners and the origin is their mean
    const Hull *hull;
} Convex;

typedef struct {
    Vec3 point; // on the first shape
    double gap; // negative where they overlap
} PatchPoint;

enum { PATCH_POINTS = 4 };

typedef struct {
    Vec3 normal; // from the second shape to the first
    double gap;  // the least
    size_t count;
    PatchPoint points[PATCH_POINTS];
} Patch;

// Not for a plane.
Bounds convex_bounds(const Convex *shape);
// False unless `a` comes within `margin` of `b` as it goes by `travel`. Only `b` may be a plane.
bool convex_patch(const Convex *a, const Convex *b, Vec3 travel, double margin, Patch *patch);
// Sets the points of a patch to the deepest of these, and those that span the most with it.
void patch_choose(Patch *patch, const PatchPoint *points, size_t count);
