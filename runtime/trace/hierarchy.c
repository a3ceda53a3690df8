#include "runtime/trace/hierarchy.h"

#include "runtime/system/usage.h"
#include "runtime/trace/beads.h"
#include "runtime/trace/ellipsoid.h"
#include "runtime/trace/knots.h"

#include <stdio.h>

struct Tracer {
    RTCDevice device; // NULL until it is needed
    int threads;
    const char *error;
    double seconds;
    double paths; // that the next layer will serve; 0 if that is not known
};

Tracer *tracer_create(int threads) { return mem_copy(&(Tracer){.threads = threads, .error = ""}, 1, sizeof(Tracer)); }

void tracer_destroy(Tracer *tracer) {
    if (tracer && tracer->device) rtcReleaseDevice(tracer->device);
    free(tracer);
}

const char *tracer_error(const Tracer *tracer) { return tracer->error; }

double tracer_seconds(const Tracer *tracer) { return tracer->seconds; }

void tracer_expect_paths(Tracer *tracer, double paths) { tracer->paths = paths; }

static bool tracer_succeeded(Tracer *tracer) {
    switch (rtcGetDeviceError(tracer->device)) {
    case RTC_ERROR_NONE: return tracer->device != NULL;
    case RTC_ERROR_OUT_OF_MEMORY: tracer->error = "Embree ran out of memory"; break;
    case RTC_ERROR_UNSUPPORTED_CPU: tracer->error = "Embree does not support this processor"; break;
    default: tracer->error = "Embree could not build the scene"; break;
    }
    return false;
}

static bool tracer_start(Tracer *tracer) {
    if (tracer->device) return true;
    char settings[32];
    snprintf(settings, sizeof settings, "threads=%d", tracer->threads);
    tracer->device = rtcNewDevice(settings);
    return tracer_succeeded(tracer);
}

static void list_pieces(Hierarchy *hierarchy) {
    for (uint32_t i = 0; i < hierarchy->pieces.count; i++) {
        const Piece *piece = &hierarchy->pieces.items[i];
        if (piece->is_swept) continue;
        if (piece->type == PIECE_MESH || piece_has_knots(piece)) array_push(&hierarchy->meshes, i);
        if (piece->type == PIECE_BALL) array_push(&hierarchy->balls, i);
        if (piece->type == PIECE_ELLIPSOID) array_push(&hierarchy->ellipsoids, i);
    }
}

static RTCGeometry mesh_geometry(RTCDevice device, const Hierarchy *hierarchy, const Piece *piece) {
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetGeometryTimeStepCount(geometry, hierarchy->segments + 1);
    for (unsigned i = 0; i <= hierarchy->segments; i++)
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, i, RTC_FORMAT_FLOAT3,
                                   hierarchy->forms ? hierarchy->forms[i]->points : piece->points, 0, sizeof(Float3),
                                   piece->mesh->point_count);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, piece->mesh->triangles, 0,
                               sizeof(Triangle), piece->mesh->triangle_count);
    return geometry;
}

// The fewer paths there are for each ball, the less of a hierarchy is worth building.
static size_t bunch_size(size_t balls, double paths) {
    enum { BALLS_A_PATH = 8, LEAST_BUNCH = 4, LARGEST_BUNCH = 16 };
    double bunch = fmin((double)balls / paths / BALLS_A_PATH, LARGEST_BUNCH);
    return bunch < LEAST_BUNCH ? 1 : (size_t)bunch;
}

static RTCGeometry balls_geometry(const Tracer *tracer, Hierarchy *hierarchy) {
    RTCDevice device = tracer->device;
    size_t count = hierarchy->balls.count;
    Bead *balls = arena_alloc(&hierarchy->arena, count, sizeof *balls);
    for (size_t i = 0; i < count; i++) {
        const Piece *piece = &hierarchy->pieces.items[hierarchy->balls.items[i]];
        balls[i].center = piece->placement.origin;
        balls[i].radius = piece->radius;
    }
    if (hierarchy->is_hasty)
        return beads_geometry(device, balls, count, bunch_size(count, tracer->paths), &hierarchy->arena);
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_SPHERE_POINT);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT4, balls, 0, sizeof *balls, count);
    return geometry;
}

static void attach_all(Hierarchy *hierarchy, const Tracer *tracer) {
    RTCDevice device = tracer->device;
    RTCScene scene = hierarchy->scene;
    const Piece *pieces = hierarchy->pieces.items;
    const PieceList *ellipsoids = &hierarchy->ellipsoids;
    if (hierarchy->balls.count) embree_attach(scene, GEOMETRY_BALLS, balls_geometry(tracer, hierarchy));
    if (ellipsoids->count)
        embree_attach(scene, GEOMETRY_ELLIPSOIDS,
                      ellipsoids_geometry(device, pieces, ellipsoids->items, ellipsoids->count, &hierarchy->arena));
    if (hierarchy->copies.count)
        embree_attach(scene, GEOMETRY_COPIES,
                      copies_geometry(device, hierarchy->copies.items, hierarchy->copies.count));
    if (hierarchy->movers.count)
        embree_attach(scene, GEOMETRY_COPIES,
                      movers_geometry(device, hierarchy->movers.items, hierarchy->movers.count));
    Map inner_scenes = {0};
    for (unsigned i = 0; i < hierarchy->meshes.count; i++) {
        const Piece *piece = &pieces[hierarchy->meshes.items[i]];
        unsigned id = GEOMETRY_FIRST_MESH + i;
        if (piece->mesh)
            embree_attach(scene, id, mesh_geometry(device, hierarchy, piece));
        else
            knots_attach(device, hierarchy, piece, id, id + (unsigned)hierarchy->meshes.count, &inner_scenes);
    }
    map_free(&inner_scenes);
}

static Bounds scene_bounds(RTCScene scene) {
    struct RTCBounds box;
    rtcGetSceneBounds(scene, &box);
    return (Bounds){{box.lower_x, box.lower_y, box.lower_z}, {box.upper_x, box.upper_y, box.upper_z}};
}

// With more balls than paths, a careful hierarchy costs more to build than it saves.
static bool haste_pays(const Hierarchy *hierarchy, const Tracer *tracer) {
    enum { FEWEST_BALLS = 4096, MOST_OTHERS = 64 };
    size_t balls = hierarchy->balls.count;
    size_t others = hierarchy->meshes.count + hierarchy->copies.count + hierarchy->movers.count;
    return hierarchy->is_layer && tracer->paths > 0 && (double)balls > tracer->paths && balls >= FEWEST_BALLS &&
           others <= MOST_OTHERS;
}

bool hierarchy_build(Hierarchy *hierarchy, Tracer *tracer) {
    list_pieces(hierarchy);
    hierarchy->bounds = BOUNDS_EMPTY;
    size_t pieces = hierarchy->meshes.count + hierarchy->balls.count + hierarchy->ellipsoids.count;
    if (pieces + hierarchy->copies.count + hierarchy->movers.count == 0) return true;
    if (!tracer_start(tracer)) return false;
    // Not RTC_SCENE_FLAG_ROBUST: it slows every ray, to catch the few in 100,000 that slip between distant triangles.
    hierarchy->scene = rtcNewScene(tracer->device);
    double start = clock_seconds();
    hierarchy->is_hasty = haste_pays(hierarchy, tracer);
    if (hierarchy->is_hasty) rtcSetSceneBuildQuality(hierarchy->scene, RTC_BUILD_QUALITY_LOW);
    attach_all(hierarchy, tracer);
    rtcCommitScene(hierarchy->scene);
    tracer->seconds += clock_seconds() - start;
    if (!tracer_succeeded(tracer)) return false;
    hierarchy->bounds = scene_bounds(hierarchy->scene);
    return true;
}

static double level_distance(Float3 point, Vec3 center) {
    return vec3_length((Vec3){point.x - center.x, 0, point.z - center.z});
}

static double piece_girth(const Piece *piece, Vec3 center) {
    Affine m = placement_affine(&piece->placement);
    if (piece->type == PIECE_BALL) return level_distance(piece->placement.origin, center) + piece->radius;
    if (piece->type == PIECE_ELLIPSOID) return level_distance(piece->placement.origin, center) + affine_norm(&m);
    double girth = 0;
    for (size_t i = 0; piece->mesh && i < piece->mesh->point_count; i++)
        girth = fmax(girth, level_distance(piece->points[i], center));
    for (size_t i = 0; piece_has_knots(piece) && i < piece->curves->knot_count; i++) {
        Knot knot = piece->curves->knots[i];
        Float3 placed = to_float3(affine_point(&m, knot_centre(knot)));
        girth = fmax(girth, level_distance(placed, center) + knot.radius * affine_norm(&m));
    }
    return girth;
}

void hierarchy_measure_girth(Hierarchy *hierarchy) {
    Vec3 center = vec3_lerp(hierarchy->bounds.min, hierarchy->bounds.max, 0.5);
    if (hierarchy->segments) hierarchy->girth = vec3_length(vec3_sub(hierarchy->bounds.max, center));
    for (size_t i = 0; i < hierarchy->pieces.count; i++)
        hierarchy->girth = fmax(hierarchy->girth, piece_girth(&hierarchy->pieces.items[i], center));
}

Bounds hierarchy_placed_bounds(const Hierarchy *hierarchy, const Placement *placement) {
    const Bounds *own = &hierarchy->bounds;
    Affine m = placement_affine(placement), sizes = affine_abs(&m);
    Vec3 own_half = vec3_scale(vec3_sub(own->max, own->min), 0.5);
    Vec3 squares = vec3_add(vec3_mul(m.x, m.x), vec3_mul(m.z, m.z));
    Vec3 round = vec3_scale((Vec3){sqrt(squares.x), sqrt(squares.y), sqrt(squares.z)}, hierarchy->girth);
    Vec3 half = vec3_min(affine_vector(&sizes, own_half), vec3_step(round, sizes.y, own_half.y));
    Vec3 center = affine_point(&m, vec3_add(own->min, own_half));
    return (Bounds){vec3_sub(center, half), vec3_add(center, half)};
}

void hierarchy_release(Hierarchy *hierarchy) {
    if (hierarchy->scene) rtcReleaseScene(hierarchy->scene);
    for (size_t i = 0; i < hierarchy->inner_scenes.count; i++) rtcReleaseScene(hierarchy->inner_scenes.items[i]);
    array_free(&hierarchy->inner_scenes);
    array_free(&hierarchy->pieces);
    array_free(&hierarchy->copies);
    array_free(&hierarchy->movers);
    array_free(&hierarchy->balls);
    array_free(&hierarchy->ellipsoids);
    array_free(&hierarchy->meshes);
    arena_release(&hierarchy->arena);
    *hierarchy = (Hierarchy){0};
}
