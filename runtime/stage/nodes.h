// The scene's kinds, with those that read a file or derive a word when they are made. For a VM that has a studio.
#pragma once

#include "runtime/vm/node.h"

NodeApi stage_nodes(void);
