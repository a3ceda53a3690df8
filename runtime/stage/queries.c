#include "runtime/stage/queries.h"

#include "runtime/stage/crowd_bounds.h"
#include "runtime/stage/per_frame.h"
#include "runtime/stage/shapes.h"

// A script may ask about a new shape on every turn of a loop, with no frame to tidy up after it.
static const size_t TRIM_AFTER_BYTES = (size_t)128 << 20;

bool walk_query(Vm *vm, const Node *node, Visitor *visitor) {
    Pass pass;
    Context root = pass_begin(&pass, vm, 0, 0);
    per_frame_expand(&root, node);
    walk_node(&root, node, visitor);
    // A query inside `per_frame` is in the middle of another walk, which still needs its assets.
    if (pass.studio->assets.bytes_since_trim > TRIM_AFTER_BYTES && !pass.studio->per_frame_calls)
        assets_trim(&pass.studio->assets, vm);
    return pass_end(&pass, node->span);
}

typedef struct {
    Visitor visitor;
    Bounds bounds;
} Measurer;

static void measure_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    (void)context;
    Bounds *bounds = &((Measurer *)visitor)->bounds;
    if (placed->solid->shape.type != SHAPE_CURVES) {
        solid_extend(placed->solid, &placed->transform, bounds);
        return;
    }
    Bounds centres = curves_bounds(placed->solid->shape.curves, &placed->transform, false);
    bounds_merge(bounds, &centres);
}

static bool measure_crowd(Visitor *visitor, const Context *context, const Crowd *crowd) {
    return crowd_extend(context, crowd, &AFFINE_IDENTITY, &((Measurer *)visitor)->bounds, 1);
}

bool query_bounds(Vm *vm, const Node *node, Bounds *bounds) {
    Measurer measurer = {{.shape = measure_shape, .crowd = measure_crowd, .measures_volumes = true}, BOUNDS_EMPTY};
    bool ok = walk_query(vm, node, &measurer.visitor);
    *bounds = measurer.bounds;
    return ok;
}

typedef struct {
    Visitor visitor;
    Vertices *vertices;
} Collector;

static void collect_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    Vertices *vertices = ((Collector *)visitor)->vertices;
    const Mesh *mesh = placed->solid->shape.mesh;
    if (placed->node->kind->id == KIND_Sphere && !context->is_pliant && !mesh) {
        Context pliant = *context;
        pliant.is_pliant = true;
        lower_shape(&pliant, placed->node, visitor);
        return;
    }
    const Curves *curves = placed->solid->shape.curves;
    size_t count = mesh ? mesh->point_count : curves ? curves->knot_count : 0;
    if (!pass_check_limit(context->pass, LIMIT_LIST, (double)(vertices->count + count), placed->node->span)) return;
    for (size_t i = 0; i < count; i++)
        array_push(vertices,
                   affine_point(&placed->transform, mesh ? to_vec3(mesh->points[i]) : knot_centre(curves->knots[i])));
}

bool query_points(Vm *vm, const Node *node, Vertices *vertices) {
    return walk_query(vm, node, &(Collector){{.shape = collect_shape}, vertices}.visitor);
}

typedef struct {
    Visitor visitor;
    Census census;
} Counter;

static void count_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    (void)context;
    Census *census = &((Counter *)visitor)->census;
    census->triangles += (double)solid_triangles(placed->solid);
    census->segments += (double)placed->segments;
    if (placed->solid->shape.type == SHAPE_CLOUD)
        census->particles += (double)placed->solid->shape.curves->knot_count;
    else
        census->instances += 1;
}

// A copy is one instance, however many shapes it has.
static bool count_crowd(Visitor *visitor, const Context *context, const Crowd *crowd) {
    Census *census = &((Counter *)visitor)->census;
    if (crowd->copies->owner->kind->id == KIND_Particles) census->particles += (double)crowd->copies->count;
    for (const Pose *pose = crowd->poses.items; pose < crowd->poses.items + crowd->poses.count; pose++) {
        Counter each = {.visitor = {.shape = count_shape, .crowd = count_crowd}};
        walk_pose(context, crowd, pose, &each.visitor);
        census->triangles += pose->uses * each.census.triangles;
        census->segments += pose->uses * each.census.segments;
        census->particles += pose->uses * each.census.particles;
        census->instances += pose->shapes > 0 ? pose->uses : 0;
    }
    return true;
}

bool query_count(Vm *vm, const Node *node, Census *census) {
    Counter counter = {.visitor = {.shape = count_shape, .crowd = count_crowd}};
    bool ok = walk_query(vm, node, &counter.visitor);
    *census = counter.census;
    return ok;
}
