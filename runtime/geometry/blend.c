#include "runtime/geometry/blend.h"

#include "lang/base/memory.h"

typedef struct {
    const BlendShape *shapes;
    size_t count;
    Mesh *mesh;
} Blend;

bool mesh_can_blend(const Mesh *a, const Mesh *b) {
    Mesh shaded_alike = *b;
    shaded_alike.normals = a->normals;
    return a == b || mesh_same_topology(a, &shaded_alike);
}

static void blend_points(void *context, size_t first, size_t end) {
    const Blend *blend = context;
    for (size_t i = first; i < end; i++) {
        Vec3 sum = {0, 0, 0};
        for (const BlendShape *shape = blend->shapes; shape < blend->shapes + blend->count; shape++)
            if (shape->weight != 0)
                sum = vec3_step(sum, affine_point(&shape->placement, to_vec3(shape->mesh->points[i])), shape->weight);
        blend->mesh->points[i] = to_float3(sum);
    }
}

static void add_attributes(Mesh *mesh, const Mesh *base, const Mesh *target, float weight) {
    for (size_t i = 0; base->colors && target->colors && i < mesh->point_count; i++)
        mesh->colors[i] = float3_step(mesh->colors[i], float3_sub(target->colors[i], base->colors[i]), weight);
    for (size_t i = 0; base->uvs && target->uvs && i < mesh->point_count; i++) {
        mesh->uvs[i].x += weight * (target->uvs[i].x - base->uvs[i].x);
        mesh->uvs[i].y += weight * (target->uvs[i].y - base->uvs[i].y);
    }
}

static bool shades_like_base(const BlendShape *shape, const BlendShape *base) {
    return !shape->seams || shape->seams == base->seams;
}

// A mean of the shapes' own normals would not be square to the blended surface. So each shape's normals are first
// turned with the surface, and the mean only settles how they lean: at creases, or where they were given by hand.
static void blend_normals(Pool *pool, const Blend *blend) {
    const BlendShape *base = blend->shapes, *end = base + blend->count;
    Mesh *mesh = blend->mesh;
    bool is_mirrored = base->mesh->lender && base->mesh->triangles != base->mesh->lender->triangles;
    mesh->normals = mem_alloc(mesh->point_count, sizeof *mesh->normals);
    seams_normals(base->seams, pool, mesh->points, is_mirrored, mesh->normals);

    double total = 0;
    for (const BlendShape *shape = base; shape < end; shape++)
        if (shades_like_base(shape, base)) total += fmax(shape->weight, 0);
    for (const BlendShape *shape = base; shape < end; shape++) {
        if (shades_like_base(shape, base) || shape->weight <= 0) continue;
        Float3 *own = mem_alloc(mesh->point_count, sizeof *own);
        seams_normals(shape->seams, pool, mesh->points, is_mirrored, own);
        total += shape->weight;
        float share = (float)(shape->weight / total);
        for (size_t i = 0; i < mesh->point_count; i++) {
            float side = float3_dot(own[i], mesh->normals[i]) < 0 ? -1 : 1; // its triangles may wind the other way
            mesh->normals[i] = float3_step(float3_scale(mesh->normals[i], 1 - share), own[i], side * share);
        }
        free(own);
    }
    for (size_t i = 0; i < mesh->point_count; i++) mesh->normals[i] = float3_normalize(mesh->normals[i]);
}

Mesh *mesh_blend(Pool *pool, const BlendShape *shapes, size_t count) {
    const Mesh *base = shapes->mesh;
    Mesh *mesh = mem_alloc(1, sizeof *mesh);
    *mesh = (Mesh){.point_count = base->point_count,
                   .triangle_count = base->triangle_count,
                   .points = mem_zeroed(base->point_count + 1, sizeof *mesh->points),
                   .uvs = mem_copy_if_any(base->uvs, base->point_count, sizeof *base->uvs),
                   .colors = mem_copy_if_any(base->colors, base->point_count, sizeof *base->colors),
                   .rest = mem_copy(mesh_rest(base), base->point_count, sizeof *base->rest),
                   .triangles = mem_copy(base->triangles, base->triangle_count, sizeof *base->triangles),
                   .inner_edges = mem_copy_if_any(base->inner_edges, base->triangle_count, sizeof *base->inner_edges),
                   .to_own = mesh_way_back(base, &shapes->placement)};
    Blend blend = {shapes, count, mesh};
    pool_run_ranges(pool, mesh->point_count, blend_points, &blend);
    for (size_t i = 1; i < count; i++)
        if (shapes[i].weight != 0) add_attributes(mesh, base, shapes[i].mesh, (float)shapes[i].weight);
    if (base->normals) blend_normals(pool, &blend);
    return mesh;
}
