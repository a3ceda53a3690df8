#include "runtime/trace/copy.h"

#include "runtime/trace/hierarchy.h"

// Debian's Embree aborts on a ray with a coordinate beyond 1.8e18.
#define EMBREE_RANGE 1e18f

// What both the hierarchy's box and its upright cylinder allow.
static Bounds copy_bounds(const Copy *copy) {
    const Bounds *own = &copy->hierarchy->bounds;
    Affine m = placement_affine(&copy->placement), sizes = {vec3_abs(m.x), vec3_abs(m.y), vec3_abs(m.z), {0, 0, 0}};
    Vec3 own_half = vec3_scale(vec3_sub(own->max, own->min), 0.5);
    Vec3 squares = vec3_add(vec3_mul(m.x, m.x), vec3_mul(m.z, m.z));
    Vec3 round = vec3_scale((Vec3){sqrt(squares.x), sqrt(squares.y), sqrt(squares.z)}, copy->hierarchy->girth);
    Vec3 half = vec3_min(affine_vector(&sizes, own_half), vec3_step(round, sizes.y, own_half.y));
    Vec3 center = affine_point(&m, vec3_add(own->min, own_half));
    return (Bounds){vec3_sub(center, half), vec3_add(center, half)};
}

bool copy_place(Copy *copy, const Hierarchy *hierarchy, const Affine *transform) {
    if (bounds_is_empty(&hierarchy->bounds) || !placement_from(transform, &copy->placement)) return false;
    Affine m = placement_affine(&copy->placement), inverse = affine_inverse(&m);
    copy->inward = (Placement){to_float3(inverse.x), to_float3(inverse.y), to_float3(inverse.z), to_float3(m.origin)};
    copy->hierarchy = hierarchy;
    copy->scene = hierarchy->scene;
    Bounds box = copy_bounds(copy);
    return bounds_within_reach(&box) && affine_norm(&inverse) < EMBREE_RANGE;
}

static void bound(const struct RTCBoundsFunctionArguments *arguments) {
    Bounds box = copy_bounds((const Copy *)arguments->geometryUserPtr + arguments->primID);
    *arguments->bounds_o = embree_bounds(&box);
}

// Distances along the inner ray are those along the outer one. False if Embree cannot take it.
static inline bool enter(const Copy *copy, const struct RTCRay *outer, struct RTCRay *inner) {
    Float3 offset = float3_sub((Float3){outer->org_x, outer->org_y, outer->org_z}, copy->inward.origin);
    Float3 origin = placement_vector(&copy->inward, offset);
    Float3 direction = placement_vector(&copy->inward, (Float3){outer->dir_x, outer->dir_y, outer->dir_z});
    *inner = embree_ray(origin, direction, outer->tfar);
    return fabsf(origin.x) + fabsf(origin.y) + fabsf(origin.z) < EMBREE_RANGE;
}

static void intersect(const struct RTCIntersectFunctionNArguments *arguments) {
    const Copy *copy = (const Copy *)arguments->geometryUserPtr + arguments->primID;
    struct RTCRayHit *outer = (struct RTCRayHit *)arguments->rayhit, inner;
    if (!enter(copy, &outer->ray, &inner.ray) || !embree_intersect(copy->scene, &inner)) return;
    outer->ray.tfar = inner.ray.tfar;
    outer->hit = inner.hit;
    outer->hit.instID[0] = arguments->primID;
}

static void occlude(const struct RTCOccludedFunctionNArguments *arguments) {
    const Copy *copy = (const Copy *)arguments->geometryUserPtr + arguments->primID;
    struct RTCRay *outer = (struct RTCRay *)arguments->ray, inner;
    if (enter(copy, outer, &inner) && embree_occluded(copy->scene, &inner)) outer->tfar = -INFINITY;
}

RTCGeometry copies_geometry(RTCDevice device, const Copy *copies, size_t count) {
    return embree_own_geometry(device, copies, count, bound, intersect, occlude);
}
