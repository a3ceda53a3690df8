// Embree lets a ray that is parallel to a segment of even width pass through its round ends. That hardly happens,
// except along the axes, where orthographic views and scripts' rays meet upright stems. So the ends of such segments
// are also a geometry of our own, which answers only those rays.
#pragma once

#include "lang/base/arena.h"
#include "runtime/geometry/curves.h"
#include "runtime/trace/embree.h"

// NULL if no segment needs it. Its hits are given as hits on the curves, which are geometry `curves_id`.
RTCGeometry caps_geometry(RTCDevice device, const Curves *curves, unsigned curves_id, Arena *arena);
