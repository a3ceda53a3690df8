// Triangulation of one polygon in space, by clipping ears in the plane that fits it best. Pure: safe on any thread.
#pragma once

#include "runtime/geometry/mesh.h"

// Writes count - 2 triangles that turn the same way as the polygon, whose `corners` are three or more indexes of
// `points`. It may be concave or not planar, and may reach its holes along bridges that it walks both ways. One that
// crosses itself still gets count - 2 triangles, which overlap.
//
// `inner_edges` gets a Mesh.inner_edges entry for each. A convex quadrilateral abcd becomes bca and dac.
void polygon_triangulate(const Float3 *points, const uint32_t *corners, size_t count, Triangle *triangles,
                         uint8_t *inner_edges);
