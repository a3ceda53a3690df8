// Where hits are. A ray's end is off by a share of the ray's length, so each point is rebuilt from its surface, and is
// then off only by a share of that surface's own coordinates. Its clearance bounds that error along the normal,
// together with the error of the next ray's intersection.
#include "runtime/trace/knots.h"

#define ATTRIBUTES (READS(POS) | READS(DEFORMED) | READS(UV) | READS(COLOR) | READS(EDGE))

// On a triangle this many times larger than a ray and its coordinates, the ray's end is finer than the corners'
// weights.
#define VAST 256

typedef struct {
    Float3 origin, direction;
} Ray;

static inline float weighted_size(Float3 weights, Float3 v) {
    return fabsf(weights.x * v.x) + fabsf(weights.y * v.y) + fabsf(weights.z * v.z);
}

static inline Ray ray_at(const Rays *rays, uint32_t i) {
    return (Ray){{rays->origin[0][i], rays->origin[1][i], rays->origin[2][i]},
                 {rays->direction[0][i], rays->direction[1][i], rays->direction[2][i]}};
}

// The end of a ray, moved onto a plane.
static Float3 end_on_plane(Ray ray, float distance, Vec3 on_plane, Vec3 normal) {
    Vec3 end = vec3_step(to_vec3(ray.origin), to_vec3(ray.direction), distance);
    return to_float3(vec3_step(end, normal, vec3_dot(vec3_sub(on_plane, end), normal)));
}

// Normals that cancel or are missing give way to the facet's, and those that point inward are turned.
static Float3 shading_normal(const Piece *piece, const Hit *hit, Float3 facet) {
    const Mesh *mesh = piece->mesh;
    Vec3 normal = to_vec3(interpolate(mesh->normals, mesh->triangles[hit->triangle].corners, hit->u, hit->v));
    if (piece->points != mesh->points) {
        Affine m = placement_affine(&piece->placement), cofactors = affine_cofactors(&m);
        normal = affine_vector(&cofactors, normal);
    }
    double side = vec3_dot(normal, to_vec3(facet));
    return fabs(side) > 0 && isfinite(side) ? to_float3(vec3_scale(normal, copysign(1 / vec3_length(normal), side)))
                                            : facet;
}

// Keeps the point a little inside, so that at the corner of a room it is not in or beyond the next wall.
static inline Float3 facet_point(const Facet *facet, float u, float v) {
    Float2 margin = facet->margin;
    if (u + v > 1 - margin.x - margin.y) {
        u -= 2 * margin.x;
        v -= 2 * margin.y;
    }
    u = u > margin.x ? u : margin.x;
    v = v > margin.y ? v : margin.y;
    return float3_add(facet->corner, float3_step(float3_scale(facet->edge_u, u), facet->edge_v, v));
}

static inline bool may_be_vast(const Facet *facet, const Hit *hit) { return facet->size > VAST * hit->distance; }

static inline Spot flat_spot(const Facet *facet, const Hit *hit) {
    return (Spot){facet_point(facet, hit->u, hit->v), facet->normal, facet->normal, facet->clearance};
}

// `rays` is NULL if ray `index` is not in the piece's space.
static Spot mesh_spot(const Piece *piece, const Hit *hit, const Rays *rays, uint32_t index) {
    Facet facet = piece->facets ? piece->facets[hit->triangle] : piece_facet(piece, hit->triangle);
    Spot spot = flat_spot(&facet, hit);
    if (rays && may_be_vast(&facet, hit) && facet.size > VAST * float3_length(spot.point))
        spot.point = end_on_plane(ray_at(rays, index), hit->distance, to_vec3(facet.corner), to_vec3(facet.normal));
    if (piece->mesh->normals) spot.normal = shading_normal(piece, hit, facet.normal);
    return spot;
}

static inline Spot ball_spot(const Piece *piece, const Hit *hit) {
    Float3 center = piece->placement.origin;
    float length = float3_length(hit->facing);
    Float3 normal = length > 0 ? float3_scale(hit->facing, 1 / length) : (Float3){0, 1, 0};
    float error = 3 * weighted_size(normal, center) + 24 * piece->radius;
    return (Spot){float3_step(center, normal, piece->radius), normal, normal,
                  (float)ROUNDING * error + (float)LEAST_CLEARANCE};
}

// Traced in doubles, so little but the rounding of the point counts.
static Spot ellipsoid_spot(const Piece *piece, const Hit *hit) {
    Affine m = placement_affine(&piece->placement);
    Vec3 on_sphere = vec3_normalize(to_vec3(hit->facing));
    Float3 point = to_float3(affine_point(&m, on_sphere)), normal = to_float3(affine_normal(&m, on_sphere));
    double error = 4 * weighted_size(normal, point) + 1e-4 * affine_norm(&m);
    return (Spot){point, normal, normal, (float)(ROUNDING * error + LEAST_CLEARANCE)};
}

static Spot plane_spot(const Piece *piece, const Hit *hit, Ray ray) {
    Float3 normal = piece->plane_normal;
    Float3 point = end_on_plane(ray, hit->distance, to_vec3(piece->placement.origin), to_vec3(normal));
    return (Spot){point, normal, normal, (float)(8 * ROUNDING * weighted_size(normal, point) + LEAST_CLEARANCE)};
}

static Spot piece_spot(const Piece *piece, const Hit *hit, const Rays *rays, uint32_t index) {
    if (piece->type == PIECE_MESH) return mesh_spot(piece, hit, rays, index);
    if (piece->type == PIECE_BALL) return ball_spot(piece, hit);
    if (piece->type == PIECE_ELLIPSOID) return ellipsoid_spot(piece, hit);
    if (piece_has_knots(piece)) return knots_spot(hit);
    if (piece->type == PIECE_PLANE && rays) return plane_spot(piece, hit, ray_at(rays, index));
    return (Spot){piece->placement.origin, {0, 1, 0}, {0, 1, 0}, (float)LEAST_CLEARANCE};
}

// A normal in the copy's space, taken into the world but not to unit length.
static inline Float3 outward(const Copy *copy, Float3 normal) {
    const Placement *m = &copy->inward;
    return (Float3){float3_dot(m->x, normal), float3_dot(m->y, normal), float3_dot(m->z, normal)};
}

static Spot carry_to_world(const Spot *spot, const Copy *copy) {
    const Placement *m = &copy->placement, *inward = &copy->inward;
    Float3 facet = outward(copy, spot->facet);
    float thickening = 1 / float3_length(facet);
    facet = float3_scale(facet, thickening);

    // The point goes out and the next ray comes back through sums whose terms are as large as these before they cancel.
    Float3 weights = {weighted_size(inward->x, spot->facet), weighted_size(inward->y, spot->facet),
                      weighted_size(inward->z, spot->facet)};
    Float3 terms = {weighted_size(weights, m->x), weighted_size(weights, m->y), weighted_size(weights, m->z)};
    float error = 3 * weighted_size(facet, m->origin) + 12 * thickening * weighted_size(terms, spot->point);
    return (Spot){float3_add(m->origin, placement_vector(m, spot->point)), facet,
                  float3_normalize(outward(copy, spot->normal)),
                  spot->clearance * thickening + (float)ROUNDING * error + (float)LEAST_CLEARANCE};
}

static inline void store_spot(const Surfaces *out, size_t i, Spot spot) {
    store_float3(out->world, i, spot.point);
    store_float3(out->facet, i, spot.facet);
    store_float3(out->normal, i, spot.normal);
    out->clearance[i] = spot.clearance;
}

__attribute__((flatten, noinline)) static void describe(const Hit *hit, const Rays *rays, uint32_t index, Inputs wanted,
                                                        const Surfaces *out, size_t i) {
    Spot spot = piece_spot(hit->piece, hit, hit->copy ? NULL : rays, index);
    if (wanted & ATTRIBUTES) attributes_write(hit, &spot, wanted, out, i);
    if (piece_has_knots(hit->piece) && hit->piece->inner) spot = carry_to_world(&spot, hit->piece->inner);
    store_spot(out, i, hit->copy ? carry_to_world(&spot, hit->copy) : spot);
}

__attribute__((noinline)) static void describe_moving(const Hit *hit, const Rays *rays, uint32_t index, Inputs wanted,
                                                      const Surfaces *out, size_t i) {
    Frozen frozen;
    hit_freeze(hit, &frozen);
    bool deforms = frozen.shaped.piece != frozen.hit.piece;
    if (!deforms || (wanted & ATTRIBUTES)) describe(&frozen.hit, rays, index, wanted, out, i);
    if (deforms) describe(&frozen.shaped, rays, index, 0, out, i);
}

// The two commonest cases stay in registers, which `flatten` and the local copy of `out` see to.
__attribute__((flatten)) static bool describe_simply(const Hit *hit, const Surfaces *out, size_t i) {
    const Piece *piece = hit->piece;
    if (hit->copy) return false;
    if (piece->facets && !piece->mesh->normals && !may_be_vast(&piece->facets[hit->triangle], hit))
        store_spot(out, i, flat_spot(&piece->facets[hit->triangle], hit));
    else if (piece->type == PIECE_BALL)
        store_spot(out, i, ball_spot(piece, hit));
    else
        return false;
    return true;
}

void world_surfaces(const World *world, const Rays *rays, const Hit *hits, const uint32_t *order, size_t count,
                    Inputs wanted, const Surfaces *out) {
    (void)world;
    const Surfaces arrays = *out;
    for (size_t i = 0; i < count; i++) {
        const Hit *hit = &hits[order[i]];
        if (!(wanted & ATTRIBUTES) && describe_simply(hit, &arrays, i)) continue;
        if (hit_moves(hit))
            describe_moving(hit, rays, order[i], wanted, out, i);
        else
            describe(hit, rays, order[i], wanted, out, i);
    }
}
