// The REPL's state, and what its parts share. A function that gives false has recorded an error in the session's
// `diags`, or was interrupted; the loop shows it and goes on.
#pragma once

#include "runtime/cli/repl_editor.h"
#include "runtime/cli/session.h"
#include "runtime/vm/entries.h"

// Something that was typed or loaded, and worked.
typedef struct {
    const Program *program;
    bool is_file;
    Value value;            // of a file, its scene
    const Definition *last; // the `_` that it made, or NULL
    Span final_item;        // of what was typed
} Logged;

typedef struct {
    const Options *options;
    Session *session; // `:reload` replaces it, and the two below
    Entries *entries;
    ARRAY(Logged) log;
    char *failed_file; // the latest `:load`, if it failed
    bool is_done;
} Repl;

typedef struct {
    const char *name, *operand, *help;
    bool takes_code; // the operand starts with an expression, which may go on over several lines
    bool takes_path;
    bool (*run)(Repl *repl, const char *operand); // the operand has no white space at either end
} ReplCommand;

// repl_entries.c

void repl_open(Repl *repl, const Options *options);
void repl_close(Repl *repl);
// Runs what was typed, and keeps it. `value` is borrowed.
bool repl_enter(Repl *repl, const char *text, Value *value);
// The value of a command's operand, for the caller to release. Binds nothing.
bool repl_evaluate(Repl *repl, const char *text, Value *value);
bool repl_load(Repl *repl, const char *path);
// Runs all the entries again in a new session, with the files as they now are. If a file fails, nothing changes.
bool repl_reload(Repl *repl);
// Whether the value holds nothing but nil, in lists of any depth, as a loop that only prints does.
bool repl_is_nothing(Value value);
// Whether the entry at `index` in the log is part of the scene.
bool repl_stands(const Repl *repl, size_t index);
// Of the latest Film that gives one, in seconds; 0 if none does.
double repl_duration(const Repl *repl);
// A Group of the entries that stand, for the caller to release.
bool repl_scene(Repl *repl, Value *scene);
// A Group of a node or a list of nodes, likewise.
bool repl_group(Repl *repl, Value nodes, Value *group);

// repl_commands.c

extern const ReplCommand repl_commands[];
extern const size_t repl_command_count;
// The command that a line starts with, after its colon; NULL if there is none.
const ReplCommand *repl_find_command(const char *line);
// Does what a finished entry or command says.
bool repl_perform(Repl *repl, const char *text);

// repl_script.c

// The log as one script that is to be kept at `path`.
void repl_script(const Repl *repl, const char *path, Text *out);

// repl_complete.c

// What could finish the word at the end of an entry so far. Runs none of it. A Completer.
Completions repl_complete(void *repl, const char *text);
