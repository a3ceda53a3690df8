// The inside of an outline as triangles that meet edge to edge, and its boundary. Pure: safe on any thread.
#pragma once

#include "runtime/geometry/outline.h"

// An edge of the boundary, with the inside on its left.
typedef struct {
    uint32_t ends[2];
    Float3 normals[2]; // outward; shared with the next edge where the contour only bends a little
} Rim;

// A zeroed Region is empty.
typedef struct {
    ARRAY(Float3) points; // with z = 0
    ARRAY(Triangle) triangles;
    ARRAY(Rim) rims;
} Region;

// Fills an empty region, to the precision of a float. Gives up with false once it has more than `most_triangles`,
// or once edges that cross have cost as much work as so many would.
bool region_fill(Region *region, const Outline *outline, double most_triangles);
void region_free(Region *region);
