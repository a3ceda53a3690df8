// Moves the points of a mesh by formulas, on all cores.
#pragma once

#include "runtime/geometry/seams.h"
#include "runtime/signal/tape.h"

// Three steps, in this order. The shaders may read @pos and @normal, as the step before left them, and @uv.
typedef struct {
    Affine placement;       // into the space where the shaders work
    const Shader *displace; // gives a distance along the normal; or NULL
    const Shader *deform;   // gives the new position; or NULL
} Deformation;

typedef struct {
    Mesh *mesh; // NULL if a shader gave NaN or infinity, and then:
    const Shader *culprit;
    Float3 where; // its @pos
} Deformed;

// The new mesh is in the shaders' space, and keeps its outside under a mirror. Its lender is the mesh that `seams` was
// made from, which is `mesh` itself or its lender.
Deformed mesh_deform(Pool *pool, const Mesh *mesh, const Seams *seams, const Deformation *deformation);

// Gives a mesh that borrows its triangles some of its own, wound the other way.
void mesh_reverse_borrowed(Mesh *mesh);
