// The built-in kinds, as the VM sees them.
#pragma once

#include "runtime/vm/node.h"

extern const NodeApi scene_nodes;
