// A glTF file while it is being read, and checked access to its JSON.
//
// The first problem sets `failed`, and after it every getter still gives a harmless value. So code may read several
// members and look at `failed` once, before it relies on them.
#pragma once

#include "runtime/io/model.h"

#include <jansson.h>

typedef struct {
    const uint8_t *bytes;
    size_t length;
} GltfBytes;

typedef struct {
    GltfBytes data;
    size_t stride; // 0 if its elements are packed
} GltfView;

typedef struct {
    ModelReading *reading;
    json_t *root;
    GltfBytes binary;     // a GLB's own buffer
    ARRAY(void *) blocks; // of the other buffers, for free()
    ARRAY(GltfView) views;
    struct GltfAccessor *accessors;
    double effort; // see gltf_spend
    bool failed;
} Gltf;

// A JSON object, and the item of a top-level list that it is, or is inside. `json` is NULL for one that is absent,
// and then it has no members.
typedef struct {
    Gltf *gltf;
    const json_t *json;
    const char *list;
    int index;
} GltfObject;

// Records "accessors[3]: ..." unless there is a problem already. Always returns false.
bool gltf_problem(GltfObject object, const char *format, ...) PRINTF_LIKE(2);
// A small file can ask for the same data any number of times. This counts the bytes or vertices that are about to be
// gone through, and fails once they are out of all proportion to the limit on triangles.
bool gltf_spend(Gltf *gltf, double effort);

GltfObject gltf_root(Gltf *gltf);
// The length of a top-level list such as "nodes".
int gltf_count(Gltf *gltf, const char *list);
// Absent for MODEL_NONE.
GltfObject gltf_item(Gltf *gltf, const char *list, int index);

// Members of an object. It is a problem if one is there but is not what is asked for.

bool gltf_has(GltfObject object, const char *key);
// It is a problem if the object lacks it.
bool gltf_require(GltfObject object, const char *key);
GltfObject gltf_object(GltfObject object, const char *key);
GltfObject gltf_extension(GltfObject object, const char *name);
// NULL if it is absent.
const char *gltf_string(GltfObject object, const char *key);
// Within a float's range.
double gltf_number(GltfObject object, const char *key, double otherwise);
// Leaves `numbers` as they are if it is absent.
void gltf_numbers(GltfObject object, const char *key, double *numbers, size_t count);
// A whole number that fits in 32 bits; 0 if it is absent.
size_t gltf_size(GltfObject object, const char *key);
// The index of an item of a top-level list; MODEL_NONE if it is absent.
int gltf_index(GltfObject object, const char *key, const char *list);

// A member that is a list: its length, which is 0 if it is absent, and its items.
size_t gltf_length(GltfObject object, const char *key);
GltfObject gltf_object_at(GltfObject object, const char *key, size_t position);
int gltf_index_at(GltfObject object, const char *key, size_t position, const char *list);
