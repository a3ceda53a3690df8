#include "runtime/trace/hierarchy.h"

#include "runtime/trace/ellipsoid.h"

#include <stdio.h>

struct Tracer {
    RTCDevice device; // NULL until it is needed
    int threads;
    const char *error;
};

Tracer *tracer_create(int threads) { return mem_copy(&(Tracer){.threads = threads, .error = ""}, 1, sizeof(Tracer)); }

void tracer_destroy(Tracer *tracer) {
    if (tracer && tracer->device) rtcReleaseDevice(tracer->device);
    free(tracer);
}

const char *tracer_error(const Tracer *tracer) { return tracer->error; }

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
        if (piece->type == PIECE_MESH) array_push(&hierarchy->meshes, i);
        if (piece->type == PIECE_BALL) array_push(&hierarchy->balls, i);
        if (piece->type == PIECE_ELLIPSOID) array_push(&hierarchy->ellipsoids, i);
    }
}

static RTCGeometry mesh_geometry(RTCDevice device, const Piece *piece) {
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, piece->points, 0, sizeof(Float3),
                               piece->mesh->point_count);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, piece->mesh->triangles, 0,
                               sizeof(Triangle), piece->mesh->triangle_count);
    return geometry;
}

static RTCGeometry balls_geometry(RTCDevice device, Hierarchy *hierarchy) {
    size_t count = hierarchy->balls.count;
    struct {
        Float3 center;
        float radius;
    } *balls = arena_alloc(&hierarchy->arena, count, sizeof *balls);
    for (size_t i = 0; i < count; i++) {
        const Piece *piece = &hierarchy->pieces.items[hierarchy->balls.items[i]];
        balls[i].center = piece->placement.origin;
        balls[i].radius = piece->radius;
    }
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_SPHERE_POINT);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT4, balls, 0, sizeof *balls, count);
    return geometry;
}

static RTCGeometry copy_geometry(RTCDevice device, const Copy *copy) {
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_INSTANCE);
    rtcSetGeometryInstancedScene(geometry, copy->hierarchy->scene);
    rtcSetGeometryTransform(geometry, 0, RTC_FORMAT_FLOAT3X4_COLUMN_MAJOR, &copy->placement);
    return geometry;
}

static Bounds scene_bounds(RTCScene scene) {
    struct RTCBounds box;
    rtcGetSceneBounds(scene, &box);
    return (Bounds){{box.lower_x, box.lower_y, box.lower_z}, {box.upper_x, box.upper_y, box.upper_z}};
}

bool hierarchy_build(Hierarchy *hierarchy, Tracer *tracer, const Copy *copies, size_t copy_count) {
    list_pieces(hierarchy);
    hierarchy->bounds = BOUNDS_EMPTY;
    if (hierarchy->meshes.count + hierarchy->balls.count + hierarchy->ellipsoids.count + copy_count == 0) return true;
    if (!tracer_start(tracer)) return false;

    RTCDevice device = tracer->device;
    RTCScene scene = hierarchy->scene = rtcNewScene(device);
    const Piece *pieces = hierarchy->pieces.items;
    if (hierarchy->balls.count) embree_attach(scene, balls_geometry(device, hierarchy), GEOMETRY_BALLS);
    if (hierarchy->ellipsoids.count)
        ellipsoids_attach(device, scene, GEOMETRY_ELLIPSOIDS, pieces, hierarchy->ellipsoids.items,
                          hierarchy->ellipsoids.count, &hierarchy->arena);
    unsigned id = GEOMETRY_FIRST_MESH;
    for (size_t i = 0; i < hierarchy->meshes.count; i++)
        embree_attach(scene, mesh_geometry(device, &pieces[hierarchy->meshes.items[i]]), id++);
    for (size_t i = 0; i < copy_count; i++) embree_attach(scene, copy_geometry(device, &copies[i]), id++);
    rtcCommitScene(scene);
    if (!tracer_succeeded(tracer)) return false;
    hierarchy->bounds = scene_bounds(scene);
    return true;
}

void hierarchy_release(Hierarchy *hierarchy) {
    if (hierarchy->scene) rtcReleaseScene(hierarchy->scene);
    array_free(&hierarchy->pieces);
    array_free(&hierarchy->balls);
    array_free(&hierarchy->ellipsoids);
    array_free(&hierarchy->meshes);
    arena_release(&hierarchy->arena);
    *hierarchy = (Hierarchy){0};
}
