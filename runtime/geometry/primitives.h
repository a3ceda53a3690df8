// Meshes of the standard shapes, centred on the origin with their axis on Y, with uvs. A transform gives them their
// size.
#pragma once

#include "runtime/geometry/mesh.h"

// 1 by 1 by 1.
Mesh *mesh_box(void);
// 1 by 1 along X and Z, facing +Y.
Mesh *mesh_rect(void);
// Radius 1 and height 1, with caps.
Mesh *mesh_cylinder(void);
