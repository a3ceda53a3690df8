#include "runtime/trace/copy.h"

#include "runtime/trace/hierarchy.h"

// Debian's Embree aborts on a ray with a coordinate beyond 1.8e18.
#define EMBREE_RANGE 1e18f

bool copy_turn(Copy *copy, const Affine *transform) {
    if (!placement_from(transform, &copy->placement)) return false;
    Affine m = placement_affine(&copy->placement), inverse = affine_inverse(&m);
    copy->inward = (Placement){to_float3(inverse.x), to_float3(inverse.y), to_float3(inverse.z), to_float3(m.origin)};
    return affine_norm(&inverse) < EMBREE_RANGE;
}

bool copy_place(Copy *copy, const Hierarchy *hierarchy, const Affine *transform) {
    if (bounds_is_empty(&hierarchy->bounds) || !copy_turn(copy, transform)) return false;
    copy->hierarchy = hierarchy;
    copy->scene = hierarchy->scene;
    Bounds box = hierarchy_placed_bounds(hierarchy, &copy->placement);
    return bounds_within_reach(&box);
}

static void bound(const struct RTCBoundsFunctionArguments *arguments) {
    const Copy *copy = (const Copy *)arguments->geometryUserPtr + arguments->primID;
    Bounds box = hierarchy_placed_bounds(copy->hierarchy, &copy->placement);
    *arguments->bounds_o = embree_bounds(&box);
}

// Distances along the inner ray are those along the outer one. False if Embree cannot take it.
static inline bool enter(const Copy *copy, const struct RTCRay *outer, struct RTCRay *inner) {
    Float3 offset = float3_sub((Float3){outer->org_x, outer->org_y, outer->org_z}, copy->inward.origin);
    Float3 origin = placement_vector(&copy->inward, offset);
    Float3 direction = placement_vector(&copy->inward, (Float3){outer->dir_x, outer->dir_y, outer->dir_z});
    *inner = embree_ray(origin, direction, outer->tfar);
    inner->time = outer->time;
    return fabsf(origin.x) + fabsf(origin.y) + fabsf(origin.z) < EMBREE_RANGE;
}

bool copy_intersect(const Copy *copy, uint32_t index, struct RTCRayHit *query) {
    struct RTCRayHit inner;
    if (!enter(copy, &query->ray, &inner.ray) || !embree_intersect(copy->scene, &inner)) return false;
    query->ray.tfar = inner.ray.tfar;
    query->hit = inner.hit;
    query->hit.instID[0] = index;
    return true;
}

void copy_occlude(const Copy *copy, struct RTCRay *ray) {
    struct RTCRay inner;
    if (enter(copy, ray, &inner) && embree_occluded(copy->scene, &inner)) ray->tfar = -INFINITY;
}

__attribute__((flatten)) static void intersect(const struct RTCIntersectFunctionNArguments *arguments) {
    const Copy *copy = (const Copy *)arguments->geometryUserPtr + arguments->primID;
    copy_intersect(copy, arguments->primID, (struct RTCRayHit *)arguments->rayhit);
}

__attribute__((flatten)) static void occlude(const struct RTCOccludedFunctionNArguments *arguments) {
    copy_occlude((const Copy *)arguments->geometryUserPtr + arguments->primID, (struct RTCRay *)arguments->ray);
}

RTCGeometry copies_geometry(RTCDevice device, const Copy *copies, size_t count) {
    return embree_own_geometry(device, copies, count, bound, intersect, occlude);
}
