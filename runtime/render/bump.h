// Bump mapping: gives points the normal that they would have if the surface were raised by its material's height.
#pragma once

#include "runtime/render/points.h"

// Tilts points->normal. Call it once, after points_shade, since shaders read the normal as it was. The other arguments
// are those that points_locate had.
void bump_normals(Points *points, Shaders *shaders, const Snapshot *snapshot, const Hit *hits, const uint32_t *order);
