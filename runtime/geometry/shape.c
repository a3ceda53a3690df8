#include "runtime/geometry/shape.h"

static Bounds ellipsoid_bounds(const Affine *m) {
    Vec3 squares = vec3_add(vec3_add(vec3_mul(m->x, m->x), vec3_mul(m->y, m->y)), vec3_mul(m->z, m->z));
    Vec3 half = {sqrt(squares.x), sqrt(squares.y), sqrt(squares.z)};
    return (Bounds){vec3_sub(m->origin, half), vec3_add(m->origin, half)};
}

Bounds shape_bounds(Shape shape, const Affine *transform) {
    if (shape.type == SHAPE_SPHERE) return ellipsoid_bounds(transform);
    if (shape.curves) return curves_bounds(shape.curves, transform, true);
    Bounds box = BOUNDS_EMPTY;
    if (shape.type == SHAPE_MESH)
        for (size_t i = 0; i < shape.mesh->point_count; i++)
            bounds_include(&box, affine_point(transform, to_vec3(shape.mesh->points[i])));
    return box;
}
