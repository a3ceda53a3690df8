// Curves and clouds inside Embree, and the points where rays hit them. They stay in their own space, where they are
// round, whatever places them. A hit's `triangle` is its segment or ball, `u` is how far along the segment the centre
// of the ball that it touches is, and `facing` is its normal.
#pragma once

#include "lang/base/map.h"
#include "runtime/trace/attributes.h"

// Puts a piece in the hierarchy's scene as geometry `id`, and may use `spare_id` too. `scenes` remembers, by curves,
// what the hierarchy has built for them.
void knots_attach(RTCDevice device, Hierarchy *hierarchy, const Piece *piece, unsigned id, unsigned spare_id,
                  Map *scenes);

// In the shape's own space, as are the rest.
Spot knots_spot(const Hit *hit);
// On a cloud it is measured from the centre of the ball.
Float3 knots_position(const Hit *hit);
Float2 segment_uv(const Hit *hit);
Float3 knots_color(const Hit *hit);
// One of two directions along the surface, for a `side` of 0 or 1. `near` is the hit `step` times that far on.
Vec3 knots_tangent(const Hit *hit, int side, float step, Hit *near);

// Of the segment or ball that was hit.
static inline uint32_t hit_first_knot(const Hit *hit) {
    return hit->piece->type == PIECE_CURVES ? hit->piece->curves->segments[hit->triangle] : hit->triangle;
}
