#include "runtime/trace/knots.h"

#include "runtime/trace/caps.h"

static RTCGeometry round_geometry(RTCDevice device, const Hierarchy *hierarchy, const Piece *piece) {
    const Curves *own = piece->curves;
    bool is_cloud = piece->type == PIECE_CLOUD;
    RTCGeometry geometry =
        rtcNewGeometry(device, is_cloud ? RTC_GEOMETRY_TYPE_SPHERE_POINT : RTC_GEOMETRY_TYPE_ROUND_LINEAR_CURVE);
    rtcSetGeometryTimeStepCount(geometry, hierarchy->segments + 1);
    for (unsigned i = 0; i <= hierarchy->segments; i++)
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, i, RTC_FORMAT_FLOAT4,
                                   (hierarchy->curve_forms ? hierarchy->curve_forms[i] : own)->knots, 0, sizeof(Knot),
                                   own->knot_count);
    if (!is_cloud)
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT, own->segments, 0,
                                   sizeof(uint32_t), own->segment_count);
    return geometry;
}

static void bound(const struct RTCBoundsFunctionArguments *arguments) {
    Bounds box = piece_bounds(arguments->geometryUserPtr);
    *arguments->bounds_o = embree_bounds(&box);
}

static void intersect(const struct RTCIntersectFunctionNArguments *arguments) {
    struct RTCRayHit *query = (struct RTCRayHit *)arguments->rayhit;
    if (copy_intersect(((const Piece *)arguments->geometryUserPtr)->inner, RTC_INVALID_GEOMETRY_ID, query))
        query->hit.geomID = arguments->geomID;
}

static void occlude(const struct RTCOccludedFunctionNArguments *arguments) {
    copy_occlude(((const Piece *)arguments->geometryUserPtr)->inner, (struct RTCRay *)arguments->ray);
}

static void attach_round(RTCDevice device, RTCScene scene, Hierarchy *hierarchy, const Piece *piece, unsigned id,
                         unsigned spare_id) {
    embree_attach(scene, id, round_geometry(device, hierarchy, piece));
    RTCGeometry caps = hierarchy->curve_forms ? NULL : caps_geometry(device, piece->curves, id, &hierarchy->arena);
    if (caps) embree_attach(scene, spare_id, caps);
}

void knots_attach(RTCDevice device, Hierarchy *hierarchy, const Piece *piece, unsigned id, unsigned spare_id,
                  Map *scenes) {
    if (!piece->inner) {
        attach_round(device, hierarchy->scene, hierarchy, piece, id, spare_id);
        return;
    }
    MapEntry *entry = map_insert(scenes, (uintptr_t)piece->curves);
    if (!entry->pointer) {
        RTCScene scene = entry->pointer = rtcNewScene(device);
        attach_round(device, scene, hierarchy, piece, 0, 1);
        rtcCommitScene(scene);
        array_push(&hierarchy->inner_scenes, scene);
    }
    piece->inner->scene = entry->pointer;
    embree_attach(hierarchy->scene, id, embree_own_geometry(device, piece, 1, bound, intersect, occlude));
}

// The ball that touches the surface at a hit.
typedef struct {
    Vec3 centre, normal;
    double radius;
    Vec3 run;      // from the segment's first knot to its second; 0 in a cloud
    double growth; // of the radius, likewise
    bool is_on_cone;
} Touch;

static Touch touch_of(const Hit *hit) {
    const Knot *knots = &hit->piece->curves->knots[hit_first_knot(hit)];
    Vec3 facing = to_vec3(hit->facing);
    Touch touch = {knot_centre(knots[0]), vec3_length(facing) > 0 ? vec3_normalize(facing) : (Vec3){0, 1, 0},
                   .radius = knots[0].radius};
    if (hit->piece->type == PIECE_CLOUD) return touch;
    double share = fmin(fmax(hit->u, 0), 1);
    touch.run = vec3_sub(knot_centre(knots[1]), touch.centre);
    touch.growth = (double)knots[1].radius - knots[0].radius;
    touch.centre = vec3_step(touch.centre, touch.run, share);
    touch.radius += share * touch.growth;
    double length = vec3_length(touch.run);
    if (!(share > 0 && share < 1 && fabs(touch.growth) < length)) return touch;

    // The taper fixes how the normal leans along the axis, more finely than Embree gives it.
    Vec3 axis = vec3_scale(touch.run, 1 / length), out = vec3_step(touch.normal, axis, -vec3_dot(touch.normal, axis));
    double lean = -touch.growth / length;
    touch.is_on_cone = vec3_length(out) > 0;
    if (touch.is_on_cone) touch.normal = vec3_step(vec3_scale(axis, lean), vec3_normalize(out), sqrt(1 - lean * lean));
    return touch;
}

Spot knots_spot(const Hit *hit) {
    Touch touch = touch_of(hit);
    double size = vec3_length(touch.run) + touch.radius;
    // Embree finds the square of the distance from the axis as a difference of squares as large as the segment's.
    double error = sqrt(touch.radius * touch.radius + 48 * ROUNDING * size * size) - touch.radius;
    double rounding = 8 * ROUNDING * (vec3_sum(vec3_abs(touch.centre)) + size);
    Float3 normal = to_float3(touch.normal);
    return (Spot){to_float3(vec3_step(touch.centre, touch.normal, touch.radius)), normal, normal,
                  (float)(error + rounding + LEAST_CLEARANCE)};
}

Float3 knots_position(const Hit *hit) {
    Touch touch = touch_of(hit);
    return to_float3(
        vec3_step(hit->piece->type == PIECE_CLOUD ? (Vec3){0, 0, 0} : touch.centre, touch.normal, touch.radius));
}

Float2 segment_uv(const Hit *hit) {
    const Curves *curves = hit->piece->curves;
    uint32_t k = hit_first_knot(hit);
    Affine frame = segment_frame(curves->knots[k], curves->knots[k + 1]);
    Vec3 facing = to_vec3(hit->facing);
    return (Float2){(float)(0.5 + atan2(vec3_dot(facing, frame.x), vec3_dot(facing, frame.z)) / (2 * PI)),
                    curves->distances[k] + hit->u * (curves->distances[k + 1] - curves->distances[k])};
}

Float3 knots_color(const Hit *hit) {
    const Float3 *colors = hit->piece->curves->colors;
    if (!colors) return (Float3){1, 1, 1};
    uint32_t k = hit_first_knot(hit);
    if (hit->piece->type == PIECE_CLOUD) return colors[k];
    return float3_step(colors[k], float3_sub(colors[k + 1], colors[k]), hit->u);
}

Vec3 knots_tangent(const Hit *hit, int side, float step, Hit *near) {
    Touch touch = touch_of(hit);
    *near = *hit;
    if (touch.is_on_cone && side == 1) {
        float way = hit->u < 0.5f ? 1 : -1;
        near->u += way * step;
        return vec3_scale(vec3_step(touch.run, touch.normal, touch.growth), way);
    }
    Vec3 turn =
        touch.is_on_cone ? vec3_cross(vec3_normalize(touch.run), touch.normal) : sphere_tangent(touch.normal, side);
    near->facing = to_float3(vec3_step(touch.normal, turn, step));
    return vec3_scale(turn, touch.radius);
}
