// Writes the program's files: whole or not at all, even when it is interrupted.
#pragma once

#include "lang/base/diag.h"

#include <stdio.h>

// False with errno set on failure.
typedef bool Encoder(const void *content, FILE *stream);

// Gives 0 or an errno. On any thread, but one file at a time.
int save_file(const char *path, Encoder *encode, const void *content);
// Records why a file cannot be written. Always returns false.
bool save_error(const char *path, int error, Diags *diags);
// Finds out ahead of time whether the path can be written, and records an error if not.
bool save_check(const char *path, Diags *diags);
// True if the path, which may be NULL, is another name for standard output.
bool save_is_standard_output(const char *path);
