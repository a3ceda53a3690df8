// A shape as an asset: built once, and placed any number of times.
#pragma once

#include "runtime/geometry/seams.h"
#include "runtime/stage/context.h"

typedef struct Solid {
    Asset asset;
    uint64_t digest;     // that it is kept under
    Shape shape;         // owns its mesh or curves
    bool is_tessellated; // it was built for the context's `detail`, and needs no refining
    Bounds bounds;
    Prototype *prototype; // of this shape alone, once it has been needed
    bool borrows_mesh;    // from its source, instead
    Seams *seams;         // likewise
    struct Solid *lender; // held: the solid that this one is a deformed copy of; or NULL
} Solid;

// NULL if the studio has none under the digest.
Solid *solid_find(const Context *context, uint64_t digest);
// Takes the shape's mesh or curves. `source`, which may be NULL, keeps alive whatever the digest has addresses of.
Solid *solid_add(const Context *context, uint64_t digest, Shape shape, const Node *source);
Prototype *solid_prototype(Solid *solid);
// For mesh_deform. A deformed copy has its lender's.
const Seams *solid_seams(Solid *solid, Pool *pool);
// Keeps the solid whose mesh was given to mesh_deform alive for as long as the one made from it.
void solid_borrow(Solid *solid, Solid *lender);
size_t solid_triangles(const Solid *solid);
// Whether all of a placed box is inside `box`, but for rounding.
bool bounds_hold(const Bounds *box, const Bounds *inner, const Affine *transform);
// Grows `box` to hold the placed solid tightly.
void solid_extend(const Solid *solid, const Affine *transform, Bounds *box);
