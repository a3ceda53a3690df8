// The tight bounds of a tree from several sides at once. What is repeated is opened only where it may reach furthest.
#pragma once

#include "runtime/stage/arrangement.h"

enum { MOST_EXTENT_VIEWS = 3 };

// Grows boxes[i] to hold the node, Volumes included, as views[i] takes it from the space where the walk began.
// `context` is the parent's, and `count` is at most MOST_EXTENT_VIEWS. Errors go to the pass.
void extent_measure(const Context *context, const Node *node, WalkFilter filter, const Affine *views, Bounds *boxes,
                    size_t count);
// The same for the shapes of an arrangement, without a walk. False, with nothing done, if any instance is more than a
// shape.
bool extent_measure_arranged(const Arrangement *arrangement, const Affine *views, Bounds *boxes, size_t count);
