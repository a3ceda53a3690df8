// Motions and skeletons as a script's values. A function that gives NULL has recorded an error at `span`.
#pragma once

#include "runtime/rig/edits.h"
#include "runtime/vm/vm.h"

// A motion, with .duration, .joints and .skeleton. Takes the reference.
Value value_of_movement(Vm *vm, Movement *movement);
// For movement_release: of a motion, or of a record of joint names, whose values are relative to the rest pose.
Movement *movement_of_value(Vm *vm, Value value, Span span);
bool value_is_motion(Value value);
// value_of_movement, but false with an error if the movement is made of too many others. Takes the reference.
bool give_movement(Vm *vm, Movement *movement, Value *out);
// For `at`: the motion on another clock, a number or a signal of time.
bool motion_retime(Vm *vm, Value motion, Value time, Value *out);
// For a number or a signal of time. False with an error, which names `subject`, if it is anything else.
bool dial_of_value(Vm *vm, Value value, const char *subject, Span span, Dial **dial);

// A tree of Joint nodes, or a list of them if there are several roots. Nil, with an error, past the limit on nesting.
Value value_of_skeleton(Vm *vm, const Skeleton *skeleton);
// For skeleton_release: of a Joint or a list of them. The same nodes give the same skeleton without more work.
Skeleton *skeleton_of_value(Vm *vm, Value value, Span span);
// NO_JOINT with an error that lists the near names.
int find_joint(Vm *vm, const Skeleton *skeleton, const char *name, Span span);
