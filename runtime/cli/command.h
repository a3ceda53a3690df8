// The commands of the program. Each is defined in a file of its name, and listed in main.c.
#pragma once

#include "runtime/cli/options.h"

typedef struct {
    const char *name;
    const char *summary; // a line in the list of commands
    const char *details; // a paragraph for its --help
    Syntax syntax;
    // False if it failed, and has said why.
    bool (*run)(const Options *options);
} Command;

extern const Command farm_command;
extern const Command render_command, run_command, eval_command, check_command, bake_command, doc_command, dis_command,
    repl_command, lsp_command;
extern const Command export_command, fmt_command, preview_command, plot_command, sheet_command;
