#include "runtime/cli/command.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/session.h"

#include <errno.h>
#include <string.h>

static bool check_cache(Session *session) {
    int trouble = cache_trouble(session->cache);
    const char *folder = cache_folder(session->cache);
    if (!trouble) return true;
    if (!folder) {
        diag_error(&session->diags, (Span){0}, "there is no cache folder, as neither XDG_CACHE_HOME nor HOME is set");
    } else if (trouble == EFBIG) {
        diag_error(&session->diags, (Span){0}, "the simulations do not fit in the cache");
        diag_hint(&session->diags, "the limit is %.0f %s; `--limit %s=N` raises it",
                  session->vm->host.limits->most[LIMIT_CACHE], limit_subject(LIMIT_CACHE), limit_name(LIMIT_CACHE));
    } else {
        diag_error(&session->diags, (Span){0}, "cannot write to `%s`: %s", folder, strerror(trouble));
        diag_hint(&session->diags, "XDG_CACHE_HOME chooses another folder");
    }
    return false;
}

// Going through the frames asks each simulation for what a render will, under whatever clock it is shown or followed.
// The frame after the last covers its shutter.
static bool bake_frames(Session *session, bool quiet) {
    int count = stage_frame_count(session->stage), last = count > 1 ? count : 0;
    cache_put(session->cache, 0, NULL, 0); // so that a folder that takes nothing is found before the work
    if (!check_cache(session)) return false;
    if (!quiet) session->progress = progress_start((size_t)count);
    for (int frame = 0; frame <= last; frame++) {
        if (frame < count) progress_update(&session->progress, (size_t)frame, 0);
        bool sound = stage_check(session->stage, frame / stage_film(session->stage)->fps);
        if (frame == count) diags_free(&session->diags); // a mistake after the film's end is none
        if ((!sound && frame < count) || interrupt_signal || !check_cache(session)) return false;
        session_report(session);
    }
    progress_hide(&session->progress);
    printf("%s\n", cache_folder(session->cache));
    return true;
}

static bool bake(const Options *options) {
    Session *session = session_create(options);
    bool done = session_stage(session, options->operands.items[0]) && bake_frames(session, options->quiet);
    session_destroy(session);
    return done;
}

const Command bake_command = {
    .name = "bake",
    .summary = "run the simulations into the cache",
    .details = "Runs a script's simulations to the end of its film, so that renders find them ready, and prints\n"
               "the cache's folder.",
    .syntax = {.operand = "FILE", .flags = FLAGS_SOURCE | FLAGS_SCRIPT | FLAGS_PROGRESS},
    .run = bake,
};
