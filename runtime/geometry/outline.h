// Flat shapes given by closed contours, and the solids that they extrude to. Pure: safe on any thread.
#pragma once

#include "lang/base/array.h"
#include "runtime/geometry/mesh.h"

// A point is inside if the contours wind round it: so a hole runs the other way from what holds it, and contours may
// overlap, touch or cross themselves. A zeroed Outline is empty.
typedef struct {
    ARRAY(Float2) points; // finite
    ARRAY(size_t) ends;   // where in `points` each contour ends
    size_t cutters;       // so many of the last contours are counted apart, and what they wind round is taken away
} Outline;

// Makes a contour of the points that were pushed since the last one.
void outline_close(Outline *outline);
void outline_free(Outline *outline);

// With a depth of 0, the inside in the XY plane, facing +Z. Otherwise a closed solid from -depth / 2 to depth / 2 in Z,
// whose sides are smooth except at corners. The uvs run from 0 to 1 across the outline's box. The mesh has no triangles
// if there is no inside. NULL if it would have more than `most_triangles`, or cost as much to untangle.
Mesh *outline_mesh(const Outline *outline, double depth, double most_triangles);
