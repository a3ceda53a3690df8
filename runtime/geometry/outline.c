#include "runtime/geometry/outline.h"

#include "lang/base/map.h"
#include "runtime/geometry/region.h"
#include "runtime/geometry/shape.h"

void outline_close(Outline *outline) {
    size_t start = outline->ends.count ? array_last(&outline->ends) : 0;
    if (outline->points.count > start) array_push(&outline->ends, outline->points.count);
}

void outline_free(Outline *outline) {
    array_free(&outline->points);
    array_free(&outline->ends);
}

// A mesh, and how much of it is filled.
typedef struct {
    Mesh *mesh;
    const Region *region;
    Map rims; // by edge_key
    uint32_t points, triangles;
} Builder;

static uint64_t edge_key(uint32_t a, uint32_t b) { return a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a; }

static void add_point(Builder *builder, uint32_t index, float z, Float3 normal) {
    Float3 point = builder->region->points.items[index];
    builder->mesh->points[builder->points] = (Float3){point.x, point.y, z};
    if (builder->mesh->normals) builder->mesh->normals[builder->points] = normal;
    builder->points++;
}

static void add_triangle(Builder *builder, uint32_t first, Triangle triangle, unsigned inner_edges) {
    for (int i = 0; i < 3; i++) triangle.corners[i] += first;
    builder->mesh->inner_edges[builder->triangles] = (uint8_t)inner_edges;
    builder->mesh->triangles[builder->triangles++] = triangle;
}

// `facing` is 1 or -1, along Z.
static void add_cap(Builder *builder, float z, float facing) {
    const Region *region = builder->region;
    uint32_t first = builder->points;
    for (uint32_t i = 0; i < region->points.count; i++) add_point(builder, i, z, (Float3){0, 0, facing});
    for (size_t i = 0; i < region->triangles.count; i++) {
        const uint32_t *corners = region->triangles.items[i].corners;
        Triangle triangle = {{corners[0], corners[facing > 0 ? 1 : 2], corners[facing > 0 ? 2 : 1]}};
        unsigned inner_edges = i ? SAME_FACET : 0;
        for (int j = 0; j < 3; j++)
            if (!map_find(&builder->rims, edge_key(triangle.corners[j], triangle.corners[(j + 1) % 3])))
                inner_edges |= 1u << j;
        add_triangle(builder, first, triangle, inner_edges);
    }
}

static void add_side(Builder *builder, const Rim *rim, float half_depth) {
    uint32_t first = builder->points;
    for (int end = 0; end < 2; end++) {
        add_point(builder, rim->ends[end], half_depth, rim->normals[end]);
        add_point(builder, rim->ends[end], -half_depth, rim->normals[end]);
    }
    add_triangle(builder, first, (Triangle){{3, 0, 1}}, 1);
    add_triangle(builder, first, (Triangle){{0, 3, 2}}, 1 | SAME_FACET);
}

static void project_uvs(Mesh *mesh) {
    Bounds box = shape_bounds((Shape){SHAPE_MESH, .mesh = mesh}, &AFFINE_IDENTITY);
    Vec3 size = vec3_sub(box.max, box.min);
    mesh->uvs = mem_alloc(mesh->point_count, sizeof *mesh->uvs);
    for (size_t i = 0; i < mesh->point_count; i++) {
        Vec3 offset = vec3_sub(to_vec3(mesh->points[i]), box.min);
        mesh->uvs[i] =
            (Float2){size.x > 0 ? (float)(offset.x / size.x) : 0, size.y > 0 ? (float)(offset.y / size.y) : 0};
    }
}

static Mesh *region_mesh(const Region *region, float half_depth, double most_triangles) {
    size_t caps = half_depth > 0 ? 2 : 1, sides = half_depth > 0 ? region->rims.count : 0;
    size_t triangle_count = caps * region->triangles.count + 2 * sides;
    if ((double)triangle_count > most_triangles) return NULL;
    Mesh *mesh = mesh_create(caps * region->points.count + 4 * sides, triangle_count);
    mesh->inner_edges = mem_alloc(triangle_count, sizeof *mesh->inner_edges);
    if (sides) mesh->normals = mem_alloc(mesh->point_count, sizeof *mesh->normals);

    Builder builder = {.mesh = mesh, .region = region};
    for (size_t i = 0; i < region->rims.count; i++)
        map_insert(&builder.rims, edge_key(region->rims.items[i].ends[0], region->rims.items[i].ends[1]));
    add_cap(&builder, half_depth, 1);
    if (caps == 2) add_cap(&builder, -half_depth, -1);
    for (size_t i = 0; i < sides; i++) add_side(&builder, &region->rims.items[i], half_depth);
    map_free(&builder.rims);
    project_uvs(mesh);
    return mesh;
}

Mesh *outline_mesh(const Outline *outline, double depth, double most_triangles) {
    Region region = {0};
    bool fits = region_fill(&region, outline, most_triangles);
    Mesh *mesh = fits ? region_mesh(&region, (float)(depth / 2), most_triangles) : NULL;
    region_free(&region);
    return mesh;
}
