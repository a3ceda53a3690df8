// A tree that finds which of many boxes overlap another. It can be refitted as they move.
#pragma once

#include "lang/base/array.h"
#include "runtime/math/affine.h"

typedef ARRAY(size_t) Overlaps;

typedef struct {
    Bounds box;
    size_t item; // of a leaf
    size_t end;  // the node after its descendants
} OverlapNode;

// A zeroed one is empty. Release it with array_free.
typedef ARRAY(OverlapNode) OverlapTree;

static inline bool boxes_overlap(const Bounds *a, const Bounds *b) {
    return (a->min.x <= b->max.x) & (b->min.x <= a->max.x) & (a->min.y <= b->max.y) & (b->min.y <= a->max.y) &
           (a->min.z <= b->max.z) & (b->min.z <= a->max.z);
}

void overlaps_build(OverlapTree *tree, const Bounds *boxes, size_t count);
// Takes as many boxes as it was built with.
void overlaps_refit(OverlapTree *tree, const Bounds *boxes);
// Replaces `found` by the indexes of the boxes that overlap this one.
void overlaps_find(const OverlapTree *tree, const Bounds *box, Overlaps *found);
