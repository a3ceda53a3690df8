// A skeleton, a motion and a list of Reach and Aim, as one pure function from time to a pose.
#pragma once

#include "runtime/rig/movement.h"
#include "runtime/signal/algebra.h"
#include "runtime/stage/context.h"

typedef struct Poser Poser;

// Writes an opaque value that holds a new poser; false with an error. `motion` may be NULL, and `motion_varies` says
// whether it changes with time. `reach` is nil, or a value that passed as a property of the type GOALS.
bool poser_create(Vm *vm, const Skeleton *skeleton, const Movement *motion, bool motion_varies, Value reach,
                  Value *out);
// Borrowed from the value.
Poser *poser_of(Value value);
const Skeleton *poser_skeleton(const Poser *poser);
// Whether the pose changes with time.
bool poser_varies(const Poser *poser);

// Each joint's transform in the rig's space at the context's time, borrowed until the poser is next used. Errors go
// to the pass.
const Affine *poser_places(Poser *poser, const Context *context);
// One of them as formulas of time, which are safe in tapes; plain if nothing varies.
// `locate` finds the joints of any poser that is the `poser` of a Posed node in the tree.
SAffine poser_locate(Poser *poser, Graph *graph, int joint);

// For movement_release: movement_of_value, checked against a skeleton. A record may name only its joints, and any
// other motion must name at least one. NULL with an error.
Movement *movement_for_skeleton(Vm *vm, Value motion, const Skeleton *skeleton, Span span);
// Whether a value that is a motion changes with time.
bool motion_value_varies(Value motion);
