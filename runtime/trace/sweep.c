#include "runtime/trace/sweep.h"

#include <string.h>

#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

// Beyond these, Embree is faster on a processor with AVX2.
enum { MOST_PATCHES = 48, MOST_BALLS = 48 };

// Whether a triangle and the next are abd and cdb of a parallelogram abcd.
static bool starts_parallelogram(const Mesh *mesh, uint32_t triangle) {
    if (triangle + 1 >= mesh->triangle_count) return false;
    const uint32_t *first = mesh->triangles[triangle].corners, *second = mesh->triangles[triangle + 1].corners;
    if (first[1] != second[2] || first[2] != second[1]) return false;
    Vec3 one = vec3_add(to_vec3(mesh->points[first[0]]), to_vec3(mesh->points[second[0]]));
    Vec3 other = vec3_add(to_vec3(mesh->points[first[1]]), to_vec3(mesh->points[first[2]]));
    return one.x == other.x && one.y == other.y && one.z == other.z;
}

static bool is_small_mesh(const Piece *piece) {
    return piece->type == PIECE_MESH && piece->mesh->triangle_count <= MOST_PATCHES;
}

static size_t count_patches(const Mesh *mesh) {
    size_t count = 0;
    for (uint32_t i = 0; i < mesh->triangle_count; i += 1 + starts_parallelogram(mesh, i)) count++;
    return count;
}

static void add_patch(Sweep *sweep, const Piece *piece, Target target) {
    Facet facet = piece_facet(piece, target.triangle);
    Vec3 edge_u = to_vec3(facet.edge_u), edge_v = to_vec3(facet.edge_v), across = vec3_cross(edge_u, edge_v);
    double square = vec3_dot(across, across);
    if (!(square > 0)) return;
    Vec3 to_u = vec3_scale(vec3_cross(edge_v, across), 1 / square);
    Vec3 to_v = vec3_scale(vec3_cross(across, edge_u), 1 / square);
    array_push(&sweep->patches, (Patch){.corner = facet.corner,
                                        .normal = facet.normal,
                                        .to_u = to_float3(to_u),
                                        .to_v = to_float3(to_v),
                                        .margin = facet.margin,
                                        .margin_u = (float)(4 * ROUNDING * vec3_length(to_u)),
                                        .margin_v = (float)(4 * ROUNDING * vec3_length(to_v)),
                                        .most = target.is_pair ? 2 : 1});
    array_push(&sweep->targets, target);
}

static void gather_patches(Sweep *sweep, Piece *pieces, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count && total <= MOST_PATCHES; i++)
        if (is_small_mesh(&pieces[i])) total += count_patches(pieces[i].mesh);
    if (total > MOST_PATCHES) return;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_small_mesh(&pieces[i])) continue;
        pieces[i].is_swept = true;
        for (uint32_t triangle = 0; triangle < pieces[i].mesh->triangle_count;) {
            bool is_pair = starts_parallelogram(pieces[i].mesh, triangle);
            add_patch(sweep, &pieces[i], (Target){i, triangle, is_pair});
            triangle += 1 + is_pair;
        }
    }
}

static void gather_balls(Sweep *sweep, Piece *pieces, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) total += pieces[i].type == PIECE_BALL;
    if (total > MOST_BALLS) return;
    for (uint32_t i = 0; i < count; i++) {
        if (pieces[i].type != PIECE_BALL) continue;
        pieces[i].is_swept = true;
        array_push(&sweep->balls, (Ball){pieces[i].placement.origin, pieces[i].radius});
        array_push(&sweep->targets, (Target){.piece = i});
    }
}

static void gather_planes(Sweep *sweep, Piece *pieces, size_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (pieces[i].type != PIECE_PLANE) continue;
        pieces[i].is_swept = true;
        Vec3 normal = piece_plane_normal(&pieces[i]);
        double height = vec3_dot(normal, to_vec3(pieces[i].placement.origin));
        array_push(&sweep->planes, (Plane){to_float3(normal), (float)height});
        array_push(&sweep->targets, (Target){.piece = i});
    }
}

void sweep_gather(Sweep *sweep, Piece *pieces, size_t count) {
    gather_patches(sweep, pieces, count);
    gather_balls(sweep, pieces, count);
    gather_planes(sweep, pieces, count);
}

void sweep_release(Sweep *sweep) {
    array_free(&sweep->patches);
    array_free(&sweep->balls);
    array_free(&sweep->planes);
    array_free(&sweep->targets);
}

// The loops below have a fixed length and no branches, so that compilers vectorise them.

static inline Float3 origin_of(const Block *block, int i) {
    return (Float3){block->origin[0][i], block->origin[1][i], block->origin[2][i]};
}

static inline Float3 direction_of(const Block *block, int i) {
    return (Float3){block->direction[0][i], block->direction[1][i], block->direction[2][i]};
}

static inline bool is_within(Float3 point, float limit) {
    return (fabsf(point.x) <= limit) & (fabsf(point.y) <= limit) & (fabsf(point.z) <= limit);
}

static inline float lesser(float a, float b) { return a < b ? a : b; }
static inline float greater(float a, float b) { return a > b ? a : b; }

VECTORISED static void disarm_invalid(Block *block) {
    for (int i = 0; i < BLOCK_RAYS; i++) {
        Float3 direction = direction_of(block, i);
        bool is_valid = is_within(origin_of(block, i), (float)TRACE_REACH) & (block->reach[i] > 0) &
                        (fabsf(float3_dot(direction, direction) - 1) < 0.5f);
        block->reach[i] = is_valid ? lesser(block->reach[i], 4 * (float)TRACE_REACH) : 0;
    }
}

static inline void load_row(float row[BLOCK_RAYS], const float *values, size_t count) {
    if (count < BLOCK_RAYS) {
        memset(row, 0, BLOCK_RAYS * sizeof *row);
        memcpy(row, values, count * sizeof *row);
    } else {
        memcpy(row, values, BLOCK_RAYS * sizeof *row);
    }
}

void block_load(Block *block, const Rays *rays, size_t first, size_t count) {
    for (int axis = 0; axis < 3; axis++) {
        load_row(block->origin[axis], rays->origin[axis] + first, count);
        load_row(block->direction[axis], rays->direction[axis] + first, count);
    }
    if (rays->reach)
        load_row(block->reach, rays->reach + first, count);
    else
        for (int i = 0; i < BLOCK_RAYS; i++) block->reach[i] = INFINITY;
    disarm_invalid(block);
}

VECTORISED static void sweep_patches(Block *restrict block, const Patch *patches, uint32_t count) {
    for (uint32_t target = 0; target < count; target++) {
        Patch patch = patches[target];
        for (int i = 0; i < BLOCK_RAYS; i++) {
            Float3 from = float3_sub(origin_of(block, i), patch.corner), direction = direction_of(block, i);
            float distance = -float3_dot(from, patch.normal) / float3_dot(direction, patch.normal);
            Float3 offset = float3_step(from, direction, distance);
            float u = float3_dot(offset, patch.to_u), v = float3_dot(offset, patch.to_v);
            float margin_u = patch.margin + distance * patch.margin_u;
            float margin_v = patch.margin + distance * patch.margin_v;
            bool hits = (distance > 0) & (distance < block->reach[i]) & (fabsf(u - 0.5f) - 0.5f <= margin_u) &
                        (fabsf(v - 0.5f) - 0.5f <= margin_v) & (u + v - patch.most <= margin_u + margin_v);
            block->reach[i] = hits ? distance : block->reach[i];
            block->target[i] = hits ? target : block->target[i];
            block->u[i] = hits ? u : block->u[i];
            block->v[i] = hits ? v : block->v[i];
        }
    }
}

// Measuring from the ray's nearest approach to the centre keeps a distant ball accurate.
VECTORISED static void sweep_balls(Block *restrict block, const Ball *balls, uint32_t count, uint32_t first_target) {
    for (uint32_t index = 0; index < count; index++) {
        Ball ball = balls[index];
        for (int i = 0; i < BLOCK_RAYS; i++) {
            Float3 toward = float3_sub(ball.center, origin_of(block, i)), direction = direction_of(block, i);
            float middle = float3_dot(toward, direction);
            Float3 aside = float3_step(toward, direction, -middle);
            float half_chord = sqrtf(ball.radius * ball.radius - float3_dot(aside, aside)); // NaN for a miss
            float distance = middle > half_chord ? middle - half_chord : middle + half_chord;
            bool hits = (distance > 0) & (distance < block->reach[i]);
            block->reach[i] = hits ? distance : block->reach[i];
            block->target[i] = hits ? first_target + index : block->target[i];
        }
    }
}

VECTORISED static void sweep_planes(Block *restrict block, const Plane *planes, uint32_t count, uint32_t first_target) {
    for (uint32_t index = 0; index < count; index++) {
        Plane plane = planes[index];
        for (int i = 0; i < BLOCK_RAYS; i++) {
            float below = plane.height - float3_dot(origin_of(block, i), plane.normal);
            float distance = below / float3_dot(direction_of(block, i), plane.normal);
            bool hits = (distance > 0) & (distance < block->reach[i]);
            block->reach[i] = hits ? distance : block->reach[i];
            block->target[i] = hits ? first_target + index : block->target[i];
        }
    }
}

void block_sweep(Block *block, const Sweep *sweep) {
    uint32_t patches = (uint32_t)sweep->patches.count, balls = (uint32_t)sweep->balls.count;
    for (int i = 0; i < BLOCK_RAYS; i++) block->target[i] = NO_HIT;
    sweep_patches(block, sweep->patches.items, patches);
    sweep_balls(block, sweep->balls.items, balls, patches);
    sweep_planes(block, sweep->planes.items, (uint32_t)sweep->planes.count, patches + balls);
}

// The stretch of a ray that is inside a box.
typedef struct {
    float near, far;
} Stretch;

static inline Stretch clip_to_slab(Stretch stretch, float origin, float direction, float min, float max) {
    float per_step = 1 / direction, a = (min - origin) * per_step, b = (max - origin) * per_step;
    return (Stretch){greater(lesser(a, b), stretch.near), lesser(greater(a, b), stretch.far)};
}

VECTORISED static void test_box(Block *block, Float3 min, Float3 max, float farthest) {
    for (int i = 0; i < BLOCK_RAYS; i++) {
        Float3 origin = origin_of(block, i), direction = direction_of(block, i);
        Stretch inside = {0, block->reach[i]};
        inside = clip_to_slab(inside, origin.x, direction.x, min.x, max.x);
        inside = clip_to_slab(inside, origin.y, direction.y, min.y, max.y);
        inside = clip_to_slab(inside, origin.z, direction.z, min.z, max.z);
        bool crosses = inside.near <= inside.far * (float)(1 + 16 * ROUNDING);
        block->enters[i] = crosses & (block->reach[i] > 0) & is_within(origin, farthest);
    }
}

void block_test_box(Block *block, const Bounds *box, float farthest) {
    // Grown, so that a ray that runs along a side of the box is plainly inside it.
    double growth = 4 * ROUNDING * (vec3_sum(vec3_abs(box->min)) + vec3_sum(vec3_abs(box->max)));
    Vec3 slack = {growth, growth, growth};
    test_box(block, to_float3(vec3_sub(box->min, slack)), to_float3(vec3_add(box->max, slack)), farthest);
}
