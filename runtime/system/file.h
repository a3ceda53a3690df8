// Reading whole files, and writing files that appear under their names only when they are whole.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// The file's bytes and a NUL after them, for free(). NULL with errno set on failure; EFBIG if it is over `most` bytes,
// and then `length` is as much as is known of its size.
char *file_read(const char *path, size_t most, size_t *length);
// The same for what is left in an open file, which may be a pipe.
char *file_read_descriptor(int descriptor, size_t most, size_t *length);
// True if the path leads to the file, pipe or terminal that the descriptor has open.
bool file_is_descriptor(const char *path, int descriptor);

// A symbolic link is followed, and stays a link. What cannot be replaced (a device, a pipe, the process's own standard
// output) is written directly, and has no `temporary`.
typedef struct {
    FILE *stream;
    char *path, *temporary;
} AtomicFile;

// Whether atomic_open would succeed, found without leaving anything behind. False with errno set if not.
bool atomic_check(const char *path);
// Makes the folders above path and opens a temporary file beside it. False with errno set on failure.
bool atomic_open(AtomicFile *file, const char *path);
// Gives the file its name. On failure, which includes any earlier failed write to the stream, sets errno and removes
// it, leaving any older file of that name untouched.
bool atomic_commit(AtomicFile *file);
// Whether a file's name is one that atomic_open gives to what is unfinished.
bool atomic_is_temporary(const char *name);
// Removes from the folder of `path` the temporary files of processes that have ended. Where that cannot be known, as
// for another machine's, it goes by their age.
void atomic_sweep_beside(const char *path);
// Leaves errno as it is.
void atomic_abandon(AtomicFile *file);
