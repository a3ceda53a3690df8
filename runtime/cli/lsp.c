// Waits on the editor and on the evaluation that is under way, and never on a script.
#include "runtime/cli/command.h"
#include "runtime/cli/evaluation.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/library.h"
#include "runtime/system/cache.h"
#include "runtime/system/usage.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define PAUSE_SECONDS 0.05 // after an edit, in case another follows

static bool send_output(Server *server) {
    fwrite(text_chars(&server->output), 1, server->output.length, stdout);
    text_free(&server->output);
    return fflush(stdout) == 0;
}

static int milliseconds_until(double moment) { return (int)ceil(fmax(moment - clock_seconds(), 0) * 1000); }

static void serve(Server *server, const Options *options) {
    Evaluation evaluation = {0};
    double quiet_at = 0;
    while (send_output(server) && !server->has_exited && !interrupt_signal) {
        bool is_running = evaluation.process != 0;
        struct pollfd ready[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                                 {.fd = is_running ? evaluation.reports : -1, .events = POLLIN}};
        int wait = is_running || server_next_stale(server)
                       ? milliseconds_until(is_running ? evaluation.deadline : quiet_at)
                       : -1;
        if (poll(ready, COUNT_OF(ready), wait) < 0 && errno != EINTR) break;
        if (ready[0].revents) {
            char bytes[1 << 16];
            ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
            if (count <= 0) break;
            uint64_t edits = server->edits;
            server_receive(server, bytes, (size_t)count);
            if (server->edits != edits) {
                evaluation_abandon(&evaluation);
                quiet_at = clock_seconds() + PAUSE_SECONDS;
            }
        } else if (ready[1].revents) {
            evaluation_read(&evaluation, server);
        } else if (wait >= 0 && !interrupt_signal) {
            if (is_running)
                evaluation_hurry(&evaluation);
            else
                evaluation_start(&evaluation, server, options);
        }
    }
    evaluation_abandon(&evaluation);
}

static bool lsp(const Options *options) {
    ARRAY(LibraryScript) library = {0};
    for (const LibraryFile *file = library_files; file->name; file++)
        array_push(&library, (LibraryScript){file->name, file->text});
    array_push(&library, (LibraryScript){0});
    char *cache = cache_default_folder();
    Text folder = {0};
    if (cache) text_format(&folder, "%s/library", cache);
    Server server = {
        .workspace = {.limits = &options->limits, .library = library.items, .library_folder = folder.chars}};
    serve(&server, options);
    bool ended_well = server.state == SERVER_SHUT_DOWN;
    server_free(&server);
    text_free(&folder);
    free(cache);
    array_free(&library);
    return ended_well;
}

const Command lsp_command = {
    .name = "lsp",
    .summary = "serve an editor as its language server",
    .details = "Speaks the Language Server Protocol on standard input and output. An editor starts it.",
    .syntax = {.flags = FLAGS_SOURCE},
    .run = lsp,
};
