#include "runtime/physics/box_tree.h"

typedef struct {
    double centre[3];
    uint32_t item;
} Entry;

static int widest_axis(const Entry *entries, size_t count) {
    Bounds box = BOUNDS_EMPTY;
    for (size_t i = 0; i < count; i++)
        bounds_include(&box, (Vec3){entries[i].centre[0], entries[i].centre[1], entries[i].centre[2]});
    Vec3 size = vec3_sub(box.max, box.min);
    return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
}

// Moves the lower half along the axis to the front.
static void halve(Entry *entries, size_t count, int axis) {
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1, middle = (ptrdiff_t)count / 2;
    while (low < high) {
        double pivot = entries[middle].centre[axis];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (entries[i].centre[axis] < pivot) i++;
            while (pivot < entries[j].centre[axis]) j--;
            if (i > j) break;
            Entry held = entries[i];
            entries[i++] = entries[j];
            entries[j--] = held;
        }
        if (j < middle) low = i;
        if (middle < i) high = j;
    }
}

static void add_nodes(BoxTree *tree, Entry *entries, size_t count) {
    BoxNode *node = &tree->items[tree->count++];
    *node = (BoxNode){.item = entries->item};
    if (count == 1) return;
    halve(entries, count, widest_axis(entries, count));
    add_nodes(tree, entries, count / 2);
    node->second = (uint32_t)tree->count;
    add_nodes(tree, entries + count / 2, count - count / 2);
}

void box_tree_build(BoxTree *tree, const Bounds *boxes, size_t count) {
    tree->count = 0;
    if (!count) return;
    Entry *entries = mem_alloc(count, sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        Vec3 centre = vec3_lerp(boxes[i].min, boxes[i].max, 0.5);
        entries[i] = (Entry){{centre.x, centre.y, centre.z}, (uint32_t)i};
    }
    array_reserve(tree, 2 * count);
    add_nodes(tree, entries, count);
    free(entries);
    box_tree_refit(tree, boxes);
}

void box_tree_refit(BoxTree *tree, const Bounds *boxes) {
    for (size_t i = tree->count; i--;) {
        BoxNode *node = &tree->items[i];
        node->box = node->second ? node[1].box : boxes[node->item];
        if (node->second) bounds_merge(&node->box, &tree->items[node->second].box);
    }
}

// Pairs with one item beneath each of two nodes, whose boxes overlap. It descends the two sides in turn.
static bool pairs_between(const BoxNode *nodes, const BoxNode *a, const BoxNode *b, BoxPairVisit *visit,
                          void *context) {
    if (!a->second && !b->second)
        return a->item < b->item ? visit(context, a->item, b->item) : visit(context, b->item, a->item);
    const BoxNode *split = a->second ? a : b, *whole = a->second ? b : a;
    const BoxNode *first = split + 1, *second = &nodes[split->second];
    return (!bounds_overlap(&whole->box, &first->box) || pairs_between(nodes, whole, first, visit, context)) &&
           (!bounds_overlap(&whole->box, &second->box) || pairs_between(nodes, whole, second, visit, context));
}

bool box_tree_pairs(const BoxTree *tree, BoxPairVisit *visit, void *context) {
    for (size_t i = 0; i < tree->count; i++) {
        if (!tree->items[i].second) continue;
        const BoxNode *first = &tree->items[i + 1], *second = &tree->items[tree->items[i].second];
        if (bounds_overlap(&first->box, &second->box) && !pairs_between(tree->items, first, second, visit, context))
            return false;
    }
    return true;
}

static double squared_gap(const Bounds *box, Vec3 point) {
    Vec3 gap = vec3_sub(point, vec3_min(vec3_max(point, box->min), box->max));
    return vec3_dot(gap, gap);
}

static bool second_is_nearer(const BoxNode *nodes, uint32_t at, Vec3 point) {
    return nodes[at].second &&
           squared_gap(&nodes[nodes[at].second].box, point) < squared_gap(&nodes[at + 1].box, point);
}

bool box_walk_around(BoxWalk *walk, Vec3 point, double limit) {
    while (walk->count) {
        uint32_t at = walk->waiting[--walk->count];
        walk->measure = squared_gap(&walk->nodes[at].box, point);
        if (walk->measure <= limit && box_walk_enter(walk, at, second_is_nearer(walk->nodes, at, point))) return true;
    }
    return false;
}

// Narrows a span of shares to those at which the flight is between two offsets from its start.
static inline bool clip(double low, double high, double rate, double *enter, double *leave) {
    if (isinf(rate)) return low <= 0 && high >= 0;
    double first = (rate > 0 ? low : high) * rate, last = (rate > 0 ? high : low) * rate;
    if (first > *enter) *enter = first;
    if (last < *leave) *leave = last;
    return *enter <= *leave;
}

bool box_walk_along(BoxWalk *walk, const Flight *flight, double limit) {
    Vec3 rate = {1 / flight->way.x, 1 / flight->way.y, 1 / flight->way.z};
    while (walk->count) {
        uint32_t at = walk->waiting[--walk->count];
        Bounds box = bounds_padded(walk->nodes[at].box, flight->radius);
        Vec3 low = vec3_sub(box.min, flight->from), high = vec3_sub(box.max, flight->from);
        double leave = limit;
        walk->measure = 0;
        if (clip(low.y, high.y, rate.y, &walk->measure, &leave) &&
            clip(low.x, high.x, rate.x, &walk->measure, &leave) &&
            clip(low.z, high.z, rate.z, &walk->measure, &leave) && box_walk_enter(walk, at, false))
            return true;
    }
    return false;
}
