// FBX and Collada are read by Assimp, which may crash or hang on a damaged file. So read_with_assimp starts the program
// again as a child, and only the child loads the library.
#pragma once

#include "runtime/io/model.h"

#include <stdio.h>

// A program that reads models must begin by asking this, and if it is true return what assimp_child_main returns.
bool is_assimp_child(int argc, char **argv);
// Reads the file from standard input, and writes the packed reading to `output`. Returns the exit status.
int assimp_child_main(char **argv, FILE *output);
