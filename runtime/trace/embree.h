// Embree, behind the few calls that differ between its versions. Embree 4 is used where it is installed, unless
// ANIM_EMBREE is defined as 3 or 4.
#pragma once

#include "runtime/trace/placement.h"

#ifndef ANIM_EMBREE
#if __has_include(<embree4/rtcore.h>)
#define ANIM_EMBREE 4
#else
#define ANIM_EMBREE 3
#endif
#endif

#if ANIM_EMBREE == 4
#include <embree4/rtcore.h>
#define EMBREE_TRACE(function, scene, query) function(scene, query, NULL)
#else
#include <embree3/rtcore.h>
#define EMBREE_TRACE(function, scene, query)                                                                           \
    do {                                                                                                               \
        struct RTCIntersectContext context;                                                                            \
        rtcInitIntersectContext(&context);                                                                             \
        function(scene, &context, query);                                                                              \
    } while (0)
#endif

static inline struct RTCRay embree_ray(Float3 origin, Float3 direction, float reach) {
    return (struct RTCRay){origin.x, origin.y, origin.z, 0, direction.x, direction.y, direction.z, 0, reach, ~0u, 0, 0};
}

// The caller sets only the ray. On a hit, its tfar is the distance.
static inline bool embree_intersect(RTCScene scene, struct RTCRayHit *query) {
    query->hit.geomID = query->hit.instID[0] = RTC_INVALID_GEOMETRY_ID;
    EMBREE_TRACE(rtcIntersect1, scene, query);
    return query->hit.geomID != RTC_INVALID_GEOMETRY_ID;
}

static inline bool embree_occluded(RTCScene scene, struct RTCRay *ray) {
    EMBREE_TRACE(rtcOccluded1, scene, ray);
    return ray->tfar < 0;
}

// Grown, so that rounding loses nothing.
static inline struct RTCBounds embree_bounds(const Bounds *box) {
    Vec3 slack = vec3_scale(vec3_add(vec3_abs(box->min), vec3_abs(box->max)), 4 * ROUNDING);
    Float3 min = to_float3(vec3_sub(box->min, slack)), max = to_float3(vec3_add(box->max, slack));
    return (struct RTCBounds){min.x, min.y, min.z, 0, max.x, max.y, max.z, 0};
}

// A geometry of `count` primitives that the callbacks define. They only read `items`.
static inline RTCGeometry embree_own_geometry(RTCDevice device, const void *items, size_t count,
                                              RTCBoundsFunction bound, RTCIntersectFunctionN intersect,
                                              RTCOccludedFunctionN occlude) {
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_USER);
    rtcSetGeometryUserPrimitiveCount(geometry, (unsigned)count);
    rtcSetGeometryUserData(geometry, (void *)items);
    rtcSetGeometryBoundsFunction(geometry, bound, NULL);
    rtcSetGeometryIntersectFunction(geometry, intersect);
    rtcSetGeometryOccludedFunction(geometry, occlude);
    return geometry;
}

// Commits the geometry, and leaves it to the scene.
static inline void embree_attach(RTCScene scene, unsigned id, RTCGeometry geometry) {
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(scene, geometry, id);
    rtcReleaseGeometry(geometry);
}
