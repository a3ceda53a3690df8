// The bodies and links of a lab, read from their nodes as the rigid-body engine takes them. In the Physics' space.
#pragma once

#include "runtime/physics/rigid.h"
#include "runtime/signal/algebra.h"
#include "runtime/stage/figures.h"
#include "runtime/stage/lab.h"

// The scalars are retained, and read the simulation's time.
typedef struct {
    const Member *member;
    Figures figures;
    Affine sizing;       // what its transform has besides a pose: the scale as it is let go
    size_t release_step; // the first that it is free in
    Scalar keys[MAX_WIDTH];
    Scalar mass, bounce, friction;
    Scalar force[3];
    Formula force_formula; // if the force reads more than time
} PlannedBody;

typedef struct {
    const Member *member;
    Scalar motor; // in the engine's units
} PlannedLink;

// The planned and the rigid arrays run side by side.
typedef struct {
    ARRAY(PlannedBody) bodies;
    ARRAY(RigidBody) rigid_bodies;
    ARRAY(PlannedLink) links;
    ARRAY(RigidLink) rigid_links;
    size_t *body_of_member; // by Member.index
} BodyPlan;

// Fills a zeroed plan. False with an error, and then it must still be freed.
bool body_plan_make(BodyPlan *plan, Lab *lab);
void body_plan_free(BodyPlan *plan, const Lab *lab);

// The body of that name, or of several the one nearest in the tree to `asker`, which may be NULL. RIGID_NOBODY with an
// error at `span`.
int body_plan_find(const BodyPlan *plan, const Lab *lab, const String *name, const Member *asker, Span span);
// Where its keys have a body. Not finite if they are not.
Affine body_keys_at(const Lab *lab, const PlannedBody *body, double time);
// Records `Body "name" <problem> at 1.25 s`. Always returns false.
bool member_error(const Lab *lab, const Member *member, double time, Span span, const char *problem);

static inline RigidPose pose_of_affine(const Affine *transform) {
    Trs parts = trs_from_affine(transform);
    return (RigidPose){parts.translate, parts.rotate};
}

static inline Affine affine_of_pose(RigidPose pose) {
    return trs_to_affine(&(Trs){pose.translate, pose.rotate, {1, 1, 1}});
}
