// The built-in kinds and their properties. Validation, help and completion all come from these tables.
#pragma once

#include "runtime/vm/node.h"

typedef enum {
#define KIND(name, ...) KIND_##name,
#define PROPERTY(...)
#include "runtime/scene/kinds.def"
#undef KIND
#undef PROPERTY
    KIND_COUNT
} KindId;

// Sphere_radius, Group_translate and so on. Sphere_FIRST is the id of Sphere's first property.
typedef enum {
#define KIND(name, ...) name##_FIRST, name##_REWIND = name##_FIRST - 1,
#define PROPERTY(kind, name, ...) kind##_##name,
#include "runtime/scene/kinds.def"
#undef KIND
#undef PROPERTY
    PROPERTY_COUNT
} PropertyId;

// Group's properties, which every placed kind has.
#define COMMON_COUNT Custom_FIRST

// Bits of Node.traits.
enum {
    // What is somewhere in the subtree, so that a walk can skip the rest:
    TRAIT_GEOMETRY = 1 << 0,
    TRAIT_FIXTURE = 1 << 1, // a camera, a light, a sky or a canvas
    TRAIT_LIGHT = 1 << 2,   // a light, a sky or an emitting material
    TRAIT_FILM = 1 << 3,
    TRAIT_NAME = 1 << 4,
    TRAIT_MOTION = 1 << 5, // geometry that changes, moves or comes and goes; changing colours do not count
    TRAIT_VOLUME = 1 << 6,
    TRAIT_PHYSICS = 1 << 7,
    TRAIT_MEMBER = 1 << 8,   // a Collider or something simulated, with no Physics around it so far
    TRAIT_HIDDEN = 1 << 9,   // geometry under `visible: false`, which still collides
    TRAIT_LOD = 1 << 13,     // geometry that depends on where the camera is
    TRAIT_OVERLAY = 1 << 14, // its contents are no part of the world, and count as neither geometry nor light
    TRAIT_PER_FRAME = 1 << 15,
    SUBTREE_TRAITS = (1 << 16) - 1,
    // Of the node itself:
    TRAIT_OWN_MOTION = 1 << 16,
    TRAIT_OWN_RESHAPING = 1 << 17, // its motion is in its kind's own properties, not only in its place
    TRAIT_OWN_COLORS = 1 << 18,    // it replaces the inherited @color
    // What a node with `visible: false` keeps.
    UNSEEN_TRAITS = TRAIT_NAME | TRAIT_PHYSICS | TRAIT_MEMBER | TRAIT_HIDDEN,
    // A `per_frame` may hold anything, but its names are out of reach, and only the stage can tell if it has light.
    PER_FRAME_TRAITS = (SUBTREE_TRAITS & ~(TRAIT_LIGHT | TRAIT_FILM | UNSEEN_TRAITS)) | TRAIT_OWN_MOTION,
};

struct Kind {
    const char *name, *help;
    KindId id;
    PropertyId first;
    uint32_t traits;
    bool is_placed;   // it stands in the scene, with children and the common properties
    bool is_internal; // scripts cannot name it
};

typedef struct {
    const char *name, *help;
    KindId kind;
    Types types;
    Types item_types;           // of a list
    KindId node_kind;           // of a node; KIND_Group admits any that is placed
    const char *const *choices; // of a string: NULL-terminated, the default first
    Value initial;              // nil if there is none
    Inputs inputs;              // what it may vary with
    double least, most;         // a plain value outside is an error, and a signal is held inside; equal for no range
    bool is_whole, is_required;
    bool only_shades;    // varying it moves nothing
    bool follows_color;  // its default is @color
    bool replaces_color; // it gives each point an @color
} PropertySpec;

extern const Kind kinds[KIND_COUNT];
extern const PropertySpec property_specs[PROPERTY_COUNT];
extern const NodeApi scene_nodes;

// NULL if scripts have no such kind.
const Kind *kind_find(const char *name);
// Lists what scripts may set on a kind, its own properties first. Returns how many.
size_t kind_properties(const Kind *kind, PropertyId out[PROPERTY_COUNT]);
// PROPERTY_COUNT if the kind has none of that name.
PropertyId kind_find_property(const Kind *kind, const char *name);
