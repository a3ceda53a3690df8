// The files of stdlib/, which the Makefile compiles into the program.
#pragma once

typedef struct {
    const char *name; // as `import` spells it
    const char *text;
} LibraryFile;

// Ends with a row whose name is NULL.
extern const LibraryFile library_files[];
