// Reading whole files, and writing files that appear under their names only when they are whole.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// The file's bytes and a NUL after them, for free(). NULL with errno set on failure; EFBIG if it is over `most` bytes.
char *file_read(const char *path, size_t most, size_t *length);

typedef struct {
    FILE *stream;
    char *path, *temporary;
} AtomicFile;

// Makes the folders above path and opens a temporary file beside it. False with errno set on failure.
bool atomic_open(AtomicFile *file, const char *path);
// Gives the file its name. On failure, sets errno and removes it, leaving any older file of that name untouched.
bool atomic_commit(AtomicFile *file);
void atomic_abandon(AtomicFile *file);
