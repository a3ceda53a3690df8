// The image files that a run has read. Each is read once; only when very many are no longer used, as after the frames
// of an image sequence, are those forgotten.
#pragma once

#include "lang/base/map.h"
#include "runtime/stage/texture.h"
#include "runtime/vm/vm.h"

// A zeroed one is empty.
typedef struct {
    Map by_path; // of Texture, by the hash of the path
    size_t bytes;
} TextureFiles;

// Borrowed until the next call. NULL with an error at `span` that names the file.
Texture *texture_files_load(TextureFiles *files, Vm *vm, const String *name, Span span);
// The same for a path that has been resolved.
Texture *texture_files_load_path(TextureFiles *files, Vm *vm, const char *path, Span span);
void texture_files_free(TextureFiles *files);

// For an image inside another file: a new texture, or NULL with the error "cannot read `subject`: ...".
Texture *texture_decode(Vm *vm, const uint8_t *bytes, size_t length, const char *subject, Span span);
