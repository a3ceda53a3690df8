// Meshes of the standard shapes, centred on the origin with their axis on Y, with exact normals and with uvs. Points
// that are repeated at seams and creases have the same bits, so the solid ones are watertight once those are welded.
#pragma once

#include "runtime/geometry/mesh.h"

// With the meaning of its measures.
typedef enum {
    PRIMITIVE_SPHERE,   // radius
    PRIMITIVE_DISC,     // radius
    PRIMITIVE_CYLINDER, // radius, height
    PRIMITIVE_CONE,     // radius, height
    PRIMITIVE_CAPSULE,  // radius, height between the centres of its caps
    PRIMITIVE_TORUS,    // radius, the tube's radius
    PRIMITIVE_RECT,     // length along X, unused, length along Z
    PRIMITIVE_BOX,      // length of the flat part along X, Y and Z; radius of the rounding around that
} PrimitiveType;

enum { MOST_MEASURES = 4, BOX_ROUNDING = 3 };

typedef struct {
    PrimitiveType type;
    double measures[MOST_MEASURES];
    // Cuts it into cells of about one size, so that it can be bent. Otherwise flat parts are left whole.
    bool is_even;
    // How many cells fit along each measure, a whole number; no edge is longer than a cell's diagonal. A part with none
    // is left out, so only a capsule's height and a box's measures may have 0. Unless it is even, all that matters is
    // which are 0. The topology depends on these, and not on the measures.
    double cells[MOST_MEASURES];
} Primitive;

// Within a few percent, and quick however large.
double primitive_triangles(const Primitive *primitive);
Mesh *mesh_primitive(const Primitive *primitive);

// 1 by 1 by 1.
Mesh *mesh_box(void);
// 1 by 1 along X and Z, facing +Y.
Mesh *mesh_rect(void);
