#include "runtime/stage/lod_node.h"

#include "runtime/vm/collections.h"

uint32_t lod_level(const Context *context, const Node *node) {
    if (!(context->eye.scale > 0)) return 0;
    context->pass->has_used_eye = true;
    // The frame's own time decides, so that the choice holds through a shutter.
    Context frame = context_of_frame(context);
    Vec3 origin = context_steadied(context, &context->transform).origin;
    double distance = context->eye.scale * vec3_length(vec3_sub(origin, context->eye.position));
    Value distances = node_value(node, Lod_distances);
    uint32_t count = distances.type == TYPE_LIST ? (uint32_t)list_count(distances.list) : 1, level = 0;
    for (; level < count; level++) {
        Scalar limit;
        Value item = distances.type == TYPE_LIST ? list_get(distances.list, level) : distances;
        read_value(&frame, node, Lod_distances, item, 1, &limit);
        if (distance < limit.number) break;
    }
    return level;
}
