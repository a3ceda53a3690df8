// Sorts copies into the poses that they share. For copies.c.
#pragma once

#include "runtime/stage/copies.h"

// Sets all of the crowd but what takes a walk to count. Errors go to the pass.
Crowd crowd_sort(const Context *context, const Copies *copies);
void crowd_free(Crowd *crowd);
