// Work done in another process, where a crash, a hang or a flood of memory cannot harm this one.
#pragma once

#include "lang/base/text.h"

#include <stdbool.h>

typedef enum { CHILD_DONE, CHILD_NOT_STARTED, CHILD_FAILED, CHILD_TOO_SLOW, CHILD_TOO_LONG } ChildOutcome;

typedef struct {
    const char *const *arguments; // ending in NULL; the first is only a name
    const char *input;
    size_t input_length, most_output;
    double most_seconds; // by the clock
} ChildJob;

// Starts this same program afresh, which unlike a bare fork is safe whatever other threads are doing. Gives it the
// input, adds its standard output to `output`, and discards its standard error. The child has ended on return.
// CHILD_NOT_STARTED sets errno.
ChildOutcome child_run_self(const ChildJob *job, Text *output);
// Puts this program's absolute path in PATH_MAX bytes. False with errno set on failure.
bool child_own_path(char *path);
// For the child to call: from now on it may use this much processor time and this much more memory, and dumps no core.
void child_limit_self(double cpu_seconds, double memory_bytes);
