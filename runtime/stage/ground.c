#include "runtime/stage/ground.h"

#include "lang/base/hash.h"
#include "runtime/geometry/scatter.h"
#include "runtime/stage/capture.h"
#include "runtime/stage/timed_shader.h"

// Sites, and the triangles that they refer to.
typedef struct {
    Asset asset;
    Sites sites;
    uint64_t topology;
} Sowing;

static size_t corners_in(const Mesh *mesh) { return mesh->normals ? mesh->point_count : 3 * mesh->triangle_count; }

// Adds a placed mesh after the points and triangles that `whole` has so far. Flat facets get corners of their own.
static void append(Mesh *whole, const Mesh *mesh, const Affine *transform) {
    size_t first = whole->point_count;
    for (size_t i = 0; i < corners_in(mesh); i++) {
        size_t point = mesh->normals ? i : mesh->triangles[i / 3].corners[i % 3];
        Vec3 normal;
        if (mesh->normals) {
            normal = to_vec3(mesh->normals[i]);
        } else {
            const uint32_t *corners = mesh->triangles[i / 3].corners;
            Vec3 a = to_vec3(mesh->points[corners[0]]);
            normal = vec3_cross(vec3_sub(to_vec3(mesh->points[corners[1]]), a),
                                vec3_sub(to_vec3(mesh->points[corners[2]]), a));
        }
        whole->points[first + i] = to_float3(affine_point(transform, to_vec3(mesh->points[point])));
        whole->normals[first + i] = to_float3(affine_normal(transform, normal));
    }
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (size_t c = 0; c < 3; c++)
            whole->triangles[whole->triangle_count + i].corners[c] =
                (uint32_t)(first + (mesh->normals ? mesh->triangles[i].corners[c] : 3 * i + c));
    whole->point_count += corners_in(mesh);
    whole->triangle_count += mesh->triangle_count;
}

// All of `on` at a time, as one mesh. NULL with an error.
static Mesh *surface_at(const Context *context, const Node *node, double time, double frame_time) {
    Context then = *context;
    then.time = time;
    then.frame_time = frame_time;
    Capture capture = {0};
    capture_uncut(&capture, &then, node_value(node, Instances_on).node);
    size_t points = 0, triangles = 0;
    for (size_t i = 0; i < capture.shapes.count; i++) {
        Shape shape = capture.shapes.items[i].placed.solid->shape;
        if (shape.type == SHAPE_PLANE)
            pass_error(context->pass, node_span(node, Instances_on), "cannot scatter on an endless Plane: use a Rect");
        points += shape.mesh ? corners_in(shape.mesh) : 0;
        triangles += shape.mesh ? shape.mesh->triangle_count : 0;
    }
    Mesh *whole = context->pass->failed ? NULL : mesh_create(points, triangles);
    if (whole) {
        whole->normals = mem_alloc(points, sizeof *whole->normals);
        whole->point_count = whole->triangle_count = 0;
    }
    for (size_t i = 0; whole && i < capture.shapes.count; i++) {
        const Placed *placed = &capture.shapes.items[i].placed;
        if (placed->solid->shape.mesh) append(whole, placed->solid->shape.mesh, &placed->transform);
    }
    capture_free(&capture);
    return whole;
}

static uint64_t topology_of(const Mesh *mesh) { return hash_mix(mesh->point_count, mesh->triangle_count); }

static bool sow(const Context *context, const Node *node, const Mesh *mesh, size_t count, Sites *sites) {
    Pass *pass = context->pass;
    Scattering scattering = {mesh, count, read_number(context, node, Instances_spacing),
                             .seed = scalar(read_number(context, node, Instances_seed) + 0.0).bits};
    TimedShader density = {0};
    if (node_property(node, Instances_density))
        density = timed_shader_create(pass, node_value(node, Instances_density), 1, 0);
    scattering.density = density.shader;
    ScatterResult result = scatter_sites(pass->studio->pool, &scattering, sites);
    timed_shader_destroy(pass, &density);
    Span span = node_span(node, result == SCATTER_NO_AREA ? Instances_on : Instances_density);
    switch (result) {
    case SCATTER_NO_AREA:
        return pass_error(
            pass, span,
            node_value(node, Instances_on).node->traits & TRAIT_HIDDEN
                ? "`on` has no visible triangles to scatter over; it is not drawn, so it need not be hidden"
                : "`on` has no triangles to scatter over");
    case SCATTER_NO_DENSITY: return pass_error(pass, span, "`density` is 0 all over `on`, so no copy has a place");
    case SCATTER_NOT_FINITE: return pass_error(pass, span, "`density` is NaN or infinite somewhere on `on`");
    default: return true;
    }
}

static void sowing_destroy(Vm *vm, Asset *asset) {
    (void)vm;
    array_free(&((Sowing *)asset)->sites);
}

// NULL with an error, or if there is nothing at that time and `may_be_bare`.
static const Sowing *sowing_of(const Context *context, const Node *node, size_t count, double time, bool may_be_bare) {
    Assets *assets = &context->pass->studio->assets;
    uint64_t digest = hash_mix(hash_mix(hash_pointer(Instances_on, node), count), scalar(time).bits);
    Sowing *sowing = assets_find(assets, digest);
    if (sowing) return sowing;
    Mesh *mesh = surface_at(context, node, time, time);
    Sites sites = {0};
    if (mesh && (mesh->triangle_count || !may_be_bare) && sow(context, node, mesh, count, &sites)) {
        sowing = mem_alloc(1, sizeof *sowing);
        *sowing = (Sowing){{sowing_destroy, value_of((Object *)&node->object), .bytes = sites.count * sizeof(Site)},
                           sites,
                           topology_of(mesh)};
        assets_add(assets, digest, &sowing->asset);
    } else {
        array_free(&sites);
    }
    mesh_destroy(mesh);
    return sowing;
}

static void ground_destroy(Vm *vm, Asset *asset) {
    (void)vm;
    free(((Ground *)asset)->positions);
    free(((Ground *)asset)->normals);
}

static Ground *ground_create(const Node *node, const Mesh *mesh, const Sowing *sowing) {
    size_t count = sowing ? sowing->sites.count : 0;
    Ground *ground = mem_alloc(1, sizeof *ground);
    *ground = (Ground){{ground_destroy, value_of((Object *)&node->object), .bytes = 2 * count * sizeof(Float3)},
                       count,
                       mem_alloc(count, sizeof(Float3)),
                       mem_alloc(count, sizeof(Float3))};
    for (size_t i = 0; i < count; i++) {
        ground->positions[i] = site_position(mesh, sowing->sites.items[i]);
        ground->normals[i] = site_normal(mesh, sowing->sites.items[i]);
    }
    return ground;
}

// A shape that no longer has the triangles that it began with is scattered afresh, and holds still through a shutter.
static Ground *lay_ground(const Context *context, const Node *node, size_t count, bool moves) {
    const Sowing *sowing = sowing_of(context, node, count, 0, moves);
    Mesh *mesh = surface_at(context, node, context->time, context->frame_time);
    if (mesh && !(sowing && sowing->topology == topology_of(mesh))) {
        mesh_destroy(mesh);
        sowing = sowing_of(context, node, count, context->frame_time, moves);
        mesh = surface_at(context, node, context->frame_time, context->frame_time);
    }
    Ground *ground = mesh && !context->pass->failed ? ground_create(node, mesh, sowing) : NULL;
    mesh_destroy(mesh);
    return ground;
}

const Ground *ground_of(const Context *context, const Node *node, size_t count) {
    Assets *assets = &context->pass->studio->assets;
    bool moves = node_value(node, Instances_on).node->traits & TRAIT_MOTION;
    const double times[2] = {moves ? context->time : 0, moves ? context->frame_time : 0};
    uint64_t digest = hash_bytes(hash_mix(hash_pointer(KIND_Instances, node), count), times, sizeof times);
    Ground *ground = assets_find(assets, digest);
    if (ground) return ground;
    ground = lay_ground(context, node, count, moves);
    if (ground) assets_add(assets, digest, &ground->asset);
    return ground;
}
