// Geometry arranged for rays. Shapes are gathered in prototypes, prototypes are placed in layers, and a world is the
// layers of one frame: so what stands still is built once, in a layer that every frame's world shares.
//
// Build on one thread; trace on any. Each thing borrows what it was made from, which must outlive it.
#pragma once

#include "runtime/geometry/shape.h"

enum { MAX_LAYERS = 2 };

// Positions beyond this, in metres, cannot be traced.
#define TRACE_REACH 1e12

typedef struct Tracer Tracer;
typedef struct Prototype Prototype;
typedef struct Layer Layer;

typedef struct {
    Shape shape;
    Affine transform; // into the prototype's space
} Part;

typedef struct {
    Prototype *prototype;
    Affine transform;    // finite; may mirror, shear or flatten
    uint32_t first_look; // the user's number for part 0 of this instance; part i has first_look + i
} Instance;

typedef struct {
    const Layer *layers[MAX_LAYERS];
    int layer_count;
} World;

// Starts Embree only when something is built. `threads` is how many it may build with.
Tracer *tracer_create(int threads);
void tracer_destroy(Tracer *tracer);

// Copies the parts. Cheap: its hierarchy is built when a layer first instances it.
Prototype *prototype_create(const Part *parts, size_t count);
void prototype_destroy(Prototype *prototype);
const Part *prototype_parts(const Prototype *prototype, size_t *count);

// Borrows the instances. It chooses, from them alone, what to instance and what to merge into world space.
// NULL if Embree fails, with the reason in tracer_error.
Layer *layer_create(Tracer *tracer, const Instance *instances, size_t count);
void layer_destroy(Layer *layer);
const Instance *layer_instances(const Layer *layer, size_t *count);
const char *tracer_error(const Tracer *tracer);
