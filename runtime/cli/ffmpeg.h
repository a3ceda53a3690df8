// A running ffmpeg, found on PATH. Waiting for it ends early once `interrupt_signal` is set. For one thread at a time.
#pragma once

#include "lang/base/text.h"

#include <stdbool.h>
#include <sys/types.h>

// A zeroed one is not running.
typedef struct {
    pid_t process;
    int channel; // its standard input and standard error
    int status;  // as waitpid gives it, once it has ended
    Text said;   // the start of what it printed
} Ffmpeg;

// The arguments begin with the program's name and end in NULL. Its standard output is the descriptor `output`, or goes
// to `said` if that is negative. Gives 0 or an errno.
int ffmpeg_start(Ffmpeg *ffmpeg, const char *const *arguments, int output);
// Gives it input. False if it no longer listens.
bool ffmpeg_send(Ffmpeg *ffmpeg, const void *bytes, size_t length);
// Ends its input and waits for it. True if it succeeded.
bool ffmpeg_wait(Ffmpeg *ffmpeg);
// Kills it if it still runs.
void ffmpeg_free(Ffmpeg *ffmpeg);
