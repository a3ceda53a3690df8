#include "runtime/geometry/mesh.h"

#include "lang/base/memory.h"
#include "runtime/geometry/polygon.h"

#include <string.h>

Mesh *mesh_create(size_t point_count, size_t triangle_count) {
    Mesh *mesh = mem_alloc(1, sizeof *mesh);
    *mesh = (Mesh){.point_count = point_count,
                   .triangle_count = triangle_count,
                   .points = mem_zeroed(point_count + 1, sizeof(Float3)),
                   .triangles = mem_zeroed(triangle_count, sizeof(Triangle))};
    return mesh;
}

Mesh *mesh_from_faces(const Float3 *points, size_t point_count, Faces faces) {
    size_t triangle_count = 0;
    for (size_t i = 0; i < faces.count; i++) triangle_count += faces.sizes[i] - 2;
    Mesh *mesh = mesh_create(point_count, triangle_count);
    if (point_count) memcpy(mesh->points, points, point_count * sizeof *points);
    mesh->inner_edges = mem_alloc(triangle_count, sizeof *mesh->inner_edges);

    const uint32_t *corners = faces.corners;
    for (size_t i = 0, made = 0; i < faces.count; i++) {
        polygon_triangulate(points, corners, faces.sizes[i], &mesh->triangles[made], &mesh->inner_edges[made]);
        corners += faces.sizes[i];
        made += faces.sizes[i] - 2;
    }
    return mesh;
}

void mesh_destroy(Mesh *mesh) {
    if (!mesh) return;
    free(mesh->points);
    free(mesh->normals);
    free(mesh->to_own);
    if (!mesh->lender) {
        free(mesh->uvs);
        free(mesh->colors);
        free(mesh->rest);
    }
    if (!mesh->lender || mesh->triangles != mesh->lender->triangles) {
        free(mesh->triangles);
        free(mesh->inner_edges);
    }
    free(mesh);
}

static void add_corner_normals(Mesh *mesh, const uint32_t corners[3]) {
    Vec3 edges[3];
    for (int i = 0; i < 3; i++)
        edges[i] = vec3_sub(to_vec3(mesh->points[corners[(i + 1) % 3]]), to_vec3(mesh->points[corners[i]]));
    Vec3 normal = vec3_cross(edges[0], edges[1]);
    double twice_area = vec3_length(normal);
    if (!(twice_area > 0)) return;
    for (int i = 0; i < 3; i++) {
        double angle = atan2(twice_area, -vec3_dot(edges[i], edges[(i + 2) % 3]));
        Float3 *sum = &mesh->normals[corners[i]];
        *sum = float3_add(*sum, to_float3(vec3_scale(normal, angle / twice_area)));
    }
}

void mesh_smooth(Mesh *mesh) {
    free(mesh->normals);
    mesh->normals = mem_zeroed(mesh->point_count, sizeof(Float3));
    for (size_t i = 0; i < mesh->triangle_count; i++) add_corner_normals(mesh, mesh->triangles[i].corners);
    for (size_t i = 0; i < mesh->point_count; i++) mesh->normals[i] = float3_normalize(mesh->normals[i]);
}

static bool has_corner(const Triangle *triangles, size_t count, uint32_t corner) {
    for (size_t i = 0; i < count; i++)
        for (int j = 0; j < 3; j++)
            if (triangles[i].corners[j] == corner) return true;
    return false;
}

bool mesh_same_topology(const Mesh *a, const Mesh *b) {
    if (a == b) return true;
    if (a->point_count != b->point_count || a->triangle_count != b->triangle_count || !a->normals != !b->normals)
        return false;
    if (a->lender && a->lender == b->lender) return true;
    for (size_t first = 0, end; first < a->triangle_count; first = end) {
        end = first + 1;
        while (end < a->triangle_count && a->inner_edges && (a->inner_edges[end] & SAME_FACET)) end++;
        for (size_t i = first; i < end; i++)
            for (int j = 0; j < 3; j++) {
                uint32_t corner = b->triangles[i].corners[j];
                if (corner != a->triangles[i].corners[j] && !has_corner(&a->triangles[first], end - first, corner))
                    return false;
            }
    }
    return true;
}

Affine *mesh_way_back(const Mesh *mesh, const Affine *placement) {
    if (!isnormal(affine_determinant(placement))) return NULL;
    Affine back = affine_inverse(placement);
    if (mesh->to_own) back = affine_mul(mesh->to_own, &back);
    return mem_copy(&back, 1, sizeof back);
}
