// What the readers of OBJ, PLY, STL, FBX and Collada have in common.
#pragma once

#include "lang/base/map.h"
#include "runtime/io/model.h"

// The height of white in a bump map, for which these formats have no unit.
#define USUAL_BUMP_HEIGHT 0.01f

typedef ARRAY(uint32_t) Indexes;

// What makes one vertex differ from another: three indexes, or the bits of three floats.
typedef struct {
    uint32_t words[3];
} VertexKey;

// Numbers vertices in the order in which they are first seen. A zeroed Welder is empty.
typedef struct {
    ARRAY(VertexKey) keys; // by number
    Map numbers;
} Welder;

uint32_t welder_number(Welder *welder, VertexKey key);
void welder_free(Welder *welder);

static inline uint64_t little_endian(const char *bytes, size_t size) {
    uint64_t number = 0;
    while (size--) number = number << 8 | (uint8_t)bytes[size];
    return number;
}

// Adds a node at the top with one part, and takes over the name, which may be NULL, and the mesh.
void model_add_mesh(Model *model, char *name, Mesh *mesh, int material);
// Gives the normals unit length. One that is zero or not finite is worked out from the triangles; if all are, the mesh
// becomes flat.
void mend_normals(Mesh *mesh);
// From sRGB levels where `white` is the highest.
Float3 linear_color(Float3 levels, float white);
// The roughness whose highlight is as wide as that of a Phong exponent.
float phong_roughness(float exponent);
// The specular factor for a Phong colour.
float phong_specular(Float3 color);
float brightest(Float3 color);
// `value` brought into 0..1.
float unit_clamp(float value);

// A map of the image that companion_find finds. If there is none, it warns and the map is unused.
ModelMap model_file_map(ModelReading *reading, const char *naming_file, const char *written);
// Notes that a file named in `naming_file` was not found, so that its arrival counts as a change.
void model_note_missing(ModelReading *reading, const char *naming_file, const char *written);
