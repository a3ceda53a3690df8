#include "runtime/stage/points_node.h"

#include "lang/base/hash.h"
#include "runtime/vm/collections.h"

static uint64_t digest_of(const Context *context, const Node *node) {
    static const PropertyId ids[] = {Points_points, Points_radius, Points_colors};
    uint64_t digest = KIND_Points;
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        Value value = node_value(node, ids[i]);
        if (value.type == TYPE_LIST)
            digest = hash_pointer(digest, value.list);
        else
            digest = hash_mix(digest, value.type == TYPE_NIL ? 0 : scalar(read_number(context, node, ids[i])).bits);
    }
    return node->traits & TRAIT_OWN_RESHAPING ? hash_mix(digest, scalar(context->time).bits) : digest;
}

static void read_balls(const Context *context, const Node *node, Curves *cloud) {
    const List *centres = node_value(node, Points_points).list;
    Value radii = node_value(node, Points_radius);
    Scalar radius = scalar(radii.type == TYPE_LIST ? 0 : read_number(context, node, Points_radius));
    for (size_t i = 0; i < cloud->knot_count && !context->pass->failed; i++) {
        if (radii.type == TYPE_LIST) read_value(context, node, Points_radius, list_get(radii.list, i), 1, &radius);
        Vec3 centre = read_item(context, node, Points_points, list_get(centres, i));
        if (vec3_length(centre) + radius.number > TRACE_REACH)
            pass_error(context->pass, node->span, "this Points is too large or too far away (the limit is %g metres)",
                       TRACE_REACH);
        cloud->knots[i] = knot_at(centre, radius.number);
    }
}

static void read_colors(const Context *context, const Node *node, Curves *cloud) {
    Value colors = node_value(node, Points_colors);
    if (colors.type != TYPE_LIST) return;
    cloud->colors = mem_alloc(cloud->knot_count, sizeof *cloud->colors);
    for (size_t i = 0; i < cloud->knot_count; i++)
        cloud->colors[i] = to_float3(read_item(context, node, Points_colors, list_get(colors.list, i)));
}

Solid *points_node_solid(const Context *context, const Node *node) {
    uint64_t digest = digest_of(context, node);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;
    Curves *cloud = cloud_create(list_count(node_value(node, Points_points).list));
    read_balls(context, node, cloud);
    read_colors(context, node, cloud);
    if (!context->pass->failed) return solid_add(context, digest, (Shape){SHAPE_CLOUD, .curves = cloud}, node);
    curves_destroy(cloud);
    return NULL;
}
