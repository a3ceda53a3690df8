// Makes Rig nodes. A Rig's first child is a Posed node, in which whatever rides on a joint is an ordinary node under
// that joint's transform, so lights, cameras and names there need no special case. Its other children are the skin.
#pragma once

#include "runtime/stage/context.h"

bool rig_node_make(Vm *vm, const NodeBody *body, Value *out);
