#include "runtime/trace/beads.h"

#include "lang/base/memory.h"

#include <stdint.h>

enum { AXIS_BITS = 10, CELLS = 1 << AXIS_BITS };

typedef struct {
    const Bead *beads;     // neighbours together
    const uint32_t *order; // the caller's number for each; NULL if they are in the caller's order
    size_t count, bunch;
} Bunches;

static size_t bunch_end(const Bunches *bunches, size_t index) {
    size_t end = (index + 1) * bunches->bunch;
    return end < bunches->count ? end : bunches->count;
}

static uint32_t bead_at(const Bunches *bunches, size_t place) {
    return bunches->order ? bunches->order[place] : (uint32_t)place;
}

static void bound(const struct RTCBoundsFunctionArguments *arguments) {
    const Bunches *bunches = arguments->geometryUserPtr;
    Bounds box = BOUNDS_EMPTY;
    for (size_t i = arguments->primID * bunches->bunch, end = bunch_end(bunches, arguments->primID); i < end; i++) {
        const Bead *bead = &bunches->beads[i];
        Vec3 center = to_vec3(bead->center), half = {bead->radius, bead->radius, bead->radius};
        box = (Bounds){vec3_min(box.min, vec3_sub(center, half)), vec3_max(box.max, vec3_add(center, half))};
    }
    // Grown, so that rounding loses nothing.
    double slack = 4 * ROUNDING * vec3_sum(vec3_max(vec3_abs(box.min), vec3_abs(box.max)));
    Float3 min = to_float3(vec3_step(box.min, (Vec3){1, 1, 1}, -slack));
    Float3 max = to_float3(vec3_step(box.max, (Vec3){1, 1, 1}, slack));
    *arguments->bounds_o = (struct RTCBounds){min.x, min.y, min.z, 0, max.x, max.y, max.z, 0};
}

// Shortens the ray if it hits. Measuring from its nearest approach to the centre keeps a distant ball accurate.
static bool meet(const Bead *bead, struct RTCRay *ray, Float3 *outward) {
    Float3 from = float3_sub((Float3){ray->org_x, ray->org_y, ray->org_z}, bead->center);
    Float3 direction = {ray->dir_x, ray->dir_y, ray->dir_z};
    float per_square = 1 / float3_dot(direction, direction), middle = -float3_dot(from, direction) * per_square;
    Float3 nearest = float3_step(from, direction, middle);
    float depth = bead->radius * bead->radius - float3_dot(nearest, nearest);
    if (!(depth >= 0)) return false;
    float half_chord = sqrtf(depth * per_square), beyond = middle > half_chord ? -half_chord : half_chord;
    if (!(middle + beyond > 0 && middle + beyond < ray->tfar)) return false;
    ray->tfar = middle + beyond;
    *outward = float3_step(nearest, direction, beyond);
    return true;
}

static void intersect(const struct RTCIntersectFunctionNArguments *arguments) {
    const Bunches *bunches = arguments->geometryUserPtr;
    struct RTCRayHit *query = (struct RTCRayHit *)arguments->rayhit;
    for (size_t i = arguments->primID * bunches->bunch, end = bunch_end(bunches, arguments->primID); i < end; i++) {
        Float3 outward;
        if (!meet(&bunches->beads[i], &query->ray, &outward)) continue;
        query->hit = (struct RTCHit){.Ng_x = outward.x,
                                     .Ng_y = outward.y,
                                     .Ng_z = outward.z,
                                     .primID = bead_at(bunches, i),
                                     .geomID = arguments->geomID,
                                     .instID = {RTC_INVALID_GEOMETRY_ID}};
    }
}

static void occlude(const struct RTCOccludedFunctionNArguments *arguments) {
    const Bunches *bunches = arguments->geometryUserPtr;
    struct RTCRay *ray = (struct RTCRay *)arguments->ray;
    for (size_t i = arguments->primID * bunches->bunch, end = bunch_end(bunches, arguments->primID); i < end; i++) {
        Float3 outward;
        if (!meet(&bunches->beads[i], ray, &outward)) continue;
        ray->tfar = -INFINITY;
        return;
    }
}

// The place of each bead along a Morton curve through the cube that holds them all.
static uint32_t *morton_codes(const Bead *beads, size_t count) {
    uint32_t spread[CELLS] = {0}; // a cell's bits, three apart
    for (int i = 1; i < CELLS; i++) spread[i] = spread[i >> 1] << 3 | (i & 1);
    Bounds box = BOUNDS_EMPTY;
    for (size_t i = 0; i < count; i++) bounds_include(&box, to_vec3(beads[i].center));
    Vec3 size = vec3_sub(box.max, box.min);
    double side = fmax(size.x, fmax(size.y, size.z)), density = side > 0 ? (CELLS - 1) / side : 0;
    uint32_t *codes = mem_alloc(count, sizeof *codes);
    for (size_t i = 0; i < count; i++) {
        Vec3 cell = vec3_scale(vec3_sub(to_vec3(beads[i].center), box.min), density);
        codes[i] = spread[(int)cell.x] | spread[(int)cell.y] << 1 | spread[(int)cell.z] << 2;
    }
    return codes;
}

// One pass of a radix sort. `from` is NULL for the beads' own order.
static void sort_by_digit(const uint32_t *codes, size_t count, int digit, const uint32_t *from, uint32_t *to) {
    uint32_t starts[CELLS + 1] = {0};
    int shift = digit * AXIS_BITS;
    for (size_t i = 0; i < count; i++) starts[(codes[i] >> shift) % CELLS + 1]++;
    for (int i = 1; i < CELLS; i++) starts[i] += starts[i - 1];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bead = from ? from[i] : i;
        to[starts[(codes[bead] >> shift) % CELLS]++] = bead;
    }
}

// NULL if a bunch would be taken at random from a crowded cell, as when one bead lies far from the rest.
static const uint32_t *neighbourly_order(const Bead *beads, size_t count, size_t bunch, Arena *arena) {
    uint32_t *codes = morton_codes(beads, count), *between = mem_alloc(count, sizeof *between);
    uint32_t *order = arena_alloc(arena, count, sizeof *order);
    sort_by_digit(codes, count, 0, NULL, order);
    sort_by_digit(codes, count, 1, order, between);
    sort_by_digit(codes, count, 2, between, order);
    bool is_crowded = false;
    for (size_t i = 4 * bunch; i < count; i += bunch) is_crowded |= codes[order[i]] == codes[order[i - 4 * bunch]];
    free(codes);
    free(between);
    return is_crowded ? NULL : order;
}

RTCGeometry beads_geometry(RTCDevice device, const Bead *beads, size_t count, size_t bunch, Arena *arena) {
    const uint32_t *order = bunch > 1 ? neighbourly_order(beads, count, bunch, arena) : NULL;
    if (order) {
        Bead *sorted = arena_alloc(arena, count, sizeof *sorted);
        for (size_t i = 0; i < count; i++) sorted[i] = beads[order[i]];
        beads = sorted;
    } else {
        bunch = 1;
    }
    const Bunches *bunches = arena_copy(arena, &(Bunches){beads, order, count, bunch}, 1, sizeof *bunches);
    RTCGeometry geometry = embree_own_geometry(device, bunches, (count + bunch - 1) / bunch, bound, intersect, occlude);
    rtcSetGeometryBuildQuality(geometry, RTC_BUILD_QUALITY_LOW);
    return geometry;
}
