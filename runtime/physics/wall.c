#include "runtime/physics/wall.h"

enum { MOST_TRIANGLES = 8 };

static Vec3 placed_point(const Figure *figure, uint32_t point) {
    return affine_point(&figure->place, vec3_mul(to_vec3(figure->mesh->points[point]), figure->size));
}

static bool has_edge(const Mesh *mesh, uint32_t from, uint32_t to) {
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int c = 0; c < 3; c++)
            if (mesh->triangles[i].corners[c] == from && mesh->triangles[i].corners[(c + 1) % 3] == to) return true;
    return false;
}

static bool is_all_beyond(const Bounds *box, Vec3 point, Vec3 direction) {
    Vec3 least = {direction.x > 0 ? box->min.x : box->max.x, direction.y > 0 ? box->min.y : box->max.y,
                  direction.z > 0 ? box->min.z : box->max.z};
    return vec3_dot(direction, vec3_sub(least, point)) > 0;
}

// What is on the inner side of every edge of a flat mesh's rim is over the mesh.
static bool find_sheet(const Figure *figure, const Bounds *box, Wall *wall) {
    const Mesh *mesh = figure->mesh;
    if (!mesh->triangle_count || mesh->triangle_count > MOST_TRIANGLES) return false;
    const uint32_t *first = mesh->triangles[0].corners;
    Vec3 origin = placed_point(figure, first[0]);
    wall->normal = vec3_normalize(
        vec3_cross(vec3_sub(placed_point(figure, first[1]), origin), vec3_sub(placed_point(figure, first[2]), origin)));
    wall->offset = vec3_dot(wall->normal, origin);
    bool has_rim = false;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i / 3].corners;
        uint32_t from = corners[i % 3], to = corners[(i + 1) % 3];
        Vec3 point = placed_point(figure, from);
        if (fabs(vec3_dot(wall->normal, point) - wall->offset) > 1e-9) return false;
        if (has_edge(mesh, to, from)) continue;
        if (!is_all_beyond(box, point, vec3_cross(wall->normal, vec3_sub(placed_point(figure, to), point))))
            return false;
        has_rim = true;
    }
    return has_rim;
}

bool wall_from(const Obstacle *obstacle, const Bounds *box, Wall *wall) {
    const Figure *figure = &obstacle->after;
    *wall =
        (Wall){figure->place.y, vec3_dot(figure->place.y, figure->place.origin), figure->form == FIGURE_MESH, obstacle};
    return obstacle->is_still &&
           (figure->form == FIGURE_PLANE || (wall->has_two_sides && find_sheet(figure, box, wall)));
}
