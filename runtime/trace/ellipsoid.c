#include "runtime/trace/ellipsoid.h"

typedef struct {
    Affine to_sphere;
    const Piece *piece;
} Ellipsoid;

static void bound(const struct RTCBoundsFunctionArguments *arguments) {
    const Ellipsoid *ellipsoid = (const Ellipsoid *)arguments->geometryUserPtr + arguments->primID;
    Bounds box = piece_bounds(ellipsoid->piece);
    *arguments->bounds_o = embree_bounds(&box);
}

// Shortens the ray if it hits. Measuring from its nearest approach to the centre keeps a distant ellipsoid accurate.
static bool meet(const Ellipsoid *ellipsoid, struct RTCRay *ray, Vec3 *on_sphere) {
    Vec3 origin = affine_point(&ellipsoid->to_sphere, (Vec3){ray->org_x, ray->org_y, ray->org_z});
    Vec3 direction = affine_vector(&ellipsoid->to_sphere, (Vec3){ray->dir_x, ray->dir_y, ray->dir_z});
    double per_square = 1 / vec3_dot(direction, direction), middle = -vec3_dot(origin, direction) * per_square;
    Vec3 nearest = vec3_step(origin, direction, middle);
    double depth = 1 - vec3_dot(nearest, nearest);
    if (!(depth >= 0)) return false;
    double half_chord = sqrt(depth * per_square), beyond = middle > half_chord ? -half_chord : half_chord;
    float distance = (float)(middle + beyond);
    if (!(distance > 0 && distance < ray->tfar)) return false;
    ray->tfar = distance;
    *on_sphere = vec3_step(nearest, direction, beyond);
    return true;
}

static void intersect(const struct RTCIntersectFunctionNArguments *arguments) {
    struct RTCRayHit *query = (struct RTCRayHit *)arguments->rayhit;
    Vec3 point;
    if (!meet((const Ellipsoid *)arguments->geometryUserPtr + arguments->primID, &query->ray, &point)) return;
    query->hit = (struct RTCHit){.Ng_x = (float)point.x,
                                 .Ng_y = (float)point.y,
                                 .Ng_z = (float)point.z,
                                 .primID = arguments->primID,
                                 .geomID = arguments->geomID,
                                 .instID = {RTC_INVALID_GEOMETRY_ID}};
}

static void occlude(const struct RTCOccludedFunctionNArguments *arguments) {
    struct RTCRay *ray = (struct RTCRay *)arguments->ray;
    Vec3 point;
    if (meet((const Ellipsoid *)arguments->geometryUserPtr + arguments->primID, ray, &point)) ray->tfar = -INFINITY;
}

RTCGeometry ellipsoids_geometry(RTCDevice device, const Piece *pieces, const uint32_t *members, size_t count,
                                Arena *arena) {
    Ellipsoid *ellipsoids = arena_alloc(arena, count, sizeof *ellipsoids);
    for (size_t i = 0; i < count; i++) {
        Affine m = placement_affine(&pieces[members[i]].placement);
        ellipsoids[i] = (Ellipsoid){affine_inverse(&m), &pieces[members[i]]};
    }
    return embree_own_geometry(device, ellipsoids, count, bound, intersect, occlude);
}
