// The manual page and the shells' completions, written from the tables of commands, flags and limits.
#pragma once

#include "runtime/cli/command.h"

typedef struct {
    const char *version;
    const Command *const *commands;
    size_t command_count;
    const Command *implied; // the command of `anim FILE`
} Usage;

// Each adds a whole file to `out`.
void usage_man(const Usage *usage, Text *out);
void usage_bash(const Usage *usage, Text *out);
void usage_zsh(const Usage *usage, Text *out);
void usage_fish(const Usage *usage, Text *out);
