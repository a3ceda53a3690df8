// Biovision hierarchy files: a skeleton and its motion, in the file's own units and axes.
#pragma once

#include "lang/base/text.h"
#include "runtime/rig/movement.h"

// `bytes` has a NUL after it. Gives a clip that has a skeleton and names all of its joints, or NULL with a clause such
// as "line 12: ..." in `problem`. `warnings` gets a clause on each line.
Movement *read_bvh(const char *bytes, size_t length, Text *problem, Text *warnings);
