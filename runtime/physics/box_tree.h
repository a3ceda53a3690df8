// A hierarchy of boxes with one item in each leaf, and walks through it. Which items a walk offers, and the measure
// that it gives with each, depend only on the items' boxes; their order depends on the tree.
#pragma once

#include "lang/base/array.h"
#include "runtime/math/affine.h"

#include <stdint.h>

typedef struct {
    Bounds box;
    uint32_t second; // child; the first follows its parent. 0 in a leaf
    uint32_t item;
} BoxNode;

// A zeroed one is empty. Release it with array_free.
typedef ARRAY(BoxNode) BoxTree;

// Item i has boxes[i].
void box_tree_build(BoxTree *tree, const Bounds *boxes, size_t count);
// Keeps the tree's shape, for as many boxes as it was built with.
void box_tree_refit(BoxTree *tree, const Bounds *boxes);

// Visits each pair of items whose boxes overlap, once. A visit that gives false ends it, and that is then the result.
typedef bool BoxPairVisit(void *context, uint32_t lower, uint32_t higher);
bool box_tree_pairs(const BoxTree *tree, BoxPairVisit *visit, void *context);

static inline bool bounds_overlap(const Bounds *a, const Bounds *b) {
    return a->min.y <= b->max.y && a->max.y >= b->min.y && a->min.x <= b->max.x && a->max.x >= b->min.x &&
           a->min.z <= b->max.z && a->max.z >= b->min.z;
}

static inline Bounds bounds_padded(Bounds box, double margin) {
    Vec3 pad = {margin, margin, margin};
    return (Bounds){vec3_sub(box.min, pad), vec3_add(box.max, pad)};
}

enum { BOX_TREE_DEPTH = 34 }; // each split halves the items

typedef struct {
    const BoxNode *nodes;
    uint32_t waiting[BOX_TREE_DEPTH];
    int count;
    uint32_t item;  // the one on offer
    double measure; // of its box
} BoxWalk;

static inline void box_walk_start(BoxWalk *walk, const BoxTree *tree) {
    walk->nodes = tree->items;
    walk->waiting[0] = 0;
    walk->count = tree->count > 0;
}

// Whether the node is a leaf, which is then on offer. If not, its children wait.
static inline bool box_walk_enter(BoxWalk *walk, uint32_t at, bool second_first) {
    const BoxNode *node = &walk->nodes[at];
    walk->item = node->item;
    if (!node->second) return true;
    walk->waiting[walk->count++] = second_first ? at + 1 : node->second;
    walk->waiting[walk->count++] = second_first ? node->second : at + 1;
    return false;
}

// Offers the next item whose box overlaps this one.
static inline bool box_walk_overlapping(BoxWalk *walk, const Bounds *box) {
    while (walk->count) {
        uint32_t at = walk->waiting[--walk->count];
        if (bounds_overlap(&walk->nodes[at].box, box) && box_walk_enter(walk, at, false)) return true;
    }
    return false;
}

// Offers the next item whose box has a squared distance from the point, its measure, of at most `limit`.
bool box_walk_around(BoxWalk *walk, Vec3 point, double limit);

// A ball that goes from `from` to `from + way`.
typedef struct {
    Vec3 from, way;
    double radius;
} Flight;

// Offers the next item whose box the ball may enter by the share `limit` of its way. The measure is that share.
bool box_walk_along(BoxWalk *walk, const Flight *flight, double limit);
