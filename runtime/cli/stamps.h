// Tells whether a frame's file is whole and current: made by this build, from this script, its imports and the files
// that it read, with these `-D` values and settings. The file's bytes say nothing of this. Its stamp is an extended
// attribute or, where the file system will not take one, a hidden file beside it.
#pragma once

#include "runtime/cli/session.h"

typedef struct Stamps Stamps;

// Call it straight after session_stage, before any frame is checked or built. Of the options it takes those that change
// the picture (-D, --trust, --time, --size, --samples, --seed, --denoise, --draft). Must not outlive the session.
Stamps *stamps_create(Session *session, const Options *options);
void stamps_destroy(Stamps *stamps);

// Reads the whole file. Safe on any thread.
bool stamps_is_current(const Stamps *stamps, const char *path, int frame);
// Vouches for a frame that has just been written. Safe on any thread. A stamp that cannot be kept is no error: the
// frame is then not current.
void stamps_write(const Stamps *stamps, const char *path, int frame);
