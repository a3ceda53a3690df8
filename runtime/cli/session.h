// All that one script needs in order to run, set up in the same way for every command.
// A function that gives false or NULL has recorded an error in `diags`, or was interrupted.
#pragma once

#include "runtime/cli/loader.h"
#include "runtime/cli/options.h"
#include "runtime/cli/progress.h"
#include "runtime/lua/samples.h"
#include "runtime/stage/stage.h"
#include "runtime/stage/studio.h"
#include "runtime/system/ledger.h"

#include <jansson.h>
#include <stdio.h>

typedef struct {
    Sources sources;
    Diags diags;
    Map shown_warnings;
    Loader loader;
    Pool *pool;
    Cache *cache;
    Ledger *ledger;
    Studio *studio;
    NodeApi nodes;
    Vm *vm;
    Bridge *bridge;
    Samplers *samplers;
    Value scene;     // after session_run
    Stage *stage;    // after session_stage
    FILE *printed;   // where `print` writes: at first, standard output
    json_t *reports; // if set, a borrowed array that takes the diagnostics in place of standard error
    Progress progress;
} Session;

// Borrows the options for the session's life.
Session *session_create(const Options *options);
// Shows what has not yet been shown.
void session_destroy(Session *session);
// The same for a process that is about to end, whose memory the system takes back faster than it can be freed.
void session_abandon(Session *session);

bool session_run(Session *session, const char *path);
// Runs a script and puts its scene on a stage.
bool session_stage(Session *session, const char *path);
// Looks for mistakes in the frames, in order: in all of them if that takes less than about `seconds`, and otherwise in
// a spread that includes the first and the last.
bool session_check_frames(Session *session, const Frames *frames, double seconds);
// Shows the diagnostics so far and forgets them. A warning is shown only the first time.
void session_report(Session *session);
// Makes sure that writing to the path destroys no file that the script has read so far.
bool session_may_overwrite(Session *session, const char *path);
