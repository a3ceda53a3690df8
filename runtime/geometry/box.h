// The primitives that are made of regular grids: rectangles, and boxes with sharp or rounded edges.
#pragma once

#include "runtime/geometry/primitives.h"

double box_triangles(const Primitive *primitive);
// Each face has the whole unit square of uvs. One that is neither even nor rounded has no normals, and is flat.
Mesh *box_mesh(const Primitive *primitive);
