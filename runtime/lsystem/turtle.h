// The turtle: follows moves from the origin, heading along +Y with -X to its left and +Z up. Pure.
#pragma once

#include "runtime/geometry/curves.h"
#include "runtime/lsystem/moves.h"

// A node that `~` placed.
typedef struct {
    const void *node;
    Affine transform;
    Float3 color;
    bool has_color;
} Ornament;

typedef ARRAY(Ornament) Ornaments;

// Owns its parts, and each may be NULL. Index 0 is what was drawn with no colour set, and index 1 has colours.
typedef struct {
    Curves *branches[2];
    Mesh *polygons[2];
    Ornaments ornaments;
    bool is_finite; // false if a position or a width overflowed
} Drawing;

// After each segment the turtle turns about heading x `tropism` by that vector's length, in radians.
Drawing turtle_draw(const Moves *moves, Vec3 tropism);
void drawing_free(Drawing *drawing);
