// The bytes of a glTF file: its container, its buffers and their views.
#pragma once

#include "runtime/io/gltf_json.h"

// Parses the JSON, from a GLB if it is one. `gltf` has its `reading`, and is otherwise zeroed.
bool gltf_open(Gltf *gltf);
// Loads every buffer, and checks every view of them.
bool gltf_load_views(Gltf *gltf);
// After failure too.
void gltf_close(Gltf *gltf);

bool gltf_is_data_uri(const char *uri);
// The bytes in a data URI of `object`, for free(); NULL after a problem.
uint8_t *gltf_decode_data_uri(GltfObject object, const char *uri, size_t *length);
// The path that any other URI means, for free().
char *gltf_uri_path(const char *uri);

static inline uint32_t gltf_word(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}
