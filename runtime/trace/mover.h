// Copies that move while the shutter is open. A ray meets the copy that a mover is at the ray's moment, and the hit is
// described from that same copy, so all that holds for clearances at rest holds in motion.
#pragma once

#include "runtime/trace/copy.h"
#include "runtime/trace/piece.h"
#include "runtime/trace/rays.h"

// Embree is given two boxes, and takes a mover to stay inside the box that goes steadily from one to the other.
typedef struct {
    Copy copy;              // whose it is and what it shows; not where
    const Placement *poses; // segments + 1 of them
    uint32_t segments;
    Float3 low[2], high[2]; // as the shutter opens and closes
} Mover;

// Where a moment falls among poses: `share` of the way from pose `first` to the next.
typedef struct {
    uint32_t first;
    float share;
} Between;

// Strictly between 0 and 1, whatever the caller gave.
static inline float moment_inside(float moment) {
    const float least = (float)ROUNDING, most = 1 - least;
    return moment > least ? (moment < most ? moment : most) : least;
}

static inline Between moment_between(float moment, uint32_t segments) {
    float steps = moment * (float)segments;
    uint32_t first = (uint32_t)steps < segments ? (uint32_t)steps : segments - 1;
    return (Between){first, steps - (float)first};
}

// Sets the boxes, from the poses and the hierarchy. They hold nothing if it is empty or goes out of reach.
void mover_enclose(Mover *mover);
// Borrows the movers. Hits are as in copies_geometry.
RTCGeometry movers_geometry(RTCDevice device, const Mover *movers, size_t count);

// An endless plane in a mover's hierarchy. No box holds it, so every ray meets it.
typedef struct {
    uint32_t mover, part;
} MovingPlane;

// How far the ray goes to the plane, or infinity.
float mover_meet_plane(const Mover *mover, uint32_t part, const struct RTCRay *ray);

// A hit on a mover, as a hit on things that stand still. It points into itself, so it must not be copied.
typedef struct {
    Hit hit;    // on the shape as it is at the frame's own time, where textures are, but placed at the hit's moment
    Hit shaped; // the same, unless the shape deforms: then on a lone triangle, segment or ball that is as it is at that
                // moment
    // What the hits point to:
    Copy copy;
    Piece piece;
    Mesh mesh;
    Triangle triangle;
    Facet facet;
    Float3 points[3], normals[3];
    Float2 uvs[3];
    Curves curves;
    Knot knots[2];
    uint32_t segment;
} Frozen;

static inline bool hit_moves(const Hit *hit) { return hit->moment > 0; }
void hit_freeze(const Hit *hit, Frozen *frozen);
