#include "runtime/stage/instances_node.h"

#include "lang/base/arena.h"
#include "lang/base/hash.h"
#include "runtime/geometry/field.h"
#include "runtime/signal/algebra.h"
#include "runtime/stage/ground.h"
#include "runtime/stage/timed_shader.h"

typedef struct {
    const Context *context;
    const Node *node;
    FieldPoints points; // at the context's time
    FieldPoints frame_points;
    Arena arena; // holds the arrays of the Copies
} Reader;

static void fill_indexes(const void *context, size_t first, size_t count, FieldBatch *batch) {
    (void)context;
    for (size_t i = 0; i < count; i++) batch->rows[INPUT_INDEX][0][i] = (float)(first + i);
}

static bool find_points(const Context *context, const Node *node, FieldPoints *points) {
    Context frame = context_of_frame(context);
    double most = context->pass->vm->host.limits->most[LIMIT_INSTANCES];
    bool fills = !node_property(node, Instances_count);
    double count = fills ? fmin(most + 1, UINT32_MAX) : floor(read_number(&frame, node, Instances_count));
    Span span = node_span(node, fills ? Instances_spacing : Instances_count);
    if (!fills && !pass_check_limit(context->pass, LIMIT_INSTANCES, count, span)) return false;
    if (count > UINT32_MAX) return pass_error(context->pass, span, "%.14g copies are too many to number", count);
    *points = (FieldPoints){(size_t)count, .fill = fill_indexes};
    if (!node_property(node, Instances_on)) return true;
    const Ground *ground = ground_of(context, node, points->count);
    if (!ground) return false;
    *points = (FieldPoints){ground->count, ground->positions, ground->normals, .fill = fill_indexes};
    return pass_check_limit(context->pass, LIMIT_INSTANCES, (double)ground->count, span);
}

// The property's components for each copy, side by side; or NULL with an error.
static float *read_column(Reader *reader, PropertyId id, int width, bool at_frame) {
    Pass *pass = reader->context->pass;
    if (pass->failed) return NULL;
    const FieldPoints *points = at_frame ? &reader->frame_points : &reader->points;
    float *values = arena_alloc(&reader->arena, points->count, (size_t)width * sizeof *values);
    double time = at_frame ? reader->context->frame_time : reader->context->time;
    TimedShader timed = timed_shader_create(pass, node_value(reader->node, id), width, time);
    size_t fault = field_run(pass->studio->pool, timed.shader, points, width, values);
    timed_shader_destroy(pass, &timed);
    if (fault == points->count) return values;
    pass_error(pass, node_span(reader->node, id), "`%s` is NaN or infinite where @index is %zu",
               property_specs[id].name, fault);
    return NULL;
}

static SVec3 formula_of(const Reader *reader, PropertyId id) {
    Scalar parts[3];
    value_spread(reader->context->pass->vm, node_value(reader->node, id), 3, parts);
    return svec3_load(parts);
}

static SQuat rotation_of(const Reader *reader) {
    Vm *vm = reader->context->pass->vm;
    Scalar parts[MAX_WIDTH];
    if (value_scalars(vm, node_value(reader->node, Instances_rotation), parts) == 4) return squat_load(parts);
    return squat_from_angles(vm->graph, svec3_load(parts));
}

static const Placement *read_transforms(Reader *reader) {
    Pass *pass = reader->context->pass;
    Graph *graph = pass->vm->graph;
    SVec3 place = {s_input(graph, INPUT_POS, 0), s_input(graph, INPUT_POS, 1), s_input(graph, INPUT_POS, 2)};
    SAffine formula = saffine_compose(graph, svec3_add(graph, place, formula_of(reader, Instances_position)),
                                      rotation_of(reader), formula_of(reader, Instances_scaling));
    Placement *transforms = arena_alloc(&reader->arena, reader->points.count, sizeof *transforms);
    size_t fault = run_transforms(pass, &formula, reader->context->time, &reader->points, transforms);
    if (fault == reader->points.count) return transforms;
    read_column(reader, Instances_position, 3, false);
    read_column(reader, Instances_scaling, 3, false);
    pass_error(pass, node_span(reader->node, Instances_rotation), "`rotation` gives no rotation where @index is %zu",
               fault);
    return NULL;
}

static const uint32_t *read_variants(Reader *reader) {
    uint32_t choices = reader->node->child_count;
    const float *given =
        node_property(reader->node, Instances_variant) ? read_column(reader, Instances_variant, 1, true) : NULL;
    uint64_t seed = hash_mix(1, scalar(read_number(reader->context, reader->node, Instances_seed) + 0.0).bits);
    uint32_t *variants = arena_alloc(&reader->arena, reader->points.count, sizeof *variants);
    for (size_t i = 0; i < reader->points.count; i++)
        variants[i] =
            given ? (uint32_t)floored_mod(floorf(given[i]), choices) : (uint32_t)(hash_mix(seed, i) % choices);
    return variants;
}

static const Badge *read_badges(Reader *reader) {
    const float *tints = read_column(reader, Instances_tint, 3, false);
    Badge *badges = tints ? arena_alloc(&reader->arena, reader->points.count, sizeof *badges) : NULL;
    for (size_t i = 0; badges && i < reader->points.count; i++)
        badges[i] = (Badge){{tints[3 * i], tints[3 * i + 1], tints[3 * i + 2]}, .index = (float)i};
    return badges;
}

// False with an error, or if there are no copies.
static bool read_copies(Reader *reader, Copies *copies) {
    const Context *context = reader->context;
    const Node *node = reader->node;
    Context frame = context_of_frame(context);
    if (!find_points(&frame, node, &reader->frame_points) || !find_points(context, node, &reader->points)) return false;
    if (reader->points.count != reader->frame_points.count) reader->points = reader->frame_points;
    if (!reader->points.count) return false;
    *copies = (Copies){node,
                       node->children,
                       node->child_count,
                       reader->points.count,
                       read_transforms(reader),
                       .phases = (size_t)read_number(context, node, Instances_phases),
                       .is_tinted = node_property(node, Instances_tint) != NULL};
    if (context->pass->is_sample && (node->traits & TRAIT_LOD)) {
        Reader still = {&frame, node, reader->frame_points, reader->frame_points, reader->arena};
        copies->frame_transforms = read_transforms(&still);
        reader->arena = still.arena;
    }
    copies->variant_of = read_variants(reader);
    if (copies->is_tinted && !context->pass->is_sample) copies->badges = read_badges(reader);
    if (node_property(node, Instances_delay)) copies->delays = read_column(reader, Instances_delay, 1, true);
    return !context->pass->failed;
}

void lower_instances(const Context *context, const Node *node, Visitor *visitor) {
    Reader reader = {.context = context, .node = node};
    Copies copies;
    if (read_copies(&reader, &copies)) walk_copies(context, &copies, visitor);
    arena_release(&reader.arena);
}

void instances_visit(const Context *context, const Node *node, uint32_t traits, NodeVisit *visit, void *state) {
    Context frame = context_of_frame(context);
    Reader reader = {.context = context, .node = node};
    Copies copies;
    bool any = read_copies(&reader, &copies);
    if (pass_recover(context->pass)) {
        reader.context = &frame;
        any = read_copies(&reader, &copies);
    }
    if (any) copies_visit(context, &copies, traits, visit, state);
    arena_release(&reader.arena);
}
