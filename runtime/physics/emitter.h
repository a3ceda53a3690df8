// Where particles are born: evenly over triangles; with none, evenly along segments; with none, on each point in turn.
#pragma once

#include "runtime/geometry/shape.h"

typedef struct Emitter Emitter;

typedef struct {
    Shape shape; // a mesh, curves or a cloud
    Affine place;
} EmitterPart;

typedef struct {
    Vec3 position;
    Vec3 normal; // unit: a surface's own, any at right angles to a segment, and any at all on a point
} Birthplace;

// Copies what it needs. NULL if the parts offer no place.
Emitter *emitter_create(const EmitterPart *parts, size_t count);
void emitter_destroy(Emitter *emitter);
// The place of particle `index`, `share` of the way from one form of an emitter to a later one. If their elements do
// not match, it is the first form's. Safe on any thread.
Birthplace emitter_place(const Emitter *first, const Emitter *last, double share, uint64_t seed, uint64_t index);
