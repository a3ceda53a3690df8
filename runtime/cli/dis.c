#include "runtime/cli/command.h"
#include "runtime/cli/session.h"

static bool disassemble(const Options *options) {
    Session *session = session_create(options);
    const Source *source = loader_open(&session->loader, options->operands.items[0]);
    Text listing = {0};
    bool done = source && vm_disassemble(session->vm, source, &listing);
    if (done) fputs(text_chars(&listing), stdout);
    text_free(&listing);
    session_destroy(session);
    return done;
}

const Command dis_command = {
    .name = "dis",
    .summary = "list a script's bytecode",
    .details = "Compiles a script and lists the bytecode of each of its functions.",
    .syntax = {.operand = "FILE", .flags = FLAGS_SOURCE},
    .run = disassemble,
};
