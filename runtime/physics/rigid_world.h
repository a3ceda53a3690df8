// What the files of the rigid-body engine share. ODE solves the joints and contacts, and moves the bodies. Contacts
// are found here, and given to it as the least speed at which two points must part.
#pragma once

#include "lang/base/map.h"
#include "runtime/physics/box_tree.h"
#include "runtime/physics/convex.h"
#include "runtime/physics/rigid.h"

#include <ode/ode.h>

#define BOUNCE_SPEED 0.2 // m/s: anything slower does not bounce

typedef struct {
    Convex shape; // where it is now
    Affine own;   // about its body's centre of mass
    Bounds box;   // where it is now
    size_t body;
} RigidPart;

typedef struct {
    Vec3 velocity, spin;
} RigidMotion;

typedef struct {
    dBodyID id;
    double mass, bounce, friction;
    double radius, least_inertia;    // about the centre of mass
    Affine inertia, inverse_inertia; // in its own axes, at the mass that it began with
    Vec3 own_centre;
    Affine place;                        // of the centre of mass
    RigidMotion motion, earlier, launch; // now, a step ago, and what it gains when let go
    Vec3 force;
    bool is_held, is_asleep;
    bool is_supported, is_driven; // in this step
    double quiet;                 // seconds for which it has hardly moved
    double gaining;               // and for which it has not slowed at all
    size_t island;                // leads to the one that stands for all that it touches
} RigidMover;

typedef struct {
    RigidLink link;
    dJointID joint, motor, stop; // each may be NULL
    Vec3 axes[2], anchors[2];    // in the spaces of the two ends
    double angle;                // of a hinge, counting whole turns
} RigidJoint;

// The triangles of a mesh obstacle in its own scaled space, through one step.
typedef struct {
    BoxTree tree;
    uint64_t digest;
    size_t step, refits;
} RigidTerrain;

typedef struct {
    size_t part, other; // another part, or an obstacle
    bool is_obstacle;
} RigidPair;

typedef struct {
    Patch patch;
    Vec3 velocity;  // of the surface
    bool is_square; // to the triangle's face
} RigidFacet;

struct RigidWorld {
    dWorldID id;
    dThreadingImplementationID threading;
    dJointGroupID contacts;
    bool is_wrecked; // ODE gave up half-way, and must not be entered again
    ARRAY(RigidMover) bodies;
    ARRAY(RigidPart) parts;
    ARRAY(RigidJoint) joints;
    ARRAY(RigidImpact) impacts;
    Map hulls;            // by digest
    Map terrains;         // by identity
    Map linked;           // pairs of bodies that do not collide
    Map striking, struck; // pairs in this step, with their impact's index plus one if any, and in the last
    size_t step, contact_count;
    double time, seconds;
    Vec3 gravity;
    uint64_t scenery; // digest of which obstacles there are
    BoxTree tree;
    ARRAY(Bounds) boxes;
    ARRAY(RigidPair) pairs;
    ARRAY(RigidFacet) facets;
    ARRAY(PatchPoint) points;
    ARRAY(size_t) found;
};

static inline Vec3 from_ode(const dReal *v) { return (Vec3){v[0], v[1], v[2]}; }
static inline uint64_t rigid_pair_key(size_t a, size_t b) {
    return a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
}

static inline Vec3 mover_velocity(const RigidMover *body, const RigidMotion *motion, Vec3 point) {
    return vec3_add(motion->velocity, vec3_cross(motion->spin, vec3_sub(point, body->place.origin)));
}

// rigid_bodies.c. Gives the problem, or NULL.
const char *rigid_add_body(RigidWorld *world, const RigidBody *given);
// Reads a body back from ODE.
void mover_read(RigidMover *body);
// Turns the spin of a body that touches nothing, for one step. ODE does it for the others.
void mover_precess(RigidMover *body, double seconds);
// Wakes a body, and all that fell asleep with it.
void rigid_wake(RigidWorld *world, size_t index);
// Notes that two bodies bear on each other in this step.
void rigid_unite(RigidWorld *world, size_t a, size_t b);
// Puts to sleep the islands that have come to rest.
void rigid_settle(RigidWorld *world);

// rigid_links.c. Gives the problem, or NULL.
const char *rigid_add_link(RigidWorld *world, const RigidLink *given);
// Sets up springs, motors and limits for the step.
void rigid_pull(RigidWorld *world);

// rigid_contacts.c. Adds the step's contacts and impacts, and wakes what is touched. If too many bodies overlap
// it adds none, and gives one of those bodies; otherwise RIGID_NOBODY.
int rigid_collide(RigidWorld *world, const Obstacle *obstacles, size_t count);
// Forgets the meshes that this step did not use.
void rigid_forget_terrains(RigidWorld *world);
// Keeps two points from closing by more than `gap`, without friction. `b` may be NULL.
void rigid_keep_apart(RigidWorld *world, dBodyID a, dBodyID b, Vec3 point, Vec3 normal, double gap);
// One strike lasts some steps, and is told in its first.
void rigid_note_impact(RigidWorld *world, RigidImpact impact);

// rigid_balls.c. Settles the strikes between lively balls among the step's pairs. True if it changed any body.
bool rigid_strike_balls(RigidWorld *world);
