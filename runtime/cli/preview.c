#include "runtime/cli/preview.h"

#include "runtime/cli/command.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/loader.h"
#include "runtime/cli/terminal.h"

#include <string.h>
#include <sys/stat.h>

// A mistake in the script is for the page to show, but one in its name would leave nothing to follow.
static bool check_script(const Options *options, Diags *diags) {
    const char *path = options->operands.items[0];
    struct stat file;
    if (strcmp(path, "-") == 0 || (stat(path, &file) == 0 && S_ISFIFO(file.st_mode)))
        return diag_error(diags, (Span){0}, "the preview follows the saves of a file, so it cannot read a pipe");
    Sources sources = {0};
    Loader loader = {.sources = &sources, .diags = diags, .limits = &options->limits};
    bool is_readable = loader_open(&loader, path) != NULL;
    loader_free(&loader);
    sources_free(&sources);
    return is_readable;
}

static bool serve(const Options *options, Diags *diags) {
    Preview preview;
    PreviewServer *server = preview_server_create(&preview, options->port, diags);
    if (!server) return false;
    printf("http://127.0.0.1:%d/\n", preview_server_port(server));
    fflush(stdout);
    preview_open(&preview, options);
    while (!interrupt_signal) preview_server_serve(server, preview_advance(&preview));
    preview_close(&preview);
    preview_server_destroy(server);
    return true;
}

static bool run_preview(const Options *options) {
    Diags diags = {0};
    bool done = check_script(options, &diags) && serve(options, &diags);
    terminal_show(&diags, &(Sources){0});
    diags_free(&diags);
    return done;
}

const Command preview_command = {
    .name = "preview",
    .summary = "show a script in a browser, and follow its saves",
    .details = "Prints the address of a page with the picture, a timeline and the script's params. The page follows\n"
               "saves of the script, its imports and its assets. Only this machine can reach it. Ctrl-C stops it.",
    .syntax = {.operand = "FILE", .flags = FLAGS_SOURCE | FLAGS_SCRIPT | FLAGS_PREVIEW},
    .run = run_preview,
};
