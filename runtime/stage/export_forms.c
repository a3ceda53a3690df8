// Every kind of solid as triangles.
#include "runtime/geometry/primitives.h"
#include "runtime/stage/export_take.h"

Mesh *mesh_placed_copy(const Mesh *mesh, const Affine *placement) {
    size_t count = mesh->point_count;
    Mesh *copy = mesh_create(count, mesh->triangle_count);
    copy->normals = mem_copy_if_any(mesh->normals, count, sizeof(Float3));
    copy->uvs = mem_copy_if_any(mesh->uvs, count, sizeof(Float2));
    copy->colors = mem_copy_if_any(mesh->colors, count, sizeof(Float3));
    copy->rest = mem_copy(mesh_rest(mesh), count, sizeof(Float3));
    copy->to_own = mesh_way_back(mesh, placement);
    for (size_t i = 0; i < count; i++) {
        copy->points[i] = to_float3(affine_point(placement, to_vec3(mesh->points[i])));
        if (!mesh->normals) continue;
        Vec3 normal = affine_normal(placement, to_vec3(mesh->normals[i]));
        copy->normals[i] = vec3_length(normal) > 0.5 ? to_float3(normal) : (Float3){0, 1, 0};
    }
    bool mirrors = affine_determinant(placement) < 0;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i].corners;
        copy->triangles[i] = mirrors ? (Triangle){{corners[0], corners[2], corners[1]}} : mesh->triangles[i];
    }
    return copy;
}

static Mesh *plane_mesh(void) {
    Mesh *mesh = mesh_rect();
    for (size_t i = 0; i < mesh->point_count; i++) {
        mesh->points[i] = float3_scale(mesh->points[i], PLANE_METRES);
        mesh->uvs[i] = projected_uv((Vec3){0, 1, 0}, mesh->points[i]);
    }
    return mesh;
}

static Mesh *octahedron(void) {
    const Float3 points[] = {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}};
    const Triangle triangles[] = {{{0, 2, 4}}, {{2, 1, 4}}, {{1, 3, 4}}, {{3, 0, 4}},
                                  {{2, 0, 5}}, {{1, 2, 5}}, {{3, 1, 5}}, {{0, 3, 5}}};
    Mesh *mesh = mesh_create(COUNT_OF(points), COUNT_OF(triangles));
    memcpy(mesh->points, points, sizeof points);
    memcpy(mesh->triangles, triangles, sizeof triangles);
    mesh->normals = mem_copy(points, COUNT_OF(points), sizeof *points);
    return mesh;
}

// The more there are, the coarser each one is.
static Mesh *ball_among(size_t count) {
    if (count > 5000) return octahedron();
    double cells = count <= 100 ? 4 : count <= 1000 ? 2 : 1;
    return mesh_primitive(&(Primitive){PRIMITIVE_SPHERE, .measures = {1}, .is_even = true, .cells = {cells}});
}

// Ball after ball, each with as many points.
static Mesh *cloud_mesh(const Curves *cloud) {
    Mesh *ball = ball_among(cloud->knot_count);
    Mesh *mesh = mesh_create(cloud->knot_count * ball->point_count, cloud->knot_count * ball->triangle_count);
    mesh->normals = mem_alloc(mesh->point_count, sizeof(Float3));
    if (cloud->colors) mesh->colors = mem_alloc(mesh->point_count, sizeof(Float3));
    for (size_t i = 0; i < cloud->knot_count; i++) {
        Knot knot = cloud->knots[i];
        size_t first = i * ball->point_count;
        for (size_t j = 0; j < ball->point_count; j++) {
            mesh->points[first + j] = to_float3(vec3_step(knot_centre(knot), to_vec3(ball->points[j]), knot.radius));
            mesh->normals[first + j] = ball->normals[j];
            if (mesh->colors) mesh->colors[first + j] = cloud->colors[i];
        }
        for (size_t j = 0; j < ball->triangle_count; j++)
            for (int k = 0; k < 3; k++)
                mesh->triangles[i * ball->triangle_count + j].corners[k] =
                    (uint32_t)first + ball->triangles[j].corners[k];
    }
    mesh_destroy(ball);
    return mesh;
}

static double triangles_of(Shape shape) {
    if (shape.type == SHAPE_CURVES) return curves_triangles(shape.curves, 0);
    if (shape.type != SHAPE_CLOUD) return shape.mesh ? (double)shape.mesh->triangle_count : 1;
    Mesh *ball = ball_among(shape.curves->knot_count);
    double triangles = (double)ball->triangle_count * (double)shape.curves->knot_count;
    mesh_destroy(ball);
    return triangles;
}

// NULL for a shape that is a mesh already.
static Mesh *tessellate(Shape shape) {
    switch (shape.type) {
    case SHAPE_SPHERE: return mesh_primitive(&(Primitive){PRIMITIVE_SPHERE, .measures = {1}, .cells = {1}});
    case SHAPE_PLANE: return plane_mesh();
    case SHAPE_CURVES: return mesh_from_curves(shape.curves, 0);
    case SHAPE_CLOUD: return cloud_mesh(shape.curves);
    default: return NULL;
    }
}

int take_form(Take *take, Pass *pass, const Placed *placed, const Affine *placement) {
    Shape shape = placed->solid->shape;
    uint64_t digest = hash_bytes(placed->solid->digest, placement, sizeof *placement);
    const MapEntry *known = map_find(&take->form_by_digest, digest);
    if (known) return (int)known->number;
    double triangles = triangles_of(shape);
    take->triangles += triangles;
    if (triangles == 0 || !pass_check_limit(pass, LIMIT_TRIANGLES, take->triangles, placed->node->span))
        return MODEL_NONE;
    take->losses[LOSS_PLANE] |= shape.type == SHAPE_PLANE;
    holds_add(&take->solids, &placed->solid->asset);
    Mesh *made = tessellate(shape);
    const Mesh *source = made ? made : shape.mesh;
    Form form = {mesh_placed_copy(source, placement), .can_refine = shape.type != SHAPE_CLOUD && !source->rest};
    mesh_destroy(made);
    const Mesh *mesh = form.mesh;
    form.topology = hash_bytes(hash_mix(mesh->point_count, !mesh->normals), mesh->triangles,
                               mesh->triangle_count * sizeof(Triangle));
    // Solids that were built apart may still be alike.
    uint64_t content = hash_bytes(form.topology, mesh->points, mesh->point_count * sizeof(Float3));
    content = hash_bytes(content, mesh->rest, mesh->point_count * sizeof(Float3));
    content = hash_bytes(content, mesh->normals, mesh->normals ? mesh->point_count * sizeof(Float3) : 0);
    content = hash_bytes(content, mesh->colors, mesh->colors ? mesh->point_count * sizeof(Float3) : 0);
    content = hash_bytes(content, mesh->uvs, mesh->uvs ? mesh->point_count * sizeof(Float2) : 0);
    known = map_find(&take->form_by_digest, content);
    size_t index = known ? known->number : take->forms.count;
    if (known) {
        mesh_destroy(form.mesh);
        take->triangles -= triangles;
    } else {
        array_push(&take->forms, form);
    }
    map_insert(&take->form_by_digest, content)->number = index;
    map_insert(&take->form_by_digest, digest)->number = index;
    return (int)index;
}
