// Reads a command's arguments. The flags are declared in flags.def.
#pragma once

#include "lang/base/limits.h"
#include "runtime/cli/frames.h"
#include "runtime/vm/vm.h"

typedef enum {
    FLAGS_GENERAL = 0,     // every command has these
    FLAGS_SOURCE = 1 << 0, // for commands that read a script
    FLAGS_SCRIPT = 1 << 1, // for those that also run it
    FLAGS_RENDER = 1 << 2,
    FLAGS_PROGRESS = 1 << 3,
    FLAGS_JSON = 1 << 4,
    FLAGS_FORMAT = 1 << 5,
    FLAGS_EXPORT = 1 << 11,
    FLAGS_FARM = 1 << 12,
    FLAGS_PLOT = 1 << 14,
    FLAGS_SHEET = 1 << 15,
    FLAGS_PREVIEW = 1 << 13,
} FlagGroup;

typedef struct {
    FlagGroup group;
    const char *name, *value; // the long name, with its dashes; NULL for no value
} GivenFlag;

// The arguments that a command takes.
typedef struct {
    const char *operand; // as the help names it; NULL if the command takes none; two names ask for two
    bool repeats;        // one operand or more, not exactly one
    bool is_expression;  // an operand may start with a minus sign
    bool is_optional;    // the operand may be left out
    bool passes_rest;    // what follows `--` is for another program
    unsigned flags;      // FlagGroups
} Syntax;

// Strings are borrowed from the arguments. What was not given is zero, unless it says otherwise.
typedef struct {
    ARRAY(const char *) operands;
    ARRAY(GivenFlag) given;     // every flag, in order
    ARRAY(const char *) passed; // see Syntax.passes_rest
    bool help, version, json;

    Limits limits;             // the defaults, with any changes
    ARRAY(Override) overrides; // the names are owned
    int threads;
    int port;
    bool trust;
    bool check;

    int shards;
    bool dry_run, wait, finish;

    const char *output, *stats;
    Frames frames;
    int shard, shard_count;
    bool resume;
    bool has_time, has_seed;
    double time;
    uint32_t seed;
    int width, height, samples;
    bool denoise, draft, quiet;

    bool has_from, has_to, ghost;
    double from, to;
    const char *title;
    int count, columns;
} Options;

// False, with an error, on bad usage. Either way the caller frees the options.
bool options_parse(Options *options, const Syntax *syntax, int count, char *const *arguments, Diags *diags);
void options_free(Options *options);

// A row of flags.def.
typedef struct {
    FlagGroup group;
    char letter;                          // 0 for none
    const char *name, *value_name, *help; // the name has its dashes; NULL for no value
} FlagHelp;

// Steps through the flags of a command, from `*next` = 0. False after the last.
bool options_next_flag(const Syntax *syntax, size_t *next, FlagHelp *flag);
// Adds a space and the operand as a usage line has it, such as " [NAME...]", if there is one.
void options_describe_operand(const Syntax *syntax, Text *out);
// Lists the flags and the limits for --help.
void options_describe(const Syntax *syntax, Text *out);
