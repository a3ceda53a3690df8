#include "runtime/geometry/builder.h"

#include "runtime/geometry/polygon.h"

void builder_point(MeshBuilder *builder, Vec3 position, Vec3 normal, double u, double v) {
    array_push(&builder->points, float3_add(to_float3(position), (Float3){0, 0, 0}));
    array_push(&builder->normals, to_float3(normal));
    array_push(&builder->uvs, (Float2){(float)u, (float)v});
}

// Returns the index of the first, for the caller to fill in.
static size_t add_triangles(MeshBuilder *builder, size_t count) {
    size_t first = builder->triangles.count;
    array_reserve(&builder->triangles, first + count);
    array_reserve(&builder->inner_edges, first + count);
    builder->triangles.count = builder->inner_edges.count = first + count;
    return first;
}

// As polygon_triangulate takes it.
static void builder_polygon(MeshBuilder *builder, const uint32_t *corners, size_t count) {
    size_t first = add_triangles(builder, count - 2);
    polygon_triangulate(builder->points.items, corners, count, &builder->triangles.items[first],
                        &builder->inner_edges.items[first]);
}

void builder_triangle(MeshBuilder *builder, uint32_t a, uint32_t b, uint32_t c) {
    builder_polygon(builder, (uint32_t[]){a, b, c}, 3);
}

static void builder_quad(MeshBuilder *builder, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    size_t first = add_triangles(builder, 2);
    quad_triangulate((uint32_t[]){a, b, c, d}, &builder->triangles.items[first], &builder->inner_edges.items[first]);
}

void builder_strip(MeshBuilder *builder, uint32_t lower, uint32_t upper, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) builder_quad(builder, lower + i, lower + i + 1, upper + i + 1, upper + i);
}

Mesh *builder_finish(MeshBuilder *builder) {
    size_t point_count = builder->points.count, triangle_count = builder->triangles.count;
    array_push(&builder->points, (Float3){0, 0, 0}); // the spare one
    Mesh *mesh = mem_alloc(1, sizeof *mesh);
    *mesh = (Mesh){.point_count = point_count,
                   .triangle_count = triangle_count,
                   .points = mem_resize(builder->points.items, point_count + 1, sizeof(Float3)),
                   .normals = mem_resize(builder->normals.items, point_count, sizeof(Float3)),
                   .uvs = mem_resize(builder->uvs.items, point_count, sizeof(Float2)),
                   .triangles = mem_resize(builder->triangles.items, triangle_count, sizeof(Triangle)),
                   .inner_edges = mem_resize(builder->inner_edges.items, triangle_count, sizeof(uint8_t))};
    *builder = (MeshBuilder){0};
    return mesh;
}
