// Finds the parts of a human figure in a skeleton: by the names in common use, and failing those by the tree's shape.
#pragma once

#include "runtime/rig/skeleton.h"

enum { SIDE_LEFT, SIDE_RIGHT, SIDE_COUNT, FINGER_COUNT = 5 };

// Each joint is a descendant of the one before, with perhaps others between.
typedef struct {
    int upper, lower, end; // shoulder, elbow and wrist; or hip, knee and ankle
} Limb;

typedef struct {
    int hips, chest; // where the legs, and the arms, leave the spine
    Limb arms[SIDE_COUNT], legs[SIDE_COUNT];
    // These may be NO_JOINT.
    int head, toes[SIDE_COUNT];
    int fingers[SIDE_COUNT][FINGER_COUNT]; // the first joint of each, from the thumb
} Anatomy;

// False unless there are two legs and two arms on one spine.
bool anatomy_find(const Skeleton *skeleton, Anatomy *anatomy);
// From hip to ankle, and the mean of the two.
double anatomy_leg_length(const Anatomy *anatomy, const Affine *places);

// Whether `joint` is `top` or a descendant of it.
bool joint_is_within(const Skeleton *skeleton, int joint, int top);
// Or NO_JOINT.
int joint_first_child(const Skeleton *skeleton, int joint);
// The name without a namespace such as "mixamorig:".
const char *joint_bare_name(const char *name);
