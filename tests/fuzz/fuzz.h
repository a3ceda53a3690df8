// What the fuzzers share. Each is one C file that includes this and defines LLVMFuzzerTestOneInput. A finding is a
// report from a sanitizer, a leak, a hang or a failed `assert`.
#pragma once

#include "lang/base/memory.h"
#include "runtime/io/model.h"
#include "runtime/system/path.h"

#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// For free(). The block ends with the NUL that readers expect, so a read past that is seen.
static inline char *terminated_copy(const void *data, size_t size) {
    char *block = mem_zeroed(size + 1, 1);
    memcpy(block, data, size);
    return block;
}

// The linker puts each __wrap_ function in place of the library's own.
char *__real_file_read(const char *path, size_t most, size_t *length);
char *__wrap_file_read(const char *path, size_t most, size_t *length);
bool __wrap_read_with_assimp(ModelReading *reading);

// An input may name any file. It gets only fonts and what is in the working folder.
char *__wrap_file_read(const char *path, size_t most, size_t *length) {
    bool is_inside = path[0] != '/' && !strstr(path, "..");
    if (is_inside || strcmp(path_extension(path), ".ttf") == 0) return __real_file_read(path, most, length);
    errno = EACCES;
    return NULL;
}

// The real one would start the fuzzer again as its child.
bool __wrap_read_with_assimp(ModelReading *reading) { return model_problem(reading, "it is for Assimp"); }
