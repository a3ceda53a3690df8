#include "runtime/geometry/weld.h"

#include "lang/base/hash.h"
#include "lang/base/map.h"
#include "lang/base/memory.h"
#include "runtime/geometry/shape.h"

// Points match within a share of their coordinates, which covers rounding, but never more than a share of the mesh.
#define SHARE_OF_COORDINATES 2e-6
#define SHARE_OF_SIZE 1e-5
#define TOLERANCES_PER_CELL 16
#define CELL_OFFSET 0.381966 // keeps round coordinates off the cells' borders

enum { MOST_COMPARISONS = 64 }; // in one cell, so that a dense clump takes linear time

typedef struct {
    const Float3 *points;
    Vec3 origin;
    double tolerance;
    Map cells;      // the latest point in each, plus 1
    uint32_t *next; // by point: the one before it in its cell, plus 1
} Welder;

static uint32_t scrambled(uint32_t index) {
    uint32_t x = (index + 1) * 0x9e3779b1u;
    return (x ^ (x >> 15)) * 0x85ebca6bu;
}

// Around an inner point each neighbour comes once before it and once after it, and the sum is 0.
static uint32_t *sum_open_edges(const Mesh *mesh) {
    uint32_t *sums = mem_zeroed(mesh->point_count, sizeof *sums);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i].corners;
        uint32_t a = scrambled(corners[0]), b = scrambled(corners[1]), c = scrambled(corners[2]);
        sums[corners[0]] += b - c;
        sums[corners[1]] += c - a;
        sums[corners[2]] += a - b;
    }
    return sums;
}

static int64_t cell_of(const Welder *welder, double offset) {
    return (int64_t)(offset / (TOLERANCES_PER_CELL * welder->tolerance) + 1 + CELL_OFFSET);
}

static uint64_t cell_key(int64_t x, int64_t y, int64_t z) {
    return hash_mix(hash_mix((uint64_t)x, (uint64_t)y), (uint64_t)z);
}

// A match in the cell, or else the point itself.
static uint32_t match_in_cell(const Welder *welder, uint64_t key, uint32_t point) {
    const MapEntry *cell = map_find(&welder->cells, key);
    size_t other = cell ? cell->number : 0;
    for (int tried = 0; other && tried < MOST_COMPARISONS; tried++, other = welder->next[other - 1]) {
        Vec3 gap = vec3_sub(to_vec3(welder->points[other - 1]), to_vec3(welder->points[point]));
        if (vec3_dot(gap, gap) <= welder->tolerance * welder->tolerance) return (uint32_t)other - 1;
    }
    return point;
}

static uint32_t match_or_add(Welder *welder, uint32_t point) {
    Vec3 at = vec3_sub(to_vec3(welder->points[point]), welder->origin);
    double reach = welder->tolerance;
    for (int64_t x = cell_of(welder, at.x - reach); x <= cell_of(welder, at.x + reach); x++) {
        for (int64_t y = cell_of(welder, at.y - reach); y <= cell_of(welder, at.y + reach); y++) {
            for (int64_t z = cell_of(welder, at.z - reach); z <= cell_of(welder, at.z + reach); z++) {
                uint32_t match = match_in_cell(welder, cell_key(x, y, z), point);
                if (match != point) return match;
            }
        }
    }
    uint64_t key = cell_key(cell_of(welder, at.x), cell_of(welder, at.y), cell_of(welder, at.z));
    MapEntry *cell = map_insert(&welder->cells, key);
    welder->next[point] = (uint32_t)cell->number;
    cell->number = (size_t)point + 1;
    return point;
}

uint32_t *mesh_weld(const Mesh *mesh) {
    Bounds box = shape_bounds((Shape){SHAPE_MESH, .mesh = mesh}, &AFFINE_IDENTITY);
    double tolerance = fmin(SHARE_OF_COORDINATES * fmax(vec3_length(box.min), vec3_length(box.max)),
                            SHARE_OF_SIZE * vec3_length(vec3_sub(box.max, box.min)));
    Welder welder = {mesh->points, box.min, tolerance > 0 ? tolerance : 1,
                     .next = mem_alloc(mesh->point_count, sizeof(uint32_t))};
    uint32_t *firsts = sum_open_edges(mesh);
    for (uint32_t i = 0; i < mesh->point_count; i++) firsts[i] = firsts[i] ? match_or_add(&welder, i) : i;
    map_free(&welder.cells);
    free(welder.next);
    return firsts;
}
