// The REPL's loop: read until an entry is whole, do it, say what went wrong, and go on.
#include "runtime/cli/repl.h"

#include "lang/parse.h"
#include "runtime/cli/command.h"
#include "runtime/cli/interrupt.h"

#include <string.h>

static bool wants_more(const Repl *repl, const char *text) {
    text += strspn(text, " \t");
    if (*text != ':') return parse_wants_more(text, &repl->options->limits);
    const ReplCommand *command = repl_find_command(text);
    return command && command->takes_code && parse_wants_more(text + strcspn(text, " \t"), &repl->options->limits);
}

// False if there is nothing more to read. An entry that the input's end cuts short is given as it is.
static bool read_entry(Repl *repl, Editor *editor, Text *entry) {
    while (editor_read(editor, entry)) {
        if (!wants_more(repl, text_chars(entry))) return true;
        text_add(entry, "\n");
    }
    if (editor_is_live(editor)) putchar('\n');
    if (!interrupt_forgive()) return entry->length && !interrupt_signal;
    if (entry->length) editor_remember(editor, entry->chars);
    text_free(entry);
    return true;
}

static void settle(Repl *repl) {
    Session *session = repl->session;
    progress_hide(&session->progress);
    session->progress = (Progress){0};
    session_report(session);
    map_free(&session->shown_warnings);
    fflush(stdout);
    if (interrupt_forgive()) fputs("\ninterrupted\n", stderr);
}

static bool run(const Options *options) {
    Repl repl;
    repl_open(&repl, options);
    Editor *editor = editor_create(repl_complete, &repl, options->limits.most[LIMIT_SOURCE]);
    if (editor_is_live(editor)) {
        interrupt_survive();
        puts("Enter an expression or a definition. :help lists the commands, and Ctrl-D leaves.");
    }
    if (options->operands.count) repl_load(&repl, options->operands.items[0]);
    settle(&repl);
    Text entry = {0};
    while (!repl.is_done && !interrupt_signal && read_entry(&repl, editor, &entry)) {
        const char *text = text_chars(&entry);
        if (text[strspn(text, " \t\r\n")]) {
            editor_remember(editor, text);
            repl_perform(&repl, text);
            settle(&repl);
        }
        text_free(&entry);
    }
    text_free(&entry);
    editor_destroy(editor);
    repl_close(&repl);
    return true;
}

const Command repl_command = {
    .name = "repl",
    .summary = "try things at a prompt",
    .details =
        "Reads entries and prints their values, after loading FILE if there is one. There `let` may bind a name\n"
        "again, `_` is the last value, and `:help` lists the commands.",
    .syntax = {.operand = "FILE", .is_optional = true, .flags = FLAGS_SOURCE | FLAGS_SCRIPT},
    .run = run,
};
