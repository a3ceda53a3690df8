// The pose that brings points on a skeleton nearest to their targets, by damped least squares (Levenberg-Marquardt).
// Roots move and turn, other joints turn, and hinges keep their axes and limits.
#pragma once

#include "runtime/rig/skeleton.h"

typedef struct {
    int joint;
    Vec3 offset; // in the joint's space
    Vec3 target;
    double weight; // of its squared miss
} Pin;

// What settles the freedom that the pins leave. The weights are of squared radians.
typedef struct {
    const Trs *near; // a pose to stay near, other than the one being solved
    double near_weight, rest_weight;
} Habit;

typedef struct PoseSolver PoseSolver;

// Borrows the skeleton and the pins, all of whose fields but `joint` may change between solves. `size` is the length
// of travel that counts as much as a radian.
PoseSolver *pose_solver_create(const Skeleton *skeleton, const Pin *pins, size_t pin_count, double size);
void pose_solver_destroy(PoseSolver *solver);
// Improves the pose in up to `steps` steps, and gives the sum of weighted squares that is left.
double pose_solver_run(PoseSolver *solver, const Habit *habit, int steps, Trs *pose);
