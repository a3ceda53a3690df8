// Models read from files, in one form whatever the format. Axes and units are the file's own.
#pragma once

#include "lang/base/array.h"
#include "lang/base/text.h"
#include "runtime/geometry/mesh.h"
#include "runtime/rig/clip.h"
#include "runtime/rig/skin.h"

#define MODEL_NONE (-1)

// An image in a file of its own, or inside the model's.
typedef struct {
    char *path;     // as the model writes it, with escapes undone, to be found from the model's folder; or NULL
    uint8_t *bytes; // of a PNG or JPEG, when there is no path
    size_t length;
} ModelImage;

typedef enum { MODEL_REPEAT, MODEL_CLAMP, MODEL_MIRROR } ModelWrap;

// A zeroed one is unused.
typedef struct {
    bool is_used, is_nearest;
    int image;
    ModelWrap wrap_u, wrap_v;
    float uv_rows[2][3]; // the image is read at (row 0, row 1) . (u, v, 1)
} ModelMap;

// Colours are linear, and a map multiplies the factor beside it.
typedef struct {
    Float3 color, emission;
    float opacity, roughness, metallic, specular, transmission, ior;
    float cutoff; // if above 0, opacity is 1 from here up and 0 below
    float bump_height;
    bool is_unlit;
    bool uses_alpha;        // color_map's alpha multiplies opacity
    ModelMap color_map;     // sRGB
    ModelMap emission_map;  // sRGB
    ModelMap opacity_map;   // its alpha if it has one, else its green
    ModelMap roughness_map; // green
    ModelMap metallic_map;  // blue
    ModelMap bump_map;      // green
} ModelMaterial;

// How far a morph of weight 1 moves a point and its normal.
typedef struct {
    uint32_t point;
    uint32_t morph; // among those of the node that shows the part; one that the node lacks has no weight
    Float3 offset, normal_offset;
} ModelShift;

// Triangles of one material. Their uvs have (0, 0) at the bottom left of an image, and their colours are linear.
typedef struct {
    Mesh *mesh;
    int material; // or MODEL_NONE, to inherit one
    // Of a skin, which its bones place and its node does not: `width` for each point, of Model.bones. Or NULL.
    Influence *influences;
    size_t width;
    ModelShift *shifts; // applied before the skin
    size_t shift_count;
} ModelPart;

typedef struct {
    char *name; // or NULL
    int parent; // an earlier node, or MODEL_NONE
    Affine transform;
    size_t first_part, part_count; // several nodes may have the same parts
    size_t first_morph, morph_count;
    bool has_trs; // the file gives the transform in parts, as `trs`
    Trs trs;
} ModelNode;

typedef struct {
    int node;
    Affine inverse_bind; // from a skin's space to the node's
} ModelBone;

typedef struct {
    char *name;
    double weight; // while nothing animates it
} ModelMorph;

// Keys for a part of a node's transform, or for the weights of all its morphs.
typedef struct {
    int node;
    bool is_weights;
    TrackPart part;
    Track track; // with `times`
} ModelChannel;

typedef struct {
    char *name; // or NULL
    ARRAY(ModelChannel) channels;
} ModelClip;

// It looks along its node's -Z, with +Y up.
typedef struct {
    int node; // which has no other camera
    bool is_orthographic;
    double fov;    // vertical, in radians
    double height; // of an orthographic view
    double aspect; // width over height
} ModelCamera;

// A zeroed Model is empty. It owns all that it points to.
typedef struct {
    ARRAY(ModelNode) nodes;
    ARRAY(ModelPart) parts;
    ARRAY(ModelMaterial) materials;
    ARRAY(ModelImage) images;
    ARRAY(ModelBone) bones;
    ARRAY(ModelMorph) morphs;
    ARRAY(ModelClip) clips;
    ARRAY(ModelCamera) cameras; // only for writing
} Model;

// A file on its way to being a model. The caller sets the first four fields and zeroes the rest.
typedef struct {
    const char *path;  // for finding the files that it names
    const char *bytes; // with a NUL after them
    size_t length;
    double most_triangles;
    Model model;              // for model_free, after failure too
    Text problem;             // after failure: a clause such as "line 12: a face uses vertex 90, but there are 8"
    Text warnings;            // a clause on each line, about what was read but is doubtful
    uint64_t buffers_digest;  // of the other files that its shapes and motions came from
    double refused_triangles; // not 0 if the problem is that there are more than most_triangles
    struct Ledger *ledger;    // given, optional: notes the other files that are read or looked for
} ModelReading;

// Tells the format from the content, and failing that from the name. After success every index is in range and every
// number is finite.
bool model_read(ModelReading *reading);
// Whether a file opens like a model, or is named like one. `bytes` have a NUL after them.
bool model_is_recognised(const char *bytes, const char *path);
void model_reading_free(ModelReading *reading);
void model_free(Model *model);

// For the readers, one for each format:

bool read_gltf(ModelReading *reading); // .gltf and .glb
bool read_obj(ModelReading *reading);
bool read_ply(ModelReading *reading);
bool read_stl(ModelReading *reading);
bool is_binary_stl(const char *bytes, size_t length); // by its length alone
bool read_with_assimp(ModelReading *reading);         // FBX and Collada

// Numbers in a track's `values`.
static inline size_t model_track_floats(const Track *track) {
    return track->count * (size_t)track->width * (track->curve == TRACK_CUBIC ? 3 : 1);
}

// These record the problem and return false.
bool model_problem(ModelReading *reading, const char *format, ...) PRINTF_LIKE(2);
// True if that many triangles are allowed.
bool model_check_triangles(ModelReading *reading, double count);
void model_warning(ModelReading *reading, const char *format, ...) PRINTF_LIKE(2);
// The name of a morph that has none, for free().
char *model_numbered_name(size_t index);
// Material's defaults, in white.
ModelMaterial model_material(void);
// Repeating and smooth, with the mesh's own uvs.
ModelMap model_map(int image);
