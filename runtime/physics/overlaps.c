#include "runtime/physics/overlaps.h"

static void split(OverlapTree *tree, const Bounds *boxes, size_t *items, size_t count, int depth) {
    size_t node = tree->count;
    array_push(tree, (OverlapNode){.item = items[0]});
    if (count > 1) {
        Bounds all = BOUNDS_EMPTY;
        for (size_t i = 0; i < count; i++) bounds_include(&all, vec3_add(boxes[items[i]].min, boxes[items[i]].max));
        Vec3 size = vec3_sub(all.max, all.min);
        Vec3 axis =
            size.x >= size.y && size.x >= size.z ? (Vec3){1, 0, 0} : (Vec3){0, size.y >= size.z, size.y < size.z};
        double middle = vec3_dot(axis, vec3_lerp(all.min, all.max, 0.5));
        size_t low = 0;
        for (size_t i = 0; i < count; i++) {
            size_t item = items[i];
            if (vec3_dot(axis, vec3_add(boxes[item].min, boxes[item].max)) >= middle) continue;
            items[i] = items[low];
            items[low++] = item;
        }
        if (low == 0 || low == count || depth > 48) low = count / 2;
        split(tree, boxes, items, low, depth + 1);
        split(tree, boxes, items + low, count - low, depth + 1);
    }
    tree->items[node].end = tree->count;
}

void overlaps_build(OverlapTree *tree, const Bounds *boxes, size_t count) {
    tree->count = 0;
    if (count == 0) return;
    size_t *items = mem_alloc(count, sizeof *items);
    for (size_t i = 0; i < count; i++) items[i] = i;
    split(tree, boxes, items, count, 0);
    free(items);
    overlaps_refit(tree, boxes);
}

void overlaps_refit(OverlapTree *tree, const Bounds *boxes) {
    for (size_t i = tree->count; i-- > 0;) {
        OverlapNode *node = &tree->items[i];
        bool is_leaf = node->end == i + 1;
        node->box = is_leaf ? boxes[node->item] : node[1].box;
        if (!is_leaf) bounds_merge(&node->box, &tree->items[node[1].end].box);
    }
}

void overlaps_find(const OverlapTree *tree, const Bounds *box, Overlaps *found) {
    found->count = 0;
    for (size_t i = 0; i < tree->count;) {
        const OverlapNode *node = &tree->items[i];
        bool overlaps = boxes_overlap(&node->box, box);
        if (overlaps && node->end == i + 1) array_push(found, node->item);
        i = overlaps ? i + 1 : node->end;
    }
}
