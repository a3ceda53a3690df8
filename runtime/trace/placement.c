#include "runtime/trace/placement.h"

#define SMALLEST 1e-15 // of widths, and their inverses: products of two must fit in a float

// A thin transform whose columns are near right angles inverts accurately, however thin; a skewed one does not.
static bool is_flat(const Affine *m, double volume, double thickness, double width) {
    if (thickness >= FLAT_THICKNESS * width) return false;
    double upright_volume = vec3_length(m->x) * vec3_length(m->y) * vec3_length(m->z);
    return thickness < 1e-9 * width || volume < FLAT_THICKNESS * upright_volume;
}

bool placement_from(const Affine *transform, Placement *placement) {
    Affine m = *transform, cofactors = affine_cofactors(&m);
    double length = affine_norm(&m), area = affine_norm(&cofactors), determinant = affine_determinant(&m);
    double width = area / length;
    if (!(width > SMALLEST && width > 1e-14 * length && length < 1 / SMALLEST)) return false;
    if (is_flat(&m, fabs(determinant), fabs(determinant) / area, width)) {
        // The cofactors of a flat transform take the direction that it loses to the normal of the plane that it keeps.
        bool mirrors = determinant < -1e-12 * area * length;
        double growth = (mirrors ? -FLAT_THICKNESS : FLAT_THICKNESS) * width / area;
        m.x = vec3_step(m.x, cofactors.x, growth);
        m.y = vec3_step(m.y, cofactors.y, growth);
        m.z = vec3_step(m.z, cofactors.z, growth);
    }
    *placement = (Placement){to_float3(m.x), to_float3(m.y), to_float3(m.z), to_float3(m.origin)};
    return float3_is_finite(placement->origin);
}
