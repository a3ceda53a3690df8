// Convex hulls of meshes, with their coplanar triangles joined into faces.
#pragma once

#include "lang/base/array.h"
#include "runtime/geometry/mesh.h"

enum { HULL_MOST_POINTS = 256, FACE_MOST_CORNERS = 32 };

typedef struct {
    Vec3 normal;
    double offset;       // of its plane, along the normal
    size_t first, count; // in Hull.corners, anticlockwise from outside
} HullFace;

typedef struct {
    ARRAY(Vec3) points, corners;
    ARRAY(HullFace) faces;
    // As a solid of unit density. The points are relative to `centre`, its centre of mass.
    Vec3 centre;
    double volume;
    Affine moments; // the integrals of xx, xy and so on
} Hull;

// Of more than HULL_MOST_POINTS corners, those that stand out most are kept. What is flat is given a thickness of a
// five-hundredth of its width. NULL if the scaled points are all one, or not finite.
Hull *hull_create(const Mesh *mesh, Vec3 scale);
void hull_destroy(Hull *hull);

// Adds `weight` times the outer product of v with itself.
static inline void moments_add(Affine *moments, Vec3 v, double weight) {
    moments->x = vec3_step(moments->x, v, weight * v.x);
    moments->y = vec3_step(moments->y, v, weight * v.y);
    moments->z = vec3_step(moments->z, v, weight * v.z);
}
