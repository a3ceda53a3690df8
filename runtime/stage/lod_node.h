// Lod: the choice of one child by its distance from the context's eye, or of the first if that is not open.
#pragma once

#include "runtime/stage/copies.h"

// `context` is the node's own.
void walk_lod(const Context *context, const Node *node, Visitor *visitor);
// Splits each pose into those that its copies choose, and gives them their eyes. `context` is the owner's, with an open
// eye, and `transforms` are the copies' at the frame's own time.
void lod_split_poses(const Context *context, Crowd *crowd, const Placement *transforms);
