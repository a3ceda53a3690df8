// glTF's typed arrays. All are checked once, and after that any element can be read with no further check.
#pragma once

#include "runtime/io/gltf_json.h"

typedef enum {
    GLTF_INT8 = 5120,
    GLTF_UINT8,
    GLTF_INT16,
    GLTF_UINT16,
    GLTF_UINT32 = 5125,
    GLTF_FLOAT,
} GltfComponent;

enum { GLTF_MOST_WIDTH = 16 };

typedef struct GltfAccessor {
    size_t count;
    int width; // components in an element
    GltfComponent component;
    bool is_normalized;
    const uint8_t *bytes; // NULL for zeros
    size_t element_bytes, stride;
    // The elements that a sparse accessor replaces, in rising order:
    size_t sparse_count;
    GltfComponent sparse_component;
    const uint8_t *sparse_indexes, *sparse_values;
} GltfAccessor;

// After gltf_load_views.
bool gltf_load_accessors(Gltf *gltf);
// The accessor that a member names, whose elements must have from `least` to `most` components. NULL if the member is
// absent, or after a problem.
const GltfAccessor *gltf_accessor(GltfObject object, const char *key, int least, int most);
// Whether it holds whole numbers that are not negative.
bool gltf_holds_indexes(const GltfAccessor *accessor);
// Writes the `width` components of an element below `count`. A float in the file may be NaN or infinite.
void gltf_element(const GltfAccessor *accessor, size_t index, double *components);
// The first three components of an element, with zero for any that it lacks.
Vec3 gltf_vec3(const GltfAccessor *accessor, size_t index);
