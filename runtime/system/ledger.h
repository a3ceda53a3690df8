// A record of the files that a run has read, by which a later run tells whether what was made from them still holds.
// Safe on any thread. A NULL record notes nothing, and is empty.
#pragma once

#include "lang/base/text.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Ledger Ledger;

Ledger *ledger_create(void);
void ledger_destroy(Ledger *ledger);
// Paths below the folder of this script are listed without it, so that a list holds wherever the project is moved to.
// Only while no other thread uses the record.
void ledger_set_script(Ledger *ledger, const char *script);
// Has `observer` told of each path that ledger_read is about to open, on the thread that reads it. Only while no other
// thread uses the record.
void ledger_set_observer(Ledger *ledger, void (*observer)(void *context, const char *path), void *context);
// The part of a path that is listed.
const char *ledger_shorten(const Ledger *ledger, const char *path);

// Notes what was found at a path. NULL `bytes` stand for a file that is missing or unreadable. Keeps errno.
void ledger_note(Ledger *ledger, const char *path, const void *bytes, size_t length);
// The same for a file that something else is about to read, or has looked for.
void ledger_note_path(Ledger *ledger, const char *path);
// As file_read, and notes the result.
char *ledger_read(Ledger *ledger, const char *path, size_t most, size_t *length);

// Whether the path leads to a file that has been noted, under any name.
bool ledger_has_read(Ledger *ledger, const char *path);
// Appends a line for each file that has been noted.
void ledger_list(Ledger *ledger, Text *out);
// Whether every file in such a list is as it was then; false too if the text is not a list. Each file is looked at
// once in the life of the record.
bool ledger_holds(Ledger *ledger, const char *list);
// The same, for a run that will use what was made from the files: if the list holds, they are noted as read. A file
// also counts as unchanged if this run has read it so.
bool ledger_adopt(Ledger *ledger, const char *list);

// Of the contents of an ordinary file; 0 if there is none that can be read.
uint64_t file_digest(const char *path);
