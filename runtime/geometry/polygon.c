#include "runtime/geometry/polygon.h"

#include "lang/base/memory.h"

// A corner of the ring that is still to be triangulated.
typedef struct Corner {
    double x, y;
    struct Corner *previous, *next; // NULL once it is clipped
    uint32_t point;
    bool leaves_by_diagonal;
} Corner;

typedef struct {
    Corner *corners;
    Corner **dents; // the corners that were not convex at first, by rising x: only they can spoil an ear
    size_t dent_count;
} Ring;

// Twice the area of a triangle, positive if it is anticlockwise.
static double turn(const Corner *a, const Corner *b, const Corner *c) {
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static double turn_at(const Corner *corner) { return turn(corner->previous, corner, corner->next); }

static Vec3 area_vector(const Float3 *points, const uint32_t *corners, size_t count) {
    Vec3 first = to_vec3(points[corners[0]]), sum = {0, 0, 0};
    for (size_t i = 2; i < count; i++) {
        Vec3 a = vec3_sub(to_vec3(points[corners[i - 1]]), first), b = vec3_sub(to_vec3(points[corners[i]]), first);
        sum = vec3_add(sum, vec3_cross(a, b));
    }
    return sum;
}

// Drops the axis that is nearest the normal, which rounds nothing, so corners in a line stay in a line.
static Float2 project(Float3 point, Vec3 normal) {
    double x = fabs(normal.x), y = fabs(normal.y), z = fabs(normal.z);
    if (x > y && x > z) return (Float2){point.y, normal.x > 0 ? point.z : -point.z};
    if (y > z) return (Float2){point.z, normal.y > 0 ? point.x : -point.x};
    return (Float2){point.x, normal.z > 0 ? point.y : -point.y};
}

static int compare_x(const void *left, const void *right) {
    double a = (*(Corner *const *)left)->x, b = (*(Corner *const *)right)->x;
    return (a > b) - (a < b);
}

static Ring ring_create(const Float3 *points, const uint32_t *corners, size_t count) {
    Ring ring = {mem_alloc(count, sizeof(Corner)), mem_alloc(count, sizeof(Corner *)), 0};
    Vec3 normal = area_vector(points, corners, count);
    for (size_t i = 0; i < count; i++) {
        Float2 flat = project(points[corners[i]], normal);
        Corner *previous = &ring.corners[i ? i - 1 : count - 1], *next = &ring.corners[i + 1 < count ? i + 1 : 0];
        ring.corners[i] = (Corner){flat.x, flat.y, previous, next, corners[i], false};
    }
    for (size_t i = 0; i < count; i++)
        if (turn_at(&ring.corners[i]) <= 0) ring.dents[ring.dent_count++] = &ring.corners[i];
    qsort(ring.dents, ring.dent_count, sizeof(Corner *), compare_x);
    return ring;
}

static size_t first_dent_from(const Ring *ring, double x) {
    size_t low = 0, high = ring->dent_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ring->dents[middle]->x < x)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool coincide(const Corner *a, const Corner *b) { return a->x == b->x && a->y == b->y; }

static bool is_ear(const Ring *ring, const Corner *tip) {
    const Corner *a = tip->previous, *c = tip->next;
    if (coincide(a, tip) || coincide(tip, c) || coincide(a, c)) return true;
    if (!(turn_at(tip) > 0)) return false;
    double left = fmin(tip->x, fmin(a->x, c->x)), right = fmax(tip->x, fmax(a->x, c->x));
    for (size_t i = first_dent_from(ring, left); i < ring->dent_count && ring->dents[i]->x <= right; i++) {
        const Corner *dent = ring->dents[i];
        if (!dent->next || coincide(dent, a) || coincide(dent, tip) || coincide(dent, c)) continue;
        if (turn(a, tip, dent) >= 0 && turn(tip, c, dent) >= 0 && turn(c, a, dent) >= 0) return false;
    }
    return true;
}

// The tip comes first: its two edges are the best conditioned pair for intersecting a long thin triangle.
static Triangle clip(Corner *tip, uint8_t *inner_edges) {
    Corner *previous = tip->previous, *next = tip->next;
    bool cuts_diagonal = next->next != previous || next->leaves_by_diagonal;
    *inner_edges = (uint8_t)(tip->leaves_by_diagonal | cuts_diagonal << 1 | previous->leaves_by_diagonal << 2);
    previous->next = next;
    previous->leaves_by_diagonal = true;
    next->previous = previous;
    tip->previous = tip->next = NULL;
    return (Triangle){{tip->point, next->point, previous->point}};
}

void polygon_triangulate(const Float3 *points, const uint32_t *corners, size_t count, Triangle *triangles,
                         uint8_t *inner_edges) {
    if (count == 3) {
        triangles[0] = (Triangle){{corners[0], corners[1], corners[2]}};
        inner_edges[0] = 0;
        return;
    }
    Ring ring = ring_create(points, corners, count);
    Corner *tip = &ring.corners[1];
    bool has_ears = true; // a ring without any has no area left, or crosses itself
    for (size_t made = 0; made < count - 2; made++) {
        for (const Corner *start = tip; has_ears && !is_ear(&ring, tip);) {
            tip = tip->next;
            has_ears = tip != start;
        }
        Corner *following = tip->next->next; // skipping a corner avoids a fan of slivers
        triangles[made] = clip(tip, &inner_edges[made]);
        if (made) inner_edges[made] |= SAME_FACET;
        tip = following;
    }
    free(ring.corners);
    free(ring.dents);
}
