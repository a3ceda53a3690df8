// Inverse kinematics. Each is a pure and continuous function of the pose and the goal, so frames are solved alone.
// Points are in the space of the whole skeleton. Hinges and their limits are kept.
#pragma once

#include "runtime/rig/movement.h"

// The poses that a movement goes through, for a Reach to prefer.
typedef struct Posture Posture;
Posture *posture_create(const Skeleton *skeleton, const Movement *like);
void posture_destroy(Posture *posture);

typedef struct {
    int joint;
    int bones; // how many of the joint's ancestors may turn
    Vec3 target;
    bool has_pole;
    Vec3 pole;           // what the chain bends towards
    double weight;       // 0 to 1
    const Posture *like; // or NULL
} Reach;

typedef struct {
    int joint;
    Vec3 axis; // in the joint's space; not zero
    Vec3 target;
    double weight;
} Aim;

void ik_reach(const Skeleton *skeleton, const Reach *reach, Trs *pose);
void ik_aim(const Skeleton *skeleton, const Aim *aim, Trs *pose);
