// Geometry arranged for rays. Shapes are gathered in prototypes, prototypes are placed in layers, and a world is the
// layers of one frame: so what stands still is built once, in a layer that every frame's world shares.
//
// Build on one thread; trace on any. Each thing borrows what it was made from, which must outlive it.
#pragma once

#include "runtime/geometry/shape.h"

enum { MAX_LAYERS = 3, MOST_FORM_SEGMENTS = 128 };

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
    Affine transform;          // finite; may mirror, shear or flatten
    uint32_t first_look;       // the user's number for part 0 of this instance; part i has first_look + i
    const struct Badge *badge; // the user's, or NULL
} Instance;

// How an instance moves: its poses at equal steps from the shutter's opening to its closing. Between two poses every
// point goes straight, so a turn needs many.
typedef struct {
    uint32_t segments;        // a power of two; there is one more pose
    const Affine *transforms; // in place of the instance's
    // NULL, or what the mesh of a prototype with one part becomes: the same points, moved. Then `segments` is at most
    // MOST_FORM_SEGMENTS.
    const Mesh *const *forms;
    const Curves *const *curve_forms; // the same, for curves or a cloud
} Motion;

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
// The same for instances that move while the shutter is open, with a motion for each. Of those it borrows only the
// meshes. `motions` may be NULL, for none.
Layer *layer_create_moving(Tracer *tracer, const Instance *instances, const Motion *motions, size_t count);
bool layer_moves(const Layer *layer);
void layer_destroy(Layer *layer);
const Instance *layer_instances(const Layer *layer, size_t *count);
const char *tracer_error(const Tracer *tracer);
// The wall-clock time that Embree has spent building so far.
double tracer_seconds(const Tracer *tracer);
// Tells how many paths the layers made from now on will serve, so that few can have a quicker build. 0 if not known.
void tracer_expect_paths(Tracer *tracer, double paths);
