#include "runtime/trace/sweep.h"

// Beyond these, Embree is faster on a processor with AVX2. A brick takes as long as two patches.
enum { MOST_PATCHES = 64, MOST_BALLS = 64, BRICK_COST = 2 };

enum { BOX_SIDES = 6, NO_SIDE = -1 };

static bool starts_parallelogram(const Mesh *mesh, uint32_t triangle) {
    if (triangle + 1 >= mesh->triangle_count) return false;
    const uint32_t *first = mesh->triangles[triangle].corners, *second = mesh->triangles[triangle + 1].corners;
    if (first[1] != second[2] || first[2] != second[1]) return false;
    Vec3 one = vec3_add(to_vec3(mesh->points[first[0]]), to_vec3(mesh->points[second[0]]));
    Vec3 other = vec3_add(to_vec3(mesh->points[first[1]]), to_vec3(mesh->points[first[2]]));
    return one.x == other.x && one.y == other.y && one.z == other.z;
}

// The side of the unit box that a pair of triangles covers, counting -X, +X, -Y and so on; or NO_SIDE.
static int box_side(const Mesh *mesh, uint32_t triangle) {
    if (!starts_parallelogram(mesh, triangle)) return NO_SIDE;
    const uint32_t *corners = mesh->triangles[triangle].corners;
    Vec3 a = to_vec3(mesh->points[corners[0]]), b = to_vec3(mesh->points[corners[1]]),
         d = to_vec3(mesh->points[corners[2]]);
    for (int i = 0; i < 3; i++) {
        Float3 point = mesh->points[corners[i]];
        if (fabsf(point.x) != 0.5f || fabsf(point.y) != 0.5f || fabsf(point.z) != 0.5f) return NO_SIDE;
    }
    Vec3 middle = vec3_add(b, d); // twice over
    if (vec3_length(middle) != 1 || vec3_dot(a, middle) != 0.5 || vec3_length(vec3_sub(a, b)) != 1 ||
        vec3_length(vec3_sub(a, d)) != 1)
        return NO_SIDE;
    return (middle.x != 0 ? 0 : middle.y != 0 ? 2 : 4) + (vec3_sum(middle) > 0);
}

static bool is_unit_box(const Mesh *mesh) {
    if (mesh->triangle_count != 2 * BOX_SIDES) return false;
    unsigned covered = 0;
    for (uint32_t i = 0; i < mesh->triangle_count; i += 2) {
        int side = box_side(mesh, i);
        if (side != NO_SIDE) covered |= 1u << side;
    }
    return covered == (1u << BOX_SIDES) - 1;
}

static bool is_small_mesh(const Piece *piece) {
    return piece->type == PIECE_MESH && piece->mesh->triangle_count <= MOST_PATCHES;
}

static size_t mesh_cost(const Mesh *mesh) {
    if (is_unit_box(mesh)) return BRICK_COST;
    size_t count = 0;
    for (uint32_t i = 0; i < mesh->triangle_count; i += 1 + starts_parallelogram(mesh, i)) count++;
    return count;
}

static uint32_t add_target(Sweep *sweep, Piece *piece) {
    piece->is_swept = true;
    Hit hit = {.look = piece->look, .instance = piece->instance, .part = piece->part, .piece = piece};
    array_push(&sweep->targets, (Target){.hit = hit, .corner = piece->placement.origin});
    return (uint32_t)sweep->targets.count - 1;
}

// Adds the target of a triangle, or of the pair that it starts. One with no area has zero `to_u` and `to_v`.
static Patch add_face(Sweep *sweep, Piece *piece, uint32_t triangle) {
    Facet facet = piece_facet(piece, triangle);
    Vec3 edge_u = to_vec3(facet.edge_u), edge_v = to_vec3(facet.edge_v), across = vec3_cross(edge_u, edge_v);
    double square = vec3_dot(across, across), per_square = square > 0 ? 1 / square : 0;
    Vec3 to_u = vec3_scale(vec3_cross(edge_v, across), per_square);
    Vec3 to_v = vec3_scale(vec3_cross(across, edge_u), per_square);

    uint32_t index = add_target(sweep, piece);
    Target *target = &sweep->targets.items[index];
    target->hit.triangle = triangle;
    *target = (Target){target->hit, facet.corner, to_float3(to_u), to_float3(to_v),
                       starts_parallelogram(piece->mesh, triangle)};
    Float2 spread = {(float)(4 * ROUNDING * vec3_length(to_u)), (float)(4 * ROUNDING * vec3_length(to_v))};
    return (Patch){
        facet.corner, facet.normal, target->to_u, target->to_v, facet.margin, spread, target->is_pair ? 2 : 1, index};
}

static void add_patches(Sweep *sweep, Piece *piece) {
    for (uint32_t i = 0; i < piece->mesh->triangle_count; i += 1 + starts_parallelogram(piece->mesh, i)) {
        Patch patch = add_face(sweep, piece, i);
        if (patch.spread.x > 0) array_push(&sweep->patches, patch);
    }
}

static void add_brick(Sweep *sweep, Piece *piece) {
    static const Vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    Affine m = placement_affine(&piece->placement);
    Brick brick = {0};
    for (uint32_t i = 0; i < piece->mesh->triangle_count; i += 2) {
        int side = box_side(piece->mesh, i);
        Patch face = add_face(sweep, piece, i);
        Slab *slab = &brick.slabs[side / 2];
        slab->normal = to_float3(affine_normal(&m, axes[side / 2]));
        *(side % 2 ? &slab->high : &slab->low) = (float)vec3_dot(to_vec3(slab->normal), to_vec3(face.corner));
        *(side % 2 ? &slab->high_target : &slab->low_target) = face.target;
    }
    array_push(&sweep->bricks, brick);
}

static void add_ball(Sweep *sweep, Piece *piece) {
    array_push(&sweep->balls, (Ball){piece->placement.origin, piece->radius, add_target(sweep, piece)});
}

static void add_plane(Sweep *sweep, Piece *piece) {
    Float3 normal = piece->plane_normal;
    double height = vec3_dot(to_vec3(normal), to_vec3(piece->placement.origin));
    array_push(&sweep->planes, (Plane){normal, (float)height, add_target(sweep, piece)});
}

void sweep_gather(Sweep *sweep, Piece *pieces, size_t count) {
    size_t patches = 0, balls = 0, planes = 0;
    for (size_t i = 0; i < count; i++) {
        if (patches <= MOST_PATCHES && is_small_mesh(&pieces[i])) patches += mesh_cost(pieces[i].mesh);
        balls += pieces[i].type == PIECE_BALL;
        planes += pieces[i].type == PIECE_PLANE;
    }
    if (!planes && balls > MOST_BALLS && (!patches || patches > MOST_PATCHES)) return;
    for (size_t i = 0; i < count; i++) {
        Piece *piece = &pieces[i];
        if (piece->type == PIECE_PLANE) add_plane(sweep, piece);
        if (piece->type == PIECE_BALL && balls <= MOST_BALLS) add_ball(sweep, piece);
        if (patches > MOST_PATCHES || !is_small_mesh(piece)) continue;
        if (is_unit_box(piece->mesh))
            add_brick(sweep, piece);
        else
            add_patches(sweep, piece);
    }
}

void sweep_release(Sweep *sweep) {
    array_free(&sweep->patches);
    array_free(&sweep->bricks);
    array_free(&sweep->balls);
    array_free(&sweep->planes);
    array_free(&sweep->targets);
}

void sweep_block(const Sweep *sweep, Block *block) {
    for (size_t i = 0; i < BLOCK_RAYS; i++) block->target[i] = NO_HIT;
    block_meet_patches(block, sweep->patches.items, sweep->patches.count);
    block_meet_bricks(block, sweep->bricks.items, sweep->bricks.count);
    block_meet_balls(block, sweep->balls.items, sweep->balls.count);
    block_meet_planes(block, sweep->planes.items, sweep->planes.count);
}
