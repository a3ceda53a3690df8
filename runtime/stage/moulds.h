// The poses of a crowd as prototypes. A pose is one prototype, with its inner copies merged, unless it is better
// placed shape by shape.
#pragma once

#include "runtime/stage/copies.h"

// What one instance of a copy shows. It lasts as any asset does.
typedef struct {
    Asset *asset;
    Solid *solid; // NULL for several merged
    Prototype *prototype;
    Affine transform;     // into the copy's space
    const Bounds *bounds; // before that
    double triangles;
    uint32_t first_shape; // counted over all the poses
} Mould;

typedef struct {
    ARRAY(Mould) all;
    size_t *starts; // by pose, and one more: its first in `all`
} Moulds;

// `witness`, which may be NULL, is shown each shape of each pose, in order. False with an error, as when the copies
// and `placed` earlier instances are too many. The moulds are to be freed either way.
bool moulds_make(Moulds *moulds, const Context *context, const Crowd *crowd, Visitor *witness, size_t placed);
void moulds_free(Moulds *moulds);

// The moulds of one copy run from the result up to `end`.
static inline const Mould *moulds_of(const Moulds *moulds, const Crowd *crowd, size_t copy, const Mould **end) {
    *end = moulds->all.items + moulds->starts[crowd->pose_of[copy] + 1];
    return moulds->all.items + moulds->starts[crowd->pose_of[copy]];
}

// A prototype spells out every triangle of its parts. That pays unless the group is itself a crowd of heavy copies.
static inline bool merging_pays(double parts, double uses, double triangles, double distinct_triangles) {
    const double triangles_per_instance = 4; // the same memory
    return parts > 1 && triangles <= 2 * distinct_triangles + triangles_per_instance * uses * parts;
}
