#include "runtime/physics/fabric.h"

#include "runtime/geometry/weld.h"

#include <string.h>

#define LEAST_HEIGHT 1e-5 // of a triangle, as a share of its longest edge
#define SQUARE_COSINE 0.2 // a corner with less is a right angle
#define FLAT_ANGLE 1e-3   // radians; less is rounding

// One side of a triangle.
typedef struct {
    uint32_t low, high, opposite;
} Side;

static Vec3 rest_span(const Fabric *fabric, uint32_t from, uint32_t to) {
    return vec3_sub(fabric->rest[to], fabric->rest[from]);
}

static void weld_points(Fabric *fabric, const Mesh *mesh) {
    fabric->welded = mesh_weld(mesh);
    fabric->rest = mem_alloc(mesh->point_count, sizeof *fabric->rest);
    Bounds box = BOUNDS_EMPTY;
    for (size_t i = 0; i < mesh->point_count; i++) {
        if (fabric->welded[i] != i) {
            fabric->welded[i] = fabric->welded[fabric->welded[i]];
            continue;
        }
        fabric->welded[i] = (uint32_t)fabric->point_count;
        fabric->rest[fabric->point_count++] = to_vec3(mesh->points[i]);
        bounds_include(&box, to_vec3(mesh->points[i]));
    }
    fabric->extent = vec3_length(vec3_sub(box.max, box.min));
}

static void gather_triangles(Fabric *fabric, const Mesh *mesh) {
    fabric->areas = mem_zeroed(fabric->point_count, sizeof *fabric->areas);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        Triangle triangle;
        uint32_t *at = triangle.corners;
        for (int k = 0; k < 3; k++) at[k] = fabric->welded[mesh->triangles[i].corners[k]];
        Vec3 u = rest_span(fabric, at[0], at[1]), v = rest_span(fabric, at[0], at[2]);
        double area = vec3_length(vec3_cross(u, v)) / 2;
        if (!(area > LEAST_HEIGHT * fmax(vec3_dot(u, u), vec3_dot(v, v)))) continue;
        for (int k = 0; k < 3; k++) fabric->areas[at[k]] += area / 3;
        array_push(&fabric->triangles, triangle);
    }
}

static int compare_sides(const void *first, const void *second) {
    const Side *a = first, *b = second;
    if (a->low != b->low) return a->low < b->low ? -1 : 1;
    if (a->high != b->high) return a->high < b->high ? -1 : 1;
    return (a->opposite > b->opposite) - (a->opposite < b->opposite);
}

static bool faces_right_angle(const Fabric *fabric, Side side) {
    return fabs(vec3_dot(vec3_normalize(rest_span(fabric, side.opposite, side.low)),
                         vec3_normalize(rest_span(fabric, side.opposite, side.high)))) < SQUARE_COSINE;
}

static Hinge hinge_between(const Fabric *fabric, Side first, Side second) {
    Hinge hinge = {.points = {first.low, first.high, first.opposite, second.opposite}};
    Vec3 edge = rest_span(fabric, first.low, first.high), sum = {0, 0, 0};
    double heights = 0;
    for (int wing = 2; wing < 4; wing++) {
        Vec3 out = rest_span(fabric, first.low, hinge.points[wing]);
        double along = vec3_dot(out, edge) / vec3_dot(edge, edge);
        Vec3 upright = vec3_step(out, edge, -along);
        double height = vec3_length(upright);
        hinge.weights[0] -= (1 - along) / height;
        hinge.weights[1] -= along / height;
        hinge.weights[wing] = 1 / height;
        sum = vec3_step(sum, upright, 1 / height);
        heights += height;
    }
    hinge.rest = vec3_length(sum) < FLAT_ANGLE ? 0 : (float)vec3_length(sum);
    hinge.shape = (float)(2 * vec3_length(edge) / heights);
    return hinge;
}

static void join_sides(Fabric *fabric) {
    size_t count = 3 * fabric->triangles.count;
    Side *sides = mem_alloc(count, sizeof *sides);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *at = fabric->triangles.items[i / 3].corners;
        uint32_t a = at[i % 3], b = at[(i + 1) % 3];
        sides[i] = (Side){a < b ? a : b, a < b ? b : a, at[(i + 2) % 3]};
    }
    qsort(sides, count, sizeof *sides, compare_sides);
    for (size_t i = 0, end; i < count; i = end) {
        Side side = sides[i];
        for (end = i + 1; end < count && sides[end].low == side.low && sides[end].high == side.high; end++)
            if (sides[end].opposite != sides[end - 1].opposite)
                array_push(&fabric->hinges, hinge_between(fabric, sides[end - 1], sides[end]));
        bool is_bias = end == i + 2 && faces_right_angle(fabric, side) && faces_right_angle(fabric, sides[i + 1]);
        double length = vec3_length(rest_span(fabric, side.low, side.high));
        array_push(&fabric->strands, (Strand){{side.low, side.high}, (float)length, is_bias});
        fabric->spacing += length;
    }
    fabric->spacing /= (double)fabric->strands.count;
    free(sides);
}

// Sorts items that begin with `arity` point indexes into runs that share no point, by greedy colouring.
static void interleave(void *items, size_t count, size_t size, int arity, size_t point_count) {
    enum { COLORS = 64 };
    if (!count) return;
    uint64_t *taken = mem_zeroed(point_count, sizeof *taken);
    uint8_t *colors = mem_alloc(count, sizeof *colors);
    char *copy = mem_copy(items, count, size);
    size_t starts[COLORS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t points[4];
        memcpy(points, copy + i * size, (size_t)arity * sizeof *points);
        uint64_t used = 0;
        for (int k = 0; k < arity; k++) used |= taken[points[k]];
        colors[i] = (uint8_t)__builtin_ctzll(~used | 1ull << (COLORS - 1));
        for (int k = 0; k < arity; k++) taken[points[k]] |= 1ull << colors[i];
        starts[colors[i] + 1]++;
    }
    for (int color = 0; color < COLORS; color++) starts[color + 1] += starts[color];
    for (size_t i = 0; i < count; i++) memcpy((char *)items + starts[colors[i]]++ * size, copy + i * size, size);
    free(copy);
    free(colors);
    free(taken);
}

Fabric fabric_create(const Mesh *mesh) {
    Fabric fabric = {.mesh_point_count = mesh->point_count};
    if (!mesh->triangle_count) return fabric;
    weld_points(&fabric, mesh);
    gather_triangles(&fabric, mesh);
    if (!fabric.triangles.count) return fabric;
    join_sides(&fabric);
    interleave(fabric.strands.items, fabric.strands.count, sizeof(Strand), 2, fabric.point_count);
    interleave(fabric.hinges.items, fabric.hinges.count, sizeof(Hinge), 4, fabric.point_count);
    return fabric;
}

void fabric_destroy(Fabric *fabric) {
    free(fabric->welded);
    free(fabric->rest);
    free(fabric->areas);
    array_free(&fabric->triangles);
    array_free(&fabric->strands);
    array_free(&fabric->hinges);
}

// A front that spreads from the pins, nearest points first.
typedef struct {
    const Fabric *fabric;
    Tether *best; // by point
    bool *is_settled;
    Tethers heap;
} Front;

static void offer(Front *front, Tether tether) {
    if (front->is_settled[tether.point] || !(tether.length < front->best[tether.point].length)) return;
    front->best[tether.point] = tether;
    array_push(&front->heap, tether);
    Tether *heap = front->heap.items;
    size_t at = front->heap.count - 1;
    for (; at && heap[(at - 1) / 2].length > tether.length; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = tether;
}

static Tether take_nearest(Front *front) {
    Tether *heap = front->heap.items, nearest = heap[0], last = array_pop(&front->heap);
    size_t at = 0, count = front->heap.count;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].length < heap[child].length;
        if (heap[child].length >= last.length) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return nearest;
}

// To `point` along its edge from `a`, or straight across the edge from a to b with the triangle laid flat.
static double way_across(const Front *front, Tether a, Tether b, uint32_t point) {
    Vec3 edge = rest_span(front->fabric, a.point, b.point), out = rest_span(front->fabric, a.point, point);
    double by_edge = a.length + vec3_length(out), width = vec3_length(edge);
    if (!front->is_settled[b.point] || a.pin != b.pin) return by_edge;
    double x = vec3_dot(out, edge) / width, y = vec3_length(vec3_cross(out, edge)) / width;
    double pin_x = (a.length * a.length - b.length * b.length + width * width) / (2 * width);
    double pin_y = sqrt(fmax(a.length * a.length - pin_x * pin_x, 0));
    double crossing = pin_x + (x - pin_x) * pin_y / (pin_y + y);
    return crossing >= 0 && crossing <= width ? fmin(by_edge, hypot(x - pin_x, y + pin_y)) : by_edge;
}

void fabric_tether(const Fabric *fabric, const bool *is_pinned, Tethers *tethers) {
    size_t count = fabric->point_count, corner_count = 3 * fabric->triangles.count;
    // Each point's corners, as a linked list of indexes plus 1.
    size_t *firsts = mem_zeroed(count, sizeof *firsts), *nexts = mem_alloc(corner_count, sizeof *nexts);
    for (size_t i = 0; i < corner_count; i++) {
        uint32_t point = fabric->triangles.items[i / 3].corners[i % 3];
        nexts[i] = firsts[point];
        firsts[point] = i + 1;
    }
    Front front = {fabric, mem_alloc(count, sizeof(Tether)), .is_settled = mem_zeroed(count, sizeof(bool))};
    for (uint32_t i = 0; i < count; i++) {
        front.best[i] = (Tether){i, i, INFINITY};
        if (is_pinned[i]) offer(&front, (Tether){i, i, 0});
    }
    while (front.heap.count) {
        Tether from = take_nearest(&front);
        if (front.is_settled[from.point]) continue;
        front.is_settled[from.point] = true;
        for (size_t link = firsts[from.point]; link; link = nexts[link - 1]) {
            const uint32_t *at = fabric->triangles.items[(link - 1) / 3].corners;
            uint32_t b = at[link % 3], c = at[(link + 1) % 3];
            offer(&front, (Tether){b, from.pin, way_across(&front, from, front.best[c], b)});
            offer(&front, (Tether){c, from.pin, way_across(&front, from, front.best[b], c)});
        }
    }
    tethers->count = 0;
    for (size_t i = 0; i < count; i++)
        if (front.is_settled[i] && !is_pinned[i]) array_push(tethers, front.best[i]);
    array_free(&front.heap);
    free(front.is_settled);
    free(front.best);
    free(nexts);
    free(firsts);
}
