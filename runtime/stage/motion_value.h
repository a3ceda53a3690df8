// Motions and skeletons as a script's values. A function that gives NULL has recorded an error at `span`.
#pragma once

#include "runtime/rig/movement.h"
#include "runtime/vm/vm.h"

// A motion, with .duration, .joints and .skeleton. Takes the reference.
Value value_of_movement(Vm *vm, Movement *movement);
// For movement_release: of a motion, or of a record of joint names, whose values are relative to the rest pose.
Movement *movement_of_value(Vm *vm, Value value, Span span);

// A tree of Joint nodes, or a list of them if there are several roots.
Value value_of_skeleton(Vm *vm, const Skeleton *skeleton);
// For skeleton_release: of a Joint or a list of them. The same nodes give the same skeleton without more work.
Skeleton *skeleton_of_value(Vm *vm, Value value, Span span);
// NO_JOINT with an error that lists the near names.
int find_joint(Vm *vm, const Skeleton *skeleton, const char *name, Span span);
