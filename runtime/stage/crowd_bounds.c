// Each pose's points go in a tree of boxes, and a copy opens only the boxes that poke out of what is known already.
#include "runtime/stage/crowd_bounds.h"

enum {
    LEAF_SIZE = 8,
    MOST_LEVELS = 48,
    FEW_USES = 16,         // copies, for which sorting a pose's points would not pay
    MOST_POINTS = 1 << 20, // over all the poses
    STRIDE = 1000000007,   // a prime, so that multiples of it meet every copy, in an order that finds the edges early
};

typedef struct {
    const Solid *solid;
    Affine transform;
} Whole;

// A point, or a whole shape.
typedef struct {
    Bounds box;
    size_t whole; // counted from 1; 0 for a point
} Item;

typedef struct {
    Bounds box;
    size_t first, end; // of its items
    size_t second;     // child; the first one comes next. 0 in a leaf
} Branch;

typedef struct {
    Visitor visitor;
    bool takes_points;
    ARRAY(Whole) wholes;
    ARRAY(Item) items;
    ARRAY(Branch) branches;
} Gauger;

static void gauge_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    (void)context;
    Gauger *gauger = (Gauger *)visitor;
    const Mesh *mesh = placed->solid->shape.mesh;
    if (bounds_is_empty(&placed->solid->bounds)) return;
    if (mesh && gauger->takes_points && gauger->items.count + mesh->point_count <= MOST_POINTS) {
        for (size_t i = 0; i < mesh->point_count; i++) {
            Vec3 point = affine_point(&placed->transform, to_vec3(mesh->points[i]));
            array_push(&gauger->items, (Item){{point, point}, 0});
        }
        return;
    }
    array_push(&gauger->wholes, (Whole){placed->solid, placed->transform});
    array_push(&gauger->items, (Item){shape_bounds(placed->solid->shape, &placed->transform), gauger->wholes.count});
}

// Puts the items in the lower half of the box's longest side first, and gives where the others start.
static size_t split(Item *items, const Branch *branch) {
    Vec3 size = vec3_sub(branch->box.max, branch->box.min);
    bool is_x = size.x >= fmax(size.y, size.z), is_y = !is_x && size.y >= size.z;
    Vec3 axis = {is_x, is_y, !is_x && !is_y};
    double cut = vec3_dot(axis, vec3_add(branch->box.min, branch->box.max));
    size_t middle = branch->first;
    for (size_t i = branch->first; i < branch->end; i++) {
        Item item = items[i];
        if (!(vec3_dot(axis, vec3_add(item.box.min, item.box.max)) < cut)) continue;
        items[i] = items[middle];
        items[middle++] = item;
    }
    return middle > branch->first && middle < branch->end ? middle : (branch->first + branch->end) / 2;
}

static size_t grow_branch(Gauger *gauger, size_t first, size_t end, int level) {
    Branch branch = {BOUNDS_EMPTY, first, end, 0};
    for (size_t i = first; i < end; i++) bounds_merge(&branch.box, &gauger->items.items[i].box);
    size_t index = gauger->branches.count;
    array_push(&gauger->branches, branch);
    if (end - first <= LEAF_SIZE || level == MOST_LEVELS) return index;
    size_t middle = split(gauger->items.items, &branch);
    grow_branch(gauger, first, middle, level + 1);
    size_t second = grow_branch(gauger, middle, end, level + 1);
    gauger->branches.items[index].second = second;
    return index;
}

static void extend(const Gauger *gauger, size_t index, const Affine *transform, Bounds *box) {
    const Branch *branch = &gauger->branches.items[index];
    if (branch->first == branch->end || bounds_hold(box, &branch->box, transform)) return;
    if (branch->second) {
        extend(gauger, index + 1, transform, box);
        extend(gauger, branch->second, transform, box);
        return;
    }
    for (const Item *item = gauger->items.items + branch->first; item < gauger->items.items + branch->end; item++) {
        if (!item->whole) {
            bounds_include(box, affine_point(transform, item->box.min));
        } else if (!bounds_hold(box, &item->box, transform)) {
            const Whole *whole = &gauger->wholes.items[item->whole - 1];
            Affine placed = affine_mul(transform, &whole->transform);
            solid_extend(whole->solid, &placed, box);
        }
    }
}

bool crowd_extend(const Context *context, const Crowd *crowd, const Affine *views, Bounds *boxes, size_t count) {
    if (crowd->is_nested) return false;
    Gauger gauger = {.visitor = {.shape = gauge_shape, .measures_volumes = true}};
    size_t *roots = mem_alloc(crowd->poses.count, sizeof *roots), copies = crowd->copies->count;
    for (size_t i = 0; i < crowd->poses.count; i++) {
        size_t first = gauger.items.count;
        gauger.takes_points = crowd->poses.items[i].uses > FEW_USES;
        walk_pose(context, crowd, &crowd->poses.items[i], &gauger.visitor);
        roots[i] = grow_branch(&gauger, first, gauger.items.count, 0);
    }
    for (uint64_t i = 0; i < copies; i++) {
        size_t copy = (size_t)(i * STRIDE % copies);
        Affine transform = crowd_transform(context, crowd, copy);
        for (size_t view = 0; view < count; view++) {
            Affine seen = affine_mul(&views[view], &transform);
            extend(&gauger, roots[crowd->pose_of[copy]], &seen, &boxes[view]);
        }
    }
    free(roots);
    array_free(&gauger.wholes);
    array_free(&gauger.items);
    array_free(&gauger.branches);
    return true;
}
