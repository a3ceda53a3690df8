#include "runtime/stage/shapes.h"

#include "lang/base/hash.h"
#include "runtime/geometry/primitives.h"
#include "runtime/stage/mesh_node.h"
#include "runtime/stage/points_node.h"

// The one solid that every node of a kind shares.
static Solid *unit_solid(const Context *context, const Node *node, ShapeType type, Mesh *(*build)(void)) {
    uint64_t digest = hash_pointer(0, node->kind);
    Solid *solid = solid_find(context, digest);
    return solid ? solid : solid_add(context, digest, (Shape){type, build ? build() : NULL}, NULL);
}

void lower_shape(const Context *context, const Node *node, Visitor *visitor) {
    Vec3 size = {1, 1, 1};
    Solid *solid = NULL;
    switch (node->kind->id) {
    case KIND_Sphere:
        size = read_vec3(context, node, Sphere_radius);
        solid = unit_solid(context, node, SHAPE_SPHERE, NULL);
        break;
    case KIND_Box:
        size = read_vec3(context, node, Box_size);
        solid = unit_solid(context, node, SHAPE_MESH, mesh_box);
        break;
    case KIND_Cylinder:
        size = read_vec3(context, node, Cylinder_radius);
        size.y = read_number(context, node, Cylinder_height);
        solid = unit_solid(context, node, SHAPE_MESH, mesh_cylinder);
        break;
    case KIND_Rect:
        size = read_vec3(context, node, Rect_size);
        size = (Vec3){size.x, 1, size.y};
        solid = unit_solid(context, node, SHAPE_MESH, mesh_rect);
        break;
    case KIND_Volume:
        if (!visitor->measures_volumes) return;
        size = read_vec3(context, node, Volume_size);
        solid = unit_solid(context, node, SHAPE_MESH, mesh_box);
        break;
    case KIND_Plane: solid = unit_solid(context, node, SHAPE_PLANE, NULL); break;
    case KIND_Points: lower_points(context, node, unit_solid(context, node, SHAPE_SPHERE, NULL), visitor); return;
    case KIND_Mesh: solid = mesh_node_subdivide(context, node, mesh_node_cage(context, node)); break;
    default: return;
    }
    walk_solid(context, node, solid, size, visitor);
}
