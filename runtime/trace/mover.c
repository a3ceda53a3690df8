#include "runtime/trace/mover.h"

#include "runtime/trace/knots.h"

static Affine mover_transform(const Mover *mover, float moment) {
    Between at = moment_between(moment, mover->segments);
    Affine from = placement_affine(&mover->poses[at.first]), to = placement_affine(&mover->poses[at.first + 1]);
    return affine_lerp(&from, &to, at.share);
}

// False if there is nothing to see at that moment.
static bool mover_copy(const Mover *mover, float moment, Copy *copy) {
    Affine transform = mover_transform(mover, moment);
    copy->scene = mover->copy.scene;
    return copy_turn(copy, &transform);
}

static Bounds pose_bounds(const Mover *mover, uint32_t pose, double slack) {
    Bounds box = hierarchy_placed_bounds(mover->copy.hierarchy, &mover->poses[pose]);
    Vec3 margin = {slack, slack, slack};
    return (Bounds){vec3_sub(box.min, margin), vec3_add(box.max, margin)};
}

// Room for the thickness that a transform is given when it flattens.
static double flattening_slack(const Mover *mover) {
    const Bounds *own = &mover->copy.hierarchy->bounds;
    double stretch = 0;
    for (uint32_t i = 0; i <= mover->segments; i++) {
        Affine m = placement_affine(&mover->poses[i]);
        stretch = fmax(stretch, affine_norm(&m));
    }
    return FLAT_THICKNESS * stretch * vec3_length(vec3_max(vec3_abs(own->min), vec3_abs(own->max)));
}

// Between poses every point goes straight, so a steady box that holds each pose holds what is between them.
void mover_enclose(Mover *mover) {
    mover->low[0] = mover->low[1] = (Float3){1, 1, 1};
    mover->high[0] = mover->high[1] = (Float3){0, 0, 0};
    if (!mover->copy.scene) return;
    double slack = flattening_slack(mover);
    Bounds ends[2] = {pose_bounds(mover, 0, slack), pose_bounds(mover, mover->segments, slack)};
    Vec3 below = {0, 0, 0}, above = {0, 0, 0};
    for (uint32_t i = 1; i < mover->segments; i++) {
        Bounds box = pose_bounds(mover, i, slack);
        double moment = (double)i / mover->segments;
        below = vec3_min(below, vec3_sub(box.min, vec3_lerp(ends[0].min, ends[1].min, moment)));
        above = vec3_max(above, vec3_sub(box.max, vec3_lerp(ends[0].max, ends[1].max, moment)));
    }
    for (int i = 0; i < 2; i++) ends[i] = (Bounds){vec3_add(ends[i].min, below), vec3_add(ends[i].max, above)};
    for (int i = 0; i < 2 && bounds_within_reach(&ends[0]) && bounds_within_reach(&ends[1]); i++) {
        struct RTCBounds box = embree_bounds(&ends[i]);
        mover->low[i] = (Float3){box.lower_x, box.lower_y, box.lower_z};
        mover->high[i] = (Float3){box.upper_x, box.upper_y, box.upper_z};
    }
}

static void bound(const struct RTCBoundsFunctionArguments *arguments) {
    const Mover *mover = (const Mover *)arguments->geometryUserPtr + arguments->primID;
    Float3 low = mover->low[arguments->timeStep], high = mover->high[arguments->timeStep];
    *arguments->bounds_o = (struct RTCBounds){low.x, low.y, low.z, 0, high.x, high.y, high.z, 0};
}

static void intersect(const struct RTCIntersectFunctionNArguments *arguments) {
    const Mover *mover = (const Mover *)arguments->geometryUserPtr + arguments->primID;
    struct RTCRayHit *query = (struct RTCRayHit *)arguments->rayhit;
    Copy copy;
    if (mover_copy(mover, query->ray.time, &copy)) copy_intersect(&copy, arguments->primID, query);
}

static void occlude(const struct RTCOccludedFunctionNArguments *arguments) {
    const Mover *mover = (const Mover *)arguments->geometryUserPtr + arguments->primID;
    struct RTCRay *ray = (struct RTCRay *)arguments->ray;
    Copy copy;
    if (mover_copy(mover, ray->time, &copy)) copy_occlude(&copy, ray);
}

RTCGeometry movers_geometry(RTCDevice device, const Mover *movers, size_t count) {
    RTCGeometry geometry = embree_own_geometry(device, movers, count, bound, intersect, occlude);
    rtcSetGeometryTimeStepCount(geometry, 2);
    return geometry;
}

static Affine part_transform(const Mover *mover, uint32_t part, float moment) {
    Affine outer = mover_transform(mover, moment);
    Affine inner = placement_affine(&mover->copy.hierarchy->pieces.items[part].placement);
    return affine_mul(&outer, &inner);
}

// In the world, like a plane that stands still.
static Piece plane_at(const Mover *mover, uint32_t part, float moment) {
    Affine transform = part_transform(mover, part, moment);
    return piece_place((Shape){.type = SHAPE_PLANE}, &transform, NULL);
}

float mover_meet_plane(const Mover *mover, uint32_t part, const struct RTCRay *ray) {
    Piece plane = plane_at(mover, part, ray->time);
    if (plane.type != PIECE_PLANE) return INFINITY;
    Vec3 normal = to_vec3(plane.plane_normal);
    Vec3 offset = vec3_sub(to_vec3(plane.placement.origin), (Vec3){ray->org_x, ray->org_y, ray->org_z});
    double distance = vec3_dot(offset, normal) / vec3_dot((Vec3){ray->dir_x, ray->dir_y, ray->dir_z}, normal);
    return distance > 0 && distance < TRACE_REACH ? (float)distance : INFINITY;
}

static Float3 float3_between(Float3 from, Float3 to, float share) {
    return to_float3(vec3_lerp(to_vec3(from), to_vec3(to), share));
}

static void freeze_triangle(const Hit *hit, const Hierarchy *hierarchy, Frozen *frozen) {
    Between at = moment_between(hit->moment, hierarchy->segments);
    const Mesh *own = hit->piece->mesh, *from = hierarchy->forms[at.first], *to = hierarchy->forms[at.first + 1];
    Vec3 farthest = {0, 0, 0};
    for (int i = 0; i < 3; i++) {
        uint32_t corner = own->triangles[hit->triangle].corners[i];
        frozen->points[i] = float3_between(from->points[corner], to->points[corner], at.share);
        if (own->normals) frozen->normals[i] = float3_between(from->normals[corner], to->normals[corner], at.share);
        if (own->uvs) frozen->uvs[i] = own->uvs[corner];
        Vec3 ends = vec3_max(vec3_abs(to_vec3(from->points[corner])), vec3_abs(to_vec3(to->points[corner])));
        farthest = vec3_max(farthest, ends);
    }
    frozen->triangle = (Triangle){{0, 1, 2}};
    frozen->mesh = (Mesh){.point_count = 3,
                          .triangle_count = 1,
                          .points = frozen->points,
                          .normals = own->normals ? frozen->normals : NULL,
                          .uvs = own->uvs ? frozen->uvs : NULL,
                          .triangles = &frozen->triangle};
    frozen->piece = *hit->piece;
    frozen->piece.mesh = &frozen->mesh;
    frozen->piece.points = frozen->points;
    frozen->piece.facets = &frozen->facet;
    frozen->facet = piece_facet(&frozen->piece, 0);
    // Embree blends the corners in floats, and so has them a little elsewhere.
    frozen->facet.clearance += (float)(8 * ROUNDING * vec3_dot(vec3_abs(to_vec3(frozen->facet.normal)), farthest));
    frozen->shaped.piece = &frozen->piece;
    frozen->shaped.triangle = 0;
}

static Knot knot_of_moment(const Hit *hit, const Hierarchy *hierarchy, uint32_t index) {
    if (!hierarchy->curve_forms) return hit->piece->curves->knots[index];
    Between at = moment_between(hit->moment, hierarchy->segments);
    Knot from = hierarchy->curve_forms[at.first]->knots[index], to = hierarchy->curve_forms[at.first + 1]->knots[index];
    return knot_at(vec3_lerp(knot_centre(from), knot_centre(to), at.share),
                   from.radius + (double)at.share * (to.radius - from.radius));
}

static void freeze_knots(const Hit *hit, const Hierarchy *hierarchy, Frozen *frozen) {
    uint32_t segments = hit->piece->type == PIECE_CURVES, first = hit_first_knot(hit);
    for (uint32_t i = 0; i <= segments; i++) frozen->knots[i] = knot_of_moment(hit, hierarchy, first + i);
    frozen->segment = 0;
    frozen->curves = (Curves){segments + 1, segments, frozen->knots, .segments = &frozen->segment,
                              .distances = segments ? hit->piece->curves->distances + first : NULL};
    frozen->piece = *hit->piece;
    frozen->piece.curves = &frozen->curves;
    frozen->shaped.piece = &frozen->piece;
    frozen->shaped.triangle = 0;
}

void hit_freeze(const Hit *hit, Frozen *frozen) {
    const Mover *mover = (const Mover *)hit->copy;
    frozen->hit = *hit;
    frozen->hit.moment = 0;
    frozen->copy = mover->copy;
    if (hit->piece->type == PIECE_PLANE) {
        frozen->piece = plane_at(mover, hit->part, hit->moment);
        frozen->hit.piece = &frozen->piece;
        frozen->hit.copy = NULL;
    } else if (mover_copy(mover, hit->moment, &frozen->copy)) {
        frozen->hit.copy = &frozen->copy;
    } else {
        frozen->piece = (Piece){.type = PIECE_NOTHING};
        frozen->hit.piece = &frozen->piece;
        frozen->hit.copy = NULL;
    }
    frozen->shaped = frozen->hit;
    if (frozen->hit.piece->mesh && mover->copy.hierarchy->forms) freeze_triangle(hit, mover->copy.hierarchy, frozen);
    if (piece_has_knots(frozen->hit.piece) && mover->copy.hierarchy->curve_forms)
        freeze_knots(hit, mover->copy.hierarchy, frozen);
}

void hit_retime(Hit *hit, float moment) { hit->moment = moment_inside(moment); }

Stance hit_stance(const Hit *hit) {
    const Mover *mover = (const Mover *)hit->copy;
    const Hierarchy *hierarchy = mover->copy.hierarchy;
    const Mesh *mesh = hit->piece->mesh;
    Stance stance = {.transform = part_transform(mover, hit->part, hit->moment)};
    if (hit->piece->type == PIECE_CLOUD)
        stance.transform = ball_transform(&stance.transform, knot_of_moment(hit, hierarchy, hit->triangle));
    Between at = hierarchy->forms ? moment_between(hit->moment, hierarchy->segments) : (Between){0, 0};
    const Mesh *from = hierarchy->forms ? hierarchy->forms[at.first] : mesh;
    const Mesh *to = hierarchy->forms ? hierarchy->forms[at.first + 1] : mesh;
    for (int i = 0; mesh && i < 3; i++) {
        uint32_t corner = mesh->triangles[hit->triangle].corners[i];
        stance.corners[i] = float3_between(from->points[corner], to->points[corner], at.share);
    }
    return stance;
}
