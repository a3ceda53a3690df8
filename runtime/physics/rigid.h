// Rigid bodies and the links between them. Metres, kilograms, seconds and radians, in the simulation's space.
// The same set-up and steps give the same bits, whatever other worlds do in between. A world's state cannot be saved.
#pragma once

#include "runtime/math/quat.h"
#include "runtime/physics/surroundings.h"

// Of a body's own origin, which need not be its centre of mass.
typedef struct {
    Vec3 translate;
    Quat rotate;
} RigidPose;

typedef struct {
    // In the body's own space. A mesh stands for its convex hull, and a plane is refused. The mass is spread over them
    // by volume. They and their meshes are borrowed only for rigid_create.
    const Figure *figures;
    size_t figure_count;
    double mass, bounce, friction;
    RigidPose pose;
    Vec3 velocity, spin; // of the centre of mass; for a body that starts held, added to its own when it is let go
} RigidBody;

typedef enum { RIGID_BALL, RIGID_HINGE, RIGID_SLIDER, RIGID_FIXED, RIGID_SPRING } RigidLinkType;

// In place of a body's index: the fixed surroundings.
enum { RIGID_NOBODY = -1 };

// Given as things stand at the start. Motion is that of `first` relative to `second`, by the right-hand rule about
// `axis` or along it. Two linked bodies do not collide with each other, unless the link is a spring.
typedef struct {
    RigidLinkType type;
    int first, second; // only `second` may be RIGID_NOBODY
    Vec3 anchor;       // the pivot of a ball or hinge; where a spring is tied to `second`
    Vec3 first_anchor; // where a spring is tied to `first`
    Vec3 axis;         // of a hinge or slider, and the middle of a ball's cone; of any length but zero
    // A hinge's angle or a slider's travel, from 0 at the start; a spring's length; for a ball,
    // `high` is how far `axis` may swing.
    bool has_limits;
    double low, high;
    bool has_motor;                    // of a hinge, a slider, or a ball about `axis`
    double motor;                      // the speed that it keeps
    double strength;                   // the most force or torque of the motor; may be INFINITY
    double stiffness, damping, length; // of a spring: N/m (> 0), N s/m, and at rest (negative: as at the start)
} RigidLink;

// What is done to one body through one step.
typedef struct {
    Vec3 force; // at the centre of mass, besides gravity
    // A held body goes to `pose` by the step's end, whatever is in its way. It leaves with its last step's velocity.
    bool is_held;
    RigidPose pose;
} RigidDrive;

typedef struct {
    RigidPose pose;
    Vec3 centre, velocity, spin; // of the centre of mass
    bool is_asleep;
} RigidState;

// Two things that have come into touch, or that struck again. There is one for a pair in a step, and none for resting.
typedef struct {
    double time;
    Vec3 point, normal; // the normal points from the other thing towards `body`
    double speed;       // of closing, along the normal
    int body;
    int other; // a body's index, or if `is_obstacle` the Obstacle's owner
    bool is_obstacle;
} RigidImpact;

typedef struct {
    int body, link;      // the index of what is at fault, or else RIGID_NOBODY
    const char *problem; // static; goes on from the thing's name: "has a force that is not finite"
} RigidFailure;

typedef struct RigidWorld RigidWorld;

// NULL, with the reason in `failure`, for a body or link that cannot be simulated.
RigidWorld *rigid_create(const RigidBody *bodies, size_t body_count, const RigidLink *links, size_t link_count,
                         RigidFailure *failure);
void rigid_destroy(RigidWorld *world);
// Changes what a body is made of for the steps to come. The mass is from 1e-12 to 1e15, and the others finite and >= 0.
void rigid_set_matter(RigidWorld *world, size_t index, double mass, double bounce, double friction);
// Changes the speed of a link's motor for the steps to come.
void rigid_set_motor(RigidWorld *world, size_t index, double speed);
// Reads the time, seconds, gravity and obstacles (the colliders only; may be NULL) of the surroundings. `drives` has
// one for each body, or is NULL. After a failure the world can only be destroyed.
bool rigid_step(RigidWorld *world, const Surroundings *surroundings, const RigidDrive *drives, RigidFailure *failure);
RigidState rigid_state(const RigidWorld *world, size_t index);
// Those of the last step, until the next.
const RigidImpact *rigid_impacts(const RigidWorld *world, size_t *count);
