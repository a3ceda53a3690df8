#include "runtime/trace/beads.h"

static void bound(const struct RTCBoundsFunctionArguments *arguments) {
    const Bead *bead = (const Bead *)arguments->geometryUserPtr + arguments->primID;
    Float3 c = bead->center;
    // Grown, so that rounding loses nothing.
    float half = bead->radius + (fabsf(c.x) + fabsf(c.y) + fabsf(c.z) + bead->radius) * (float)(4 * ROUNDING);
    *arguments->bounds_o =
        (struct RTCBounds){c.x - half, c.y - half, c.z - half, 0, c.x + half, c.y + half, c.z + half, 0};
}

// Shortens the ray if it hits. Measuring from its nearest approach to the centre keeps a distant ball accurate.
static bool meet(const Bead *bead, struct RTCRay *ray, Float3 *outward) {
    Float3 from = float3_sub((Float3){ray->org_x, ray->org_y, ray->org_z}, bead->center);
    Float3 direction = {ray->dir_x, ray->dir_y, ray->dir_z};
    float per_square = 1 / float3_dot(direction, direction), middle = -float3_dot(from, direction) * per_square;
    Float3 nearest = float3_step(from, direction, middle);
    float depth = bead->radius * bead->radius - float3_dot(nearest, nearest);
    if (!(depth >= 0)) return false;
    float half_chord = sqrtf(depth * per_square), beyond = middle > half_chord ? -half_chord : half_chord;
    if (!(middle + beyond > 0 && middle + beyond < ray->tfar)) return false;
    ray->tfar = middle + beyond;
    *outward = float3_step(nearest, direction, beyond);
    return true;
}

static void intersect(const struct RTCIntersectFunctionNArguments *arguments) {
    struct RTCRayHit *query = (struct RTCRayHit *)arguments->rayhit;
    Float3 outward;
    if (!meet((const Bead *)arguments->geometryUserPtr + arguments->primID, &query->ray, &outward)) return;
    query->hit = (struct RTCHit){.Ng_x = outward.x,
                                 .Ng_y = outward.y,
                                 .Ng_z = outward.z,
                                 .primID = arguments->primID,
                                 .geomID = arguments->geomID,
                                 .instID = {RTC_INVALID_GEOMETRY_ID}};
}

static void occlude(const struct RTCOccludedFunctionNArguments *arguments) {
    struct RTCRay *ray = (struct RTCRay *)arguments->ray;
    Float3 outward;
    if (meet((const Bead *)arguments->geometryUserPtr + arguments->primID, ray, &outward)) ray->tfar = -INFINITY;
}

RTCGeometry beads_geometry(RTCDevice device, const Bead *beads, size_t count) {
    RTCGeometry geometry = embree_own_geometry(device, beads, count, bound, intersect, occlude);
    rtcSetGeometryBuildQuality(geometry, RTC_BUILD_QUALITY_LOW);
    return geometry;
}
