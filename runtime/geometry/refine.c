// Halves each triangle across its longest edge until none is too long. Whether and where an edge is cut depends on its
// two ends alone, so the triangles on both sides agree, even across a seam.
#include "runtime/geometry/refine.h"

#include "lang/base/array.h"
#include "lang/base/map.h"

#include <string.h>

#define GAUGE_STEPS 65536.0

typedef struct {
    uint32_t ends[2];
} Edge;

// A triangle on its way to being small enough.
typedef struct {
    Float3 points[3];
    uint32_t corners[3];
    bool is_inner[3]; // the edge from corner i to the next has just two triangles
} Shard;

typedef struct {
    const Gauge *gauge;
    double triangle_count, most;
    bool is_counting; // and then nothing below is used
    size_t first_new;
    ARRAY(Edge) halved; // by new point
    ARRAY(Triangle) triangles;
    Map middles; // by edge
} Refiner;

Gauge gauge_of(const Affine *placement, double longest) {
    const Vec3 axes[3] = {placement->x, placement->y, placement->z};
    double products[3][3], largest = 0;
    for (int i = 0; i < 9; i++) {
        products[i / 3][i % 3] = vec3_dot(axes[i / 3], axes[i % 3]);
        largest = fmax(largest, products[i / 3][i % 3]);
    }
    // A power of two, chosen so that usual scales are far from where it changes.
    double step = exp2(ceil(log2(1.1 * largest))) / GAUGE_STEPS;
    Vec3 rows[3] = {{0, 0, 0}};
    for (int i = 0; step > 0 && i < 3; i++) {
        double row[3];
        // The margin on the diagonal outweighs all the rounding in the row.
        for (int j = 0; j < 3; j++) row[j] = (round(products[i][j] / step) + (i == j ? 1.5 : 0)) * step;
        rows[i] = vec3_scale((Vec3){row[0], row[1], row[2]}, 1 / (longest * longest));
    }
    return (Gauge){rows[0], rows[1], rows[2]};
}

static double gauge_square(const Gauge *gauge, Float3 from, Float3 to) {
    Vec3 edge = vec3_sub(to_vec3(to), to_vec3(from));
    return edge.x * vec3_dot(gauge->x, edge) + edge.y * vec3_dot(gauge->y, edge) + edge.z * vec3_dot(gauge->z, edge);
}

// The same whichever end comes first.
static Float3 midpoint(Float3 a, Float3 b) { return float3_scale(float3_add(a, b), 0.5f); }

// The longest edge that is too long and that floats can halve, or -1.
static int edge_to_cut(const Gauge *gauge, const Shard *shard) {
    int longest = -1;
    double most = 1;
    for (int i = 0; i < 3; i++) {
        Float3 from = shard->points[i], to = shard->points[(i + 1) % 3];
        double square = gauge_square(gauge, from, to);
        if (square > most && !float3_equal(midpoint(from, to), from) && !float3_equal(midpoint(from, to), to))
            most = square, longest = i;
    }
    return longest;
}

static uint32_t middle_of(Refiner *refiner, uint32_t a, uint32_t b, bool is_inner) {
    uint64_t key = a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
    MapEntry *entry = map_insert(&refiner->middles, key);
    if (!entry->number) {
        entry->number = refiner->first_new + refiner->halved.count;
        array_push(&refiner->halved, ((Edge){{a, b}}));
        return (uint32_t)entry->number;
    }
    uint32_t middle = (uint32_t)entry->number;
    if (is_inner) map_remove(&refiner->middles, key); // which keeps the map small
    return middle;
}

// Floats can be halved only so often, but rounding could pass a sliver back and forth for ever.
enum { DEEPEST = 200 };

static void cut(Refiner *refiner, const Shard *shard, int depth) {
    if (refiner->triangle_count > refiner->most) return;
    int from = depth < DEEPEST ? edge_to_cut(refiner->gauge, shard) : -1, to = (from + 1) % 3, apex = (from + 2) % 3;
    if (from < 0) {
        refiner->triangle_count++;
        if (!refiner->is_counting)
            array_push(&refiner->triangles, ((Triangle){{shard->corners[0], shard->corners[1], shard->corners[2]}}));
        return;
    }
    Shard first = *shard, second = *shard;
    first.points[to] = second.points[from] = midpoint(shard->points[from], shard->points[to]);
    if (!refiner->is_counting)
        first.corners[to] = second.corners[from] =
            middle_of(refiner, shard->corners[from], shard->corners[to], shard->is_inner[from]);
    first.is_inner[to] = second.is_inner[apex] = true;
    cut(refiner, &first, depth + 1);
    cut(refiner, &second, depth + 1);
}

static Shard shard_of(const Mesh *mesh, size_t triangle) {
    Shard shard = {0};
    for (int i = 0; i < 3; i++) {
        shard.corners[i] = mesh->triangles[triangle].corners[i];
        shard.points[i] = mesh->points[shard.corners[i]];
    }
    return shard;
}

static void cut_all(Refiner *refiner, const Mesh *mesh) {
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        Shard shard = shard_of(mesh, i);
        cut(refiner, &shard, 0);
    }
}

// No triangle that passes the gauge is larger than an equilateral one, or longer than 1.
static double fewest_pieces(const Gauge *gauge, const Shard *shard) {
    double a = gauge_square(gauge, shard->points[0], shard->points[1]),
           b = gauge_square(gauge, shard->points[1], shard->points[2]),
           c = gauge_square(gauge, shard->points[2], shard->points[0]);
    return fmax(sqrt((4 * a * b - (a + b - c) * (a + b - c)) / 3), sqrt(fmax(a, fmax(b, c))));
}

double mesh_refined_triangles(const Mesh *mesh, const Gauge *gauge, double most) {
    double fewest = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        Shard shard = shard_of(mesh, i);
        fewest += fewest_pieces(gauge, &shard);
    }
    if (!(fewest <= most)) return isnan(fewest) ? INFINITY : ceil(fewest);
    Refiner refiner = {.gauge = gauge, .most = most, .is_counting = true};
    cut_all(&refiner, mesh);
    return refiner.triangle_count;
}

// The values of the old points, `width` floats each, and then of the new ones; with a spare item. NULL for NULL.
static void *extended(const Refiner *refiner, const void *old_values, size_t width) {
    if (!old_values) return NULL;
    float *values = mem_zeroed(refiner->first_new + refiner->halved.count + 1, width * sizeof *values);
    memcpy(values, old_values, refiner->first_new * width * sizeof *values);
    float *next = values + refiner->first_new * width;
    for (size_t i = 0; i < refiner->halved.count; i++) {
        const uint32_t *ends = refiner->halved.items[i].ends;
        for (size_t k = 0; k < width; k++) *next++ = (values[ends[0] * width + k] + values[ends[1] * width + k]) * 0.5f;
    }
    return values;
}

Mesh *mesh_refine(const Mesh *mesh, const Gauge *gauge) {
    Refiner refiner = {.gauge = gauge, .most = INFINITY, .first_new = mesh->point_count};
    array_reserve(&refiner.triangles, mesh->triangle_count + 1);
    cut_all(&refiner, mesh);
    map_free(&refiner.middles);
    Mesh *fine = mem_alloc(1, sizeof *fine);
    *fine = (Mesh){.point_count = mesh->point_count + refiner.halved.count,
                   .triangle_count = refiner.triangles.count,
                   .points = extended(&refiner, mesh->points, 3),
                   .normals = extended(&refiner, mesh->normals, 3),
                   .uvs = extended(&refiner, mesh->uvs, 2),
                   .colors = extended(&refiner, mesh->colors, 3),
                   .rest = extended(&refiner, mesh->rest, 3),
                   .triangles = refiner.triangles.items};
    for (size_t i = mesh->point_count; fine->normals && i < fine->point_count; i++)
        fine->normals[i] = float3_normalize(fine->normals[i]);
    if (mesh->inner_edges && !refiner.halved.count)
        fine->inner_edges = mem_copy(mesh->inner_edges, mesh->triangle_count, sizeof *mesh->inner_edges);
    if (mesh->to_own) fine->to_own = mem_copy(mesh->to_own, 1, sizeof *mesh->to_own);
    array_free(&refiner.halved);
    return fine;
}
