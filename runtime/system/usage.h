// The time and memory that the process has used.
#pragma once

#include <stdint.h>

// Seconds since some fixed moment. Setting the date does not move it.
double clock_seconds(void);
// The most memory that the process has held at once.
uint64_t peak_memory_bytes(void);
