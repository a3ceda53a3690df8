// Embree's header, and the calls that differ between its versions. Embree 4 is used where it is installed, unless
// ANIM_EMBREE is defined as 3 or 4.
#pragma once

#ifndef ANIM_EMBREE
#if __has_include(<embree4/rtcore.h>)
#define ANIM_EMBREE 4
#else
#define ANIM_EMBREE 3
#endif
#endif

#if ANIM_EMBREE == 4
#include <embree4/rtcore.h>

static inline void embree_intersect(RTCScene scene, struct RTCRayHit *query) { rtcIntersect1(scene, query, NULL); }
static inline void embree_occluded(RTCScene scene, struct RTCRay *ray) { rtcOccluded1(scene, ray, NULL); }
#else
#include <embree3/rtcore.h>

static inline void embree_intersect(RTCScene scene, struct RTCRayHit *query) {
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    rtcIntersect1(scene, &context, query);
}

static inline void embree_occluded(RTCScene scene, struct RTCRay *ray) {
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    rtcOccluded1(scene, &context, ray);
}
#endif

// Gives a finished geometry to a scene, which then owns it.
static inline void embree_attach(RTCScene scene, RTCGeometry geometry, unsigned id) {
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(scene, geometry, id);
    rtcReleaseGeometry(geometry);
}
