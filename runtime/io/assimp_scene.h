// Loads Assimp into this process, for good, and converts the scene that it reads.
#pragma once

#include "runtime/io/model.h"

// `format` is "fbx" or "dae".
bool assimp_read_here(ModelReading *reading, const char *format);
