// A GLB file in the making: its JSON, and the one buffer that the JSON describes.
#pragma once

#include "lang/base/map.h"
#include "runtime/io/model.h"

#include <jansson.h>
#include <stdio.h>

typedef struct {
    const Model *model;
    json_t *root;
    Text buffer;
    int error; // the first errno, or 0
} Glb;

typedef enum { GLB_UINT16 = 5123, GLB_UINT32 = 5125, GLB_FLOAT = 5126 } GlbComponent;
typedef enum { GLB_OTHER = 0, GLB_VERTICES = 34962, GLB_INDICES = 34963 } GlbTarget;

// `count` elements, at least 1, of `width` components: 1 to 4, or 16.
typedef struct {
    const void *data;
    size_t count;
    int width;
    GlbComponent component;
    GlbTarget target;
    bool has_range; // glTF wants the least and the most of positions and of times
} GlbArray;

void glb_fail(Glb *glb, int error);
// Takes `item` into the array under `key`, which it makes if need be, and gives its index there.
int glb_append(json_t *object, const char *key, json_t *item);
void glb_set_index(json_t *object, const char *key, int index);
// A new array of single-precision numbers.
json_t *glb_numbers(Glb *glb, const double *numbers, size_t count);
// Gives `owner` an extension, takes `content` for it, and lists it as used.
void glb_extend(Glb *glb, json_t *owner, const char *name, json_t *content);

// Each copies its data to the buffer, and gives an index.
int glb_add_view(Glb *glb, const void *bytes, size_t length, GlbTarget target);
int glb_add_accessor(Glb *glb, GlbArray array);

// False with errno set on failure, which includes any earlier glb_fail.
bool glb_finish(Glb *glb, FILE *stream);
