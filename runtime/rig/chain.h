// The joints that one Reach may turn, and the moves that ik.c builds a solution from.
// Points are in the space of the first joint's parent, where that joint's turn is rigid whatever is scaled.
#pragma once

#include "runtime/rig/skeleton.h"

typedef struct {
    Quat rotate;
    double angle; // of a hinge, from rest, in radians and within its limits
} Attitude;

typedef struct {
    const Joint *joint;
    int index; // in the skeleton
    Trs trs;   // its rotation is not read
    Attitude now, home;
    double mobility; // above 0: how freely it turns beside the others
    // Kept by chain_place.
    Affine parent;
    Vec3 origin;
    Vec3 lever; // to the chain's end, in the parent's space
    // Scratch for one move.
    Attitude from;
    Vec3 turn;
    double share;
} Link;

typedef struct {
    Link *links; // from the root down
    int count;
    Vec3 last_bone; // the end, in the last link's space
    Vec3 end;
    double length; // of all the bones
} Chain;

static inline bool joint_is_hinge(const Joint *joint) { return vec3_dot(joint->axis, joint->axis) > 0; }
// The nearest attitude to a rotation that the joint can take.
Attitude attitude_of(const Joint *joint, Quat rotate);
Attitude attitude_blend(const Joint *joint, Attitude a, Attitude b, double share);
// Turned by the least that takes one direction in the parent's space to another, or as near as a hinge gets.
Attitude attitude_swing(const Joint *joint, Attitude attitude, Vec3 from, Vec3 to);

// Forward kinematics. Every move below needs it done, and leaves it done.
void chain_place(Chain *chain);
// From the root to the end.
static inline Vec3 chain_chord(const Chain *chain) { return vec3_sub(chain->end, chain->links[0].origin); }
// How the inner joints stand off the chord, summed.
Vec3 chain_bulge(const Chain *chain);
// Gives a chain that is straight a slight bend: hinges to the side with more room, ball joints towards +Z.
void chain_unlock(Chain *chain);
// Bends inner hinges as far the other way: all of them, or only those that lean into a limit near straight.
void chain_mirror(Chain *chain, bool only_cramped);
// Bends or straightens the inner joints until the chord is this long, or as nearly as they allow.
void chain_span(Chain *chain, double distance);
// One step of damped least squares towards a target, which also goes `homing` of the way home where that leaves the
// end in place. Gives the size of the step, in radians.
double chain_step(Chain *chain, Vec3 target, double homing);
