#include "runtime/stage/shapes.h"

#include "runtime/stage/implicit_node.h"
#include "runtime/stage/instances_node.h"
#include "runtime/stage/mesh_node.h"
#include "runtime/stage/model_node.h"
#include "runtime/stage/particles_node.h"
#include "runtime/stage/points_node.h"
#include "runtime/stage/primitive_node.h"
#include "runtime/stage/surface_node.h"
#include "runtime/stage/swept_nodes.h"
#include "runtime/stage/text_node.h"
#include "runtime/stage/turtle_node.h"

void lower_shape(const Context *context, const Node *node, Visitor *visitor) {
    Vec3 size = {1, 1, 1};
    Solid *solid = NULL;
    switch (node->kind->id) {
    case KIND_Sphere:
    case KIND_Box:
    case KIND_Cylinder:
    case KIND_Cone:
    case KIND_Capsule:
    case KIND_Torus:
    case KIND_Rect:
    case KIND_Disc:
    case KIND_Plane: solid = primitive_node_solid(context, node, &size); break;
    case KIND_Surface: solid = surface_node_solid(context, node); break;
    case KIND_Tube: solid = tube_node_solid(context, node); break;
    case KIND_Lathe: solid = lathe_node_solid(context, node); break;
    case KIND_Extrude: solid = extrude_node_solid(context, node, &size); break;
    case KIND_Smoke:
    case KIND_Volume:
        if (visitor->measures_volumes) solid = primitive_node_solid(context, node, &size);
        break;
    case KIND_Implicit: solid = implicit_node_solid(context, node); break;
    case KIND_Points: solid = points_node_solid(context, node); break;
    case KIND_Turtle: lower_turtle(context, node, visitor); return;
    case KIND_Instances: lower_instances(context, node, visitor); return;
    case KIND_Particles: lower_particles(context, node, visitor); return;
    case KIND_Text: solid = text_node_solid(context, node, &size); break;
    case KIND_Mesh:
        solid = mesh_node_cage(context, node);
        if (!mesh_node_defers_subdivision(node)) solid = mesh_node_subdivide(context, node, solid);
        break;
    case KIND_ModelPart: solid = model_part_solid(context, node); break;
    default: return;
    }
    walk_solid(context, node, solid, size, visitor);
}
