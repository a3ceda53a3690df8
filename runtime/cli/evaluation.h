// Runs a document for the language server in a process of its own, which can be abandoned at any moment and whose
// time and memory are limited. The caller must have only one thread.
#pragma once

#include "editors/lsp/server.h"
#include "runtime/cli/options.h"

#include <sys/types.h>

// A zeroed Evaluation is not running.
typedef struct {
    pid_t process;
    int reports;     // the pipe to wait on
    double deadline; // by clock_seconds: when to call evaluation_hurry
    bool is_hurried;
    Text received;
    json_t *last; // the latest report
} Evaluation;

// Starts on server_next_stale. If it cannot, it tells the server so, and is not running.
void evaluation_start(Evaluation *evaluation, Server *server, const Options *options);
// For when the pipe is ready. Passes reports to the server, and stops running at the end of them.
void evaluation_read(Evaluation *evaluation, Server *server);
// Asks for what is known so far; the second time, ends the process.
void evaluation_hurry(Evaluation *evaluation);
// Tells the server nothing.
void evaluation_abandon(Evaluation *evaluation);
