// What simulated things run into, in the space of the simulation: colliders, and for all but bodies the bodies too.
#pragma once

#include "runtime/geometry/mesh.h"

// The exact forms are centred on their origin, with their axis on Y.
typedef enum {
    FIGURE_SPHERE,   // radius size.x
    FIGURE_BOX,      // half extents `size`
    FIGURE_CAPSULE,  // radius size.x, with cap centres size.y from the middle
    FIGURE_CYLINDER, // radius size.x, half height size.y
    FIGURE_PLANE,    // endless, facing +Y, solid beneath
    FIGURE_MESH,     // solid from either side; scaled by `size`
} FigureForm;

// A shape with a place.
typedef struct {
    FigureForm form;
    Vec3 size;
    const Mesh *mesh; // borrowed
    uint64_t digest;  // of the mesh: the same while its points are
    Affine place;     // rigid
} Figure;

// One obstacle through one step. A mesh that deforms has the same triangles at both ends.
typedef struct {
    Figure before, after;
    uint64_t identity; // the same from step to step
    bool is_still;     // at all times
    double bounce, friction;
    int owner; // the user's number for the collider or body
} Obstacle;

// All obstacles through one step, arranged for queries.
typedef struct Obstacles Obstacles;

Obstacles *obstacles_create(void);
void obstacles_destroy(Obstacles *obstacles);
// Replaces them all, for a step of `seconds`. Copies the list, and keeps what it built for meshes that it sees again.
void obstacles_set(Obstacles *obstacles, const Obstacle *list, size_t count, double seconds);
const Obstacle *obstacles_list(const Obstacles *obstacles, size_t *count);

// The queries are safe on any thread, and depend on nothing but the list.

typedef struct {
    Vec3 point;      // on the surface, as it is at the step's end
    Vec3 normal;     // unit: out of an exact form, and for a mesh towards the side that the query came from
    Vec3 velocity;   // of the surface there
    double distance; // from the query's point; negative inside an exact form
    double share;    // of the way along a sweep
    const Obstacle *obstacle;
} Touch;

// False if nothing is in the box at any time of the step. Cheap, and may say true in vain.
bool obstacles_near(const Obstacles *obstacles, const Bounds *box);
// The one obstacle that may be in the box during the step. NULL if there is none, or more than one.
const Obstacle *obstacles_only(const Obstacles *obstacles, const Bounds *box);
// The nearest points at the step's end, one for each obstacle within `reach`, nearest first. Gives how many.
size_t obstacles_nearest(const Obstacles *obstacles, Vec3 point, double reach, Touch *touches, size_t most);
// The first meeting of a ball that goes straight through the step, however thin or fast the obstacle is. A ball that
// starts in touch meets the obstacle at share 0 if it is closing on it, and not if it is leaving.
bool obstacles_sweep(const Obstacles *obstacles, Vec3 from, Vec3 to, double radius, Touch *touch);
// Whether a point is inside an exact form or a closed mesh at the step's end. Then `velocity` is the solid's there.
bool obstacles_contain(const Obstacles *obstacles, Vec3 point, Vec3 *velocity);
