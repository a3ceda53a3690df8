#include "runtime/stage/points_node.h"

#include "runtime/vm/collections.h"

// The node's paint, with one point's colour for @color.
static void paint_point(const Context *context, const Node *node, Value color, Paint *paint) {
    Substitution own = {.inputs = READS(COLOR)};
    read_value(context, node, Points_colors, color, 3, own.values[INPUT_COLOR]);
    graph_substitute(context->pass->vm->graph, &own, context->paint.color, 3, paint->color);
}

void lower_points(const Context *context, const Node *node, Solid *ball, Visitor *visitor) {
    const List *centres = node_value(node, Points_points).list;
    Value radii = node_value(node, Points_radius), colors = node_value(node, Points_colors);
    Context point = *context;
    for (size_t i = 0; i < list_count(centres) && !context->pass->failed; i++) {
        Vec3 size = read_item(context, node, Points_radius, radii.type == TYPE_LIST ? list_get(radii.list, i) : radii);
        Vec3 centre = read_item(context, node, Points_points, list_get(centres, i));
        point.transform.origin = affine_point(&context->transform, centre);
        if (colors.type == TYPE_LIST && !context->pass->is_sample)
            paint_point(context, node, list_get(colors.list, i), &point.paint);
        walk_solid(&point, node, ball, size, visitor);
    }
}
