// Where hits are. A ray's end is off by a share of the ray's length, so each point is rebuilt from its surface, and is
// then off only by a share of that surface's own coordinates. Its clearance bounds that error along the normal,
// together with the error of the next ray's intersection.
#include "runtime/trace/attributes.h"
#include "runtime/trace/layer.h"

#define ATTRIBUTES (READS(POS) | READS(UV) | READS(COLOR) | READS(EDGE))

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
    Vec3 own = to_vec3(interpolate(mesh->normals, mesh->triangles[hit->triangle].corners, hit->u, hit->v));
    Affine m = placement_affine(&piece->placement), cofactors = affine_cofactors(&m);
    Vec3 normal = affine_vector(&cofactors, own);
    double side = vec3_dot(normal, to_vec3(facet));
    return fabs(side) > 0 && isfinite(side) ? to_float3(vec3_scale(normal, copysign(1 / vec3_length(normal), side)))
                                            : facet;
}

// Keeps the point a little inside, so that at the corner of a room it is not in or beyond the next wall.
static inline Float3 facet_point(const Facet *facet, float u, float v) {
    float margin = facet->margin;
    u = u > margin ? u : margin;
    v = v > margin ? v : margin;
    if (u + v > 1 - margin) {
        float shrink = (1 - 3 * margin) / (u + v - 2 * margin);
        u = margin + (u - margin) * shrink;
        v = margin + (v - margin) * shrink;
    }
    return float3_add(facet->corner, float3_step(float3_scale(facet->edge_u, u), facet->edge_v, v));
}

// `rays` is NULL if ray `index` is not in the piece's space.
static inline Spot mesh_spot(const Piece *piece, const Hit *hit, const Rays *rays, uint32_t index) {
    Facet measured;
    const Facet *facet = &measured;
    if (piece->facets)
        facet = &piece->facets[hit->triangle];
    else
        measured = piece_facet(piece, hit->triangle);
    Spot spot = {facet_point(facet, hit->u, hit->v), facet->normal, facet->normal, facet->clearance};
    if (rays && facet->size > VAST * (hit->distance + weighted_size((Float3){1, 1, 1}, spot.point)))
        spot.point = end_on_plane(ray_at(rays, index), hit->distance, to_vec3(facet->corner), to_vec3(facet->normal));
    if (piece->mesh->normals) spot.normal = shading_normal(piece, hit, facet->normal);
    return spot;
}

static inline Spot ball_spot(const Piece *piece, const Hit *hit, const Rays *rays, uint32_t index) {
    Float3 center = piece->placement.origin, out = hit->facing;
    if (rays && piece->is_swept) {
        Ray ray = ray_at(rays, index);
        out = float3_step(float3_sub(ray.origin, center), ray.direction, hit->distance);
    }
    float length = float3_length(out);
    Float3 normal = length > 0 ? float3_scale(out, 1 / length) : (Float3){0, 1, 0};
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
    Vec3 exact_normal = piece_plane_normal(piece);
    Float3 point = end_on_plane(ray, hit->distance, to_vec3(piece->placement.origin), exact_normal);
    Float3 normal = to_float3(exact_normal);
    return (Spot){point, normal, normal, (float)(8 * ROUNDING * weighted_size(normal, point) + LEAST_CLEARANCE)};
}

static inline Spot piece_spot(const Piece *piece, const Hit *hit, const Rays *rays, uint32_t index) {
    if (piece->type == PIECE_MESH) return mesh_spot(piece, hit, rays, index);
    if (piece->type == PIECE_BALL) return ball_spot(piece, hit, rays, index);
    if (piece->type == PIECE_ELLIPSOID) return ellipsoid_spot(piece, hit);
    if (piece->type == PIECE_PLANE && rays) return plane_spot(piece, hit, ray_at(rays, index));
    return (Spot){piece->placement.origin, {0, 1, 0}, {0, 1, 0}, (float)LEAST_CLEARANCE};
}

static Affine affine_abs(const Affine *m) {
    return (Affine){vec3_abs(m->x), vec3_abs(m->y), vec3_abs(m->z), vec3_abs(m->origin)};
}

static Spot carry_to_world(const Spot *spot, const Copy *copy) {
    Affine m = placement_affine(&copy->placement), cofactors = affine_cofactors(&m);
    double determinant = vec3_dot(m.x, cofactors.x);
    Vec3 point = to_vec3(spot->point), own_facet = to_vec3(spot->facet), facet = affine_vector(&cofactors, own_facet);
    double per_length = 1 / vec3_length(facet);
    facet = vec3_scale(facet, copysign(per_length, determinant));
    Vec3 normal = affine_vector(&cofactors, to_vec3(spot->normal));
    normal = vec3_scale(normal, copysign(1 / vec3_length(normal), determinant));

    // Embree takes the next ray back through a rounded inverse, whose terms are as large as these before they cancel.
    Affine sizes = affine_abs(&m), cofactor_sizes = affine_abs(&cofactors);
    Vec3 weights = vec3_scale(affine_vector(&cofactor_sizes, vec3_abs(own_facet)), per_length);
    Vec3 offset = affine_vector(&sizes, vec3_abs(point));
    double skew = vec3_dot(sizes.x, cofactor_sizes.x) / fabs(determinant);
    double error = 6 * vec3_dot(weights, sizes.origin) + 8 * skew * vec3_dot(weights, offset);
    double clearance = spot->clearance * fabs(determinant) * per_length + ROUNDING * error + LEAST_CLEARANCE;
    return (Spot){to_float3(affine_point(&m, point)), to_float3(facet), to_float3(normal), (float)clearance};
}

void world_surfaces(const World *world, const Rays *rays, const Hit *hits, const uint32_t *order, size_t count,
                    Inputs wanted, const Surfaces *out) {
    static const Piece nothing = {.type = PIECE_NOTHING};
    for (size_t i = 0; i < count; i++) {
        const Hit *hit = &hits[order[i]];
        const Layer *layer = world->layers[hit->layer];
        const Copy *copy = hit->copy == NO_HIT ? NULL : &layer->copies.items[hit->copy];
        const Piece *piece =
            hit->piece == NO_HIT ? &nothing : &layer_hierarchy(layer, hit->copy)->pieces.items[hit->piece];
        Spot spot = piece_spot(piece, hit, copy ? NULL : rays, order[i]);
        if (wanted & ATTRIBUTES) attributes_write(piece, copy, hit, &spot, wanted, out, i);
        if (copy) spot = carry_to_world(&spot, copy);
        store_float3(out->world, i, spot.point);
        store_float3(out->facet, i, spot.facet);
        store_float3(out->normal, i, spot.normal);
        out->clearance[i] = spot.clearance;
    }
}
