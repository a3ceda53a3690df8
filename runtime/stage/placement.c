#include "runtime/stage/placement.h"

// One definition serves both uses: only the way that properties are read differs.
typedef struct {
    const Context *context;
    const Node *node;
    bool as_signal;
} Reader;

typedef union {
    Scalar parts[MAX_WIDTH];
    SVec3 vector;
    SQuat quat;
    SAffine affine;
} Reading;

static Reading reading_of(const Reader *reader, PropertyId id, int width) {
    Reading reading;
    Value value = node_value(reader->node, id);
    if (reader->as_signal) {
        value_spread(reader->context->pass->vm, value, width, reading.parts);
        context_retime(reader->context, reading.parts, (size_t)width);
    } else {
        read_value(reader->context, reader->node, id, value, width, reading.parts);
    }
    return reading;
}

static SQuat read_rotation(const Reader *reader, Graph *graph, SVec3 centre, const SAffine *outer) {
    if (node_has_common(reader->node, Group_look_at)) {
        SVec3 target = reading_of(reader, Group_look_at, 3).vector, up = reading_of(reader, Group_up, 3).vector;
        if (outer) {
            SAffine inverse = saffine_inverse(graph, outer);
            target = saffine_point(graph, &inverse, target);
            up = saffine_vector(graph, &inverse, up);
        }
        return squat_look(graph, svec3_sub(graph, target, centre), reading_of(reader, Group_forward, 3).vector, up);
    }
    if (!node_has_common(reader->node, Group_rotate)) return (SQuat){scalar(1), scalar(0), scalar(0), scalar(0)};
    if (value_type(node_value(reader->node, Group_rotate)) == TYPE_QUAT)
        return reading_of(reader, Group_rotate, 4).quat;
    return squat_from_angles(graph, reading_of(reader, Group_rotate, 3).vector);
}

static SAffine placement(const Reader *reader) {
    Graph *graph = reader->context->pass->vm->graph;
    bool has_outer = node_has_common(reader->node, Group_transform);
    SAffine outer;
    if (has_outer) outer = reading_of(reader, Group_transform, MAX_WIDTH).affine;
    SVec3 pivot = reading_of(reader, Group_pivot, 3).vector;
    SVec3 centre = svec3_add(graph, reading_of(reader, Group_translate, 3).vector, pivot);
    SQuat rotation = read_rotation(reader, graph, centre, has_outer ? &outer : NULL);
    SAffine local = saffine_compose(graph, centre, rotation, reading_of(reader, Group_scale, 3).vector);
    if (node_has_common(reader->node, Group_pivot))
        local.origin = svec3_sub(graph, centre, saffine_vector(graph, &local, pivot));
    return has_outer ? saffine_mul(graph, &outer, &local) : local;
}

static Vec3 plain(SVec3 v) { return (Vec3){v.x.number, v.y.number, v.z.number}; }

Affine placement_now(const Context *context, const Node *node) {
    const uint64_t turns = 1u << Group_rotate | 1u << Group_look_at | 1u << Group_transform | 1u << Group_pivot;
    if (!(node->present & turns)) {
        Vec3 scale = node_has_common(node, Group_scale) ? read_vec3(context, node, Group_scale) : (Vec3){1, 1, 1};
        return (Affine){{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}, read_vec3(context, node, Group_translate)};
    }
    SAffine m = placement(&(Reader){context, node, false});
    Affine local = {plain(m.x), plain(m.y), plain(m.z), plain(m.origin)};
    if (affine_is_finite(&local)) return local;
    PropertyId cause = node_has_common(node, Group_look_at) ? Group_look_at : Group_rotate;
    pass_error(context->pass, node_span(node, cause), "`%s` gives no rotation", property_specs[cause].name);
    return AFFINE_IDENTITY;
}

SAffine placement_signal(const Context *context, const Node *node) { return placement(&(Reader){context, node, true}); }
