#include "runtime/stage/fineness.h"

#define ROUNDING_SLACK 1e-9 // so that turning a shape does not tip a count over a whole number
#define MOST_CELLS 1e15     // far past any limit, and keeps counts of triangles finite

// Under a shear, a diagonal may be this many times longer than the lengths of the axes suggest.
static double shear_allowance(const Affine *m) {
    Vec3 x = vec3_normalize(m->x), y = vec3_normalize(m->y), z = vec3_normalize(m->z);
    double xy = fabs(vec3_dot(x, y)), yz = fabs(vec3_dot(y, z)), zx = fabs(vec3_dot(z, x));
    return sqrt(1 + xy + yz + zx - fmin(xy, fmin(yz, zx)));
}

Fineness fineness_of(const Context *context, const Node *node, Vec3 size, double cells) {
    const Affine steady = context_steadied(context, &context->transform), *m = &steady;
    Vec3 stretch = {vec3_length(m->x), vec3_length(m->y), vec3_length(m->z)}, extent = vec3_mul(size, stretch);
    double longest = fmax(extent.x, fmax(extent.y, extent.z));
    double density = context->detail > 0 ? sqrt(2) * shear_allowance(m) / context->detail
                     : longest > 0       ? cells / longest
                                         : 0;
    return (Fineness){vec3_scale(stretch, fmin(density, MOST_CELLS)), !(node->traits & TRAIT_OWN_RESHAPING)};
}

double fineness_round(const Fineness *fineness, double cells) {
    cells = fmin(cells, MOST_CELLS) * (1 - ROUNDING_SLACK);
    return fineness->is_steady ? ceil(cells) : exp2(ceil(log2(fmax(cells, 1))));
}

double fineness_uniform(const Fineness *fineness, double least) {
    double density = fmax(fmax(fineness->density.x, fineness->density.y), fmax(fineness->density.z, least));
    double steps = fineness->is_steady ? 8 : 1; // to a doubling
    return density > 0 ? exp2(ceil(steps * log2(density) - ROUNDING_SLACK) / steps) : 0;
}
