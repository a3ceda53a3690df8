// A tree of named joints. A pose is an array with a Trs for each joint, in its parent's space.
// A skeleton does not change once it is shared. Count its references on one thread; read it on any.
#pragma once

#include "lang/base/array.h"
#include "lang/base/map.h"
#include "runtime/math/quat.h"

#define NO_JOINT (-1)

typedef struct {
    char *name;
    int parent; // an earlier joint, or NO_JOINT; there may be several roots
    Trs rest;
    Vec3 tip;           // where the bone of a joint with no child ends, in the joint's space; or zero
    Vec3 axis;          // of a hinge: unit, in the joint's space; zero for a ball joint
    double least, most; // a hinge's turn from rest, in radians; infinite where it is free
} Joint;

typedef struct Skeleton {
    size_t references;
    ARRAY(Joint) joints;
    Map by_name;
} Skeleton;

// Empty, with one reference.
Skeleton *skeleton_create(void);
Skeleton *skeleton_retain(const Skeleton *skeleton);
// Accepts NULL.
void skeleton_release(Skeleton *skeleton);
// Adds a ball joint with no tip, copies the name, and gives its index.
int skeleton_add(Skeleton *skeleton, const char *name, int parent, Trs rest);
// The first joint of that name, or NO_JOINT.
int skeleton_find(const Skeleton *skeleton, const char *name);
// The same for equal skeletons, in any run.
uint64_t skeleton_digest(const Skeleton *skeleton);

// The rest pose, for free().
Trs *skeleton_rest_pose(const Skeleton *skeleton);
// Forward kinematics: writes each joint's transform in the space of the whole.
void skeleton_place(const Skeleton *skeleton, const Trs *pose, Affine *places);
