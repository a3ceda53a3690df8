#include "runtime/trace/piece.h"

#include "runtime/trace/copy.h"

#include <string.h>

// Floats place a ball's surface to about a millionth of its radius, which is too coarse for one that serves as ground.
#define LARGEST_BALL 256

bool bounds_within_reach(const Bounds *box) {
    return vec3_sum(vec3_abs(box->min)) + vec3_sum(vec3_abs(box->max)) < 8 * TRACE_REACH;
}

static bool is_similarity(const Affine *m) {
    double square = vec3_dot(m->x, m->x);
    double stretch = fabs(vec3_dot(m->y, m->y) - square) + fabs(vec3_dot(m->z, m->z) - square);
    double shear = fabs(vec3_dot(m->x, m->y)) + fabs(vec3_dot(m->y, m->z)) + fabs(vec3_dot(m->z, m->x));
    return stretch + shear <= 16 * ROUNDING * square;
}

static const Float3 *place_points(const Mesh *mesh, const Affine *m, Arena *arena) {
    if (memcmp(m, &AFFINE_IDENTITY, sizeof *m) == 0) return mesh->points;
    Float3 *points = arena_alloc(arena, mesh->point_count + 1, sizeof *points);
    for (size_t i = 0; i < mesh->point_count; i++) points[i] = to_float3(affine_point(m, to_vec3(mesh->points[i])));
    return points;
}

static void place_knots(Piece *piece, Shape shape, const Affine *m, Arena *arena) {
    if (!(shape.type == SHAPE_CLOUD ? shape.curves->knot_count : shape.curves->segment_count)) return;
    piece->inner = memcmp(m, &AFFINE_IDENTITY, sizeof *m) == 0 ? NULL : arena_alloc(arena, 1, sizeof(Copy));
    if (piece->inner && !copy_turn(piece->inner, m)) return;
    piece->type = shape.type == SHAPE_CLOUD ? PIECE_CLOUD : PIECE_CURVES;
    piece->curves = shape.curves;
}

// Whether it only moves a sphere and scales it evenly, far from any limit.
static bool is_ordinary_ball(const Affine *m) {
    return m->x.x > 1e-9 && m->x.x <= LARGEST_BALL && m->y.y == m->x.x && m->z.z == m->x.x && m->x.y == 0 &&
           m->x.z == 0 && m->y.x == 0 && m->y.z == 0 && m->z.x == 0 && m->z.y == 0 &&
           vec3_sum(vec3_abs(m->origin)) < TRACE_REACH;
}

Piece piece_place(Shape shape, const Affine *transform, Arena *arena) {
    if (shape.type == SHAPE_SPHERE && is_ordinary_ball(transform)) {
        Placement placement = {to_float3(transform->x), to_float3(transform->y), to_float3(transform->z),
                               to_float3(transform->origin)};
        return (Piece){.placement = placement, .radius = placement.x.x, .type = PIECE_BALL};
    }
    Piece piece = {.type = PIECE_NOTHING};
    if (!placement_from(transform, &piece.placement)) return piece;
    Affine m = placement_affine(&piece.placement);
    piece.is_mirrored = affine_determinant(&m) < 0;
    if (shape.type == SHAPE_PLANE) {
        piece.type = PIECE_PLANE;
        piece.plane_normal = to_float3(affine_normal(&m, (Vec3){0, 1, 0}));
        return piece;
    }
    Bounds box = shape_bounds(shape, &m);
    if (!bounds_within_reach(&box)) return piece;
    if (shape.type == SHAPE_SPHERE) {
        piece.radius = (float)vec3_length(m.x);
        piece.type = is_similarity(&m) && piece.radius <= LARGEST_BALL ? PIECE_BALL : PIECE_ELLIPSOID;
    } else if (shape.curves) {
        place_knots(&piece, shape, &m, arena);
    } else if (shape.mesh->triangle_count) {
        piece.type = PIECE_MESH;
        piece.mesh = shape.mesh;
        piece.points = place_points(shape.mesh, &m, arena);
    }
    return piece;
}

Bounds piece_bounds(const Piece *piece) {
    if (piece->type == PIECE_NOTHING || piece->type == PIECE_PLANE) return BOUNDS_EMPTY;
    Affine m = placement_affine(&piece->placement);
    if (piece_has_knots(piece)) return curves_bounds(piece->curves, &m, true);
    return shape_bounds((Shape){piece->mesh ? SHAPE_MESH : SHAPE_SPHERE, .mesh = piece->mesh}, &m);
}

static float weight_margin(double error) { return error < 1.0 / 64 ? (float)error : 1.0f / 64; }

Facet piece_facet(const Piece *piece, uint32_t triangle) {
    const uint32_t *corners = piece->mesh->triangles[triangle].corners;
    Vec3 corner = to_vec3(piece->points[corners[0]]);
    Vec3 edge_u = vec3_sub(to_vec3(piece->points[corners[1]]), corner);
    Vec3 edge_v = vec3_sub(to_vec3(piece->points[corners[2]]), corner);
    Vec3 across = vec3_cross(edge_u, edge_v);
    double twice_area = vec3_length(across), per_area = twice_area > 0 ? 1 / twice_area : 0;
    Vec3 normal = twice_area > 0 ? vec3_scale(across, piece->is_mirrored ? -per_area : per_area) : (Vec3){0, 1, 0};

    // A height above the triangle is off by the rounding of the point, and by the rounding of the products in the
    // normal, which cancel in a sliver, over the way from the corner. Bounding each axis apart keeps a level floor
    // exact.
    Vec3 u = vec3_abs(edge_u), v = vec3_abs(edge_v), extent = vec3_max(u, v);
    Vec3 farthest = vec3_add(vec3_abs(corner), extent);
    Vec3 products = {u.y * v.z + u.z * v.y, u.z * v.x + u.x * v.z, u.x * v.y + u.y * v.x};
    double error = 8 * vec3_dot(vec3_abs(normal), farthest) + 4 * vec3_dot(products, extent) * per_area;
    double blur = 4 * ROUNDING * vec3_sum(farthest) * per_area;
    return (Facet){.corner = to_float3(corner),
                   .edge_u = to_float3(edge_u),
                   .edge_v = to_float3(edge_v),
                   .normal = to_float3(normal),
                   .clearance = (float)(ROUNDING * error + LEAST_CLEARANCE),
                   .margin = {weight_margin(blur * vec3_sum(v)), weight_margin(blur * vec3_sum(u))},
                   .size = (float)vec3_sum(extent)};
}
