#include "runtime/cli/command.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/print_json.h"
#include "runtime/cli/session.h"

#define SECONDS_FOR_FRAMES 3.0

// `reports` may be NULL.
static bool check_file(const Options *options, const char *path, json_t *reports) {
    Session *session = session_create(options);
    session->reports = reports;
    if (reports) session->printed = stderr;
    bool sound = session_stage(session, path);
    // Only now, so that what the script itself asks of a simulation has its true answer.
    session->studio->holds_simulations = true;
    if (sound) {
        FrameRange all = {0, stage_frame_count(session->stage) - 1};
        sound = session_check_frames(session, &(Frames){.items = &all, .count = 1}, SECONDS_FOR_FRAMES);
    }
    session_destroy(session);
    return sound;
}

static bool check(const Options *options) {
    bool sound = true;
    json_t *reports = options->json ? json_array() : NULL;
    for (size_t i = 0; i < options->operands.count && !interrupt_signal; i++)
        sound &= check_file(options, options->operands.items[i], reports);
    if (reports && !interrupt_signal) print_json(reports);
    json_decref(reports);
    return sound;
}

const Command check_command = {
    .name = "check",
    .summary = "look for mistakes without rendering",
    .details = "Runs each script and validates its scene at every frame, or at a spread of frames if all of them\n"
               "would take more than a few seconds. Reports nothing if all is well.",
    .syntax = {.operand = "FILE", .repeats = true, .flags = FLAGS_SOURCE | FLAGS_SCRIPT | FLAGS_JSON},
    .run = check,
};
