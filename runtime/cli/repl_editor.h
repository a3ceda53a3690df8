// Where the REPL's lines come from: libedit on a terminal, with history and completion, and otherwise plain reading.
#pragma once

#include "lang/base/array.h"
#include "lang/base/text.h"

#include <stdbool.h>

typedef struct Editor Editor;

typedef struct {
    size_t typed;        // bytes at the end of the text that each of the words starts with
    ARRAY(char *) words; // sorted, each with what must follow it, such as ": "
} Completions;

// The editor frees what this gives.
typedef Completions Completer(void *context, const char *text);

// An entry from a pipe is kept only until it is longer than `most` bytes.
Editor *editor_create(Completer *completer, void *context, double most);
void editor_destroy(Editor *editor);
// Whether someone is typing.
bool editor_is_live(const Editor *editor);
// Adds a line, without its line break, to the entry so far. False at the end of the input, or if interrupted.
bool editor_read(Editor *editor, Text *entry);
// Adds to the history, and to its file at once.
void editor_remember(Editor *editor, const char *entry);
