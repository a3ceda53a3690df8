// What tells one build of the program from another.
#pragma once

#include <stdint.h>

// A digest of the program and of the libraries that are loaded now.
uint64_t build_id(void);
