// A skeleton measured so that its poses can be compared with another's, whatever its rest pose and joint axes.
#pragma once

#include "runtime/rig/anatomy.h"
#include "runtime/rig/movement.h"

// A pose, and where it puts each joint in the space of the whole.
typedef struct {
    Trs *pose;
    Affine *places;
    Quat *turns;
} Stance;

// At rest.
Stance stance_create(const Skeleton *skeleton);
void stance_free(Stance *stance);
// Brings the places and turns up to date with the pose.
void stance_place(Stance *stance, const Skeleton *skeleton);
void stance_sample(Stance *stance, const Skeleton *skeleton, const Movement *movement, double time);
// Moves a joint by a vector in the space of the whole. Changes only the pose.
void stance_shift(Stance *stance, const Skeleton *skeleton, int joint, Vec3 shift);

// The standard figure stands in a T pose with +Y up, +Z ahead and +X to its left.
typedef struct {
    const Skeleton *skeleton; // borrowed
    Anatomy anatomy;
    bool stands;       // whether its rest pose is upright on its legs
    bool is_quadruped; // whether its back lies level across its legs
    double leg_length;
    Quat world;   // from the standard figure's space to the one that it moves in
    Quat *frames; // by joint: from the axes that the standard figure has there to the joint's own
    Vec3 heels[SIDE_COUNT], balls[SIDE_COUNT]; // on the soles, in the space of each foot
    double floor;                              // the height of the ground
} Body;

// `movement` may be NULL; it tells what a rest pose cannot. False, with nothing to free, if there are no such limbs.
bool body_measure(Body *body, const Skeleton *skeleton, const Movement *movement);
void body_free(Body *body);
Vec3 body_up(const Body *body);
// Midway between the hip joints.
Vec3 body_centre(const Body *body, const Stance *stance);
// How far the lowest point of the soles is above the floor.
double body_clearance(const Body *body, const Stance *stance);

// The value that `share` of them are below. Sorts them.
double quantile(double *values, size_t count, double share);
