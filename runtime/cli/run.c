#include "runtime/cli/command.h"
#include "runtime/cli/session.h"

static bool run(const Options *options) {
    Session *session = session_create(options);
    bool done = session_run(session, options->operands.items[0]);
    session_destroy(session);
    return done;
}

const Command run_command = {
    .name = "run",
    .summary = "run a script for its prints and asserts",
    .details = "Runs a script for its prints and asserts, and renders nothing. A FILE of - is standard input.",
    .syntax = {.operand = "FILE", .flags = FLAGS_SOURCE | FLAGS_SCRIPT},
    .run = run,
};
