// MTL, the materials of an OBJ file.
#pragma once

#include "runtime/io/model_support.h"
#include "runtime/io/scanner.h"

// Adds the materials of the file that an OBJ names, or of the several that it separates with blanks, to the model, and
// enters the index of each in `indexes` under the mtl_key of its name. A missing file is only a warning, and clears
// `is_complete`.
bool read_mtl(ModelReading *reading, Word names, Map *indexes, bool *is_complete);
uint64_t mtl_key(Word name);
