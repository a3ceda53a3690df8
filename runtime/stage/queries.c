#include "runtime/stage/queries.h"

#include "runtime/stage/body_signal.h"
#include "runtime/stage/crowd_bounds.h"
#include "runtime/stage/per_frame.h"
#include "runtime/stage/placement.h"
#include "runtime/stage/poser.h"
#include "runtime/stage/shapes.h"

#include <string.h>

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

typedef ARRAY(const Node *) Path;

static Poser *poser_in(const Node *node) {
    return node->kind->id == KIND_Posed ? poser_of(node_value(node, Posed_poser)) : NULL;
}

static bool has_joint(const Node *node, const String *name, Suggestion *others) {
    if (!poser_in(node)) return false;
    const Skeleton *skeleton = poser_skeleton(poser_in(node));
    for (size_t i = 0; others && i < skeleton->joints.count; i++) suggest_offer(others, skeleton->joints.items[i].name);
    return skeleton_find(skeleton, name->chars) != NO_JOINT;
}

// Leaves the way down to the named node in `path`.
static bool find_named(const Node *node, const String *name, Path *path, Suggestion *others) {
    if (!(node->traits & TRAIT_NAME)) return false;
    array_push(path, node);
    if (has_joint(node, name, others)) return true;
    if (node_has_common(node, Group_name)) {
        const String *own = node_value(node, Group_name).string;
        if (string_equal(own, name)) return true;
        if (others) suggest_offer(others, own->chars);
    }
    for (uint32_t i = 0; i < node->child_count; i++)
        if (find_named(node->children[i], name, path, others)) return true;
    path->count--;
    return false;
}

// The Physics that a path has gone through.
typedef struct {
    const Node *node; // NULL until it has
    SAffine transform;
    Scalar clock;
    uint64_t path;
} Passage;

static bool follow_body(Vm *vm, const Passage *passage, SAffine *transform) {
    Lab *lab = lab_of(vm, passage->node);
    const Member *member = &lab->members.items[map_find(&lab->by_path, passage->path)->number];
    SAffine place;
    if (!body_signal(lab, member, passage->clock, &place)) return false;
    *transform = saffine_mul(vm->graph, &passage->transform, &place);
    return true;
}

static bool follow(Context *context, const Path *path, SAffine *transform) {
    Vm *vm = context->pass->vm;
    Passage passage = {0};
    *transform = placement_signal(context, path->items[0]);
    for (size_t i = 1; i < path->count; i++) {
        const Node *parent = path->items[i - 1], *node = path->items[i];
        if (parent->kind->id == KIND_Retimed) {
            Scalar clock;
            value_scalars(vm, node_value(parent, Retimed_time), &clock);
            context_retime(context, &clock, 1);
            context->clock = clock;
        }
        if (parent->kind->id == KIND_Physics) passage = (Passage){parent, *transform, context->clock, 0};
        passage.path = lab_path_to(passage.path, node);
        if (node->kind->id == KIND_Body && passage.node) {
            if (!follow_body(vm, &passage, transform)) return false;
        } else if (node_is_transformed(node)) {
            SAffine local = placement_signal(context, node);
            *transform = saffine_mul(vm->graph, transform, &local);
        }
    }
    return true;
}

// Goes on from the path's end to a node of the kind, if the end is nothing but a wrapping of one.
static bool unwrap(Path *path, KindId kind) {
    size_t count = path->count;
    for (const Node *node = array_last(path); node->kind->id != kind; node = array_last(path)) {
        if ((node->kind->id != KIND_Group && node->kind->id != KIND_Custom) || node->child_count != 1) {
            path->count = count;
            return false;
        }
        array_push(path, node->children[0]);
    }
    return true;
}

// `context` and `transform` are those of the Posed node.
static SAffine follow_joint(const Context *context, const SAffine *transform, Poser *poser, const String *name) {
    Graph *graph = context->pass->vm->graph;
    SAffine place = poser_locate(poser, graph, skeleton_find(poser_skeleton(poser), name->chars));
    Scalar parts[MAX_WIDTH];
    saffine_store(&place, parts);
    context_retime(context, parts, MAX_WIDTH);
    place = saffine_load(parts);
    return saffine_mul(graph, transform, &place);
}

bool query_locate(Vm *vm, const Node *node, const String *name, SAffine *transform) {
    Path path = {0};
    bool found = find_named(node, name, &path, NULL);
    if (found) {
        const Node *named = array_last(&path);
        if (named->kind->id == KIND_Custom && !unwrap(&path, KIND_Body)) array_push(&path, named->children[0]);
        // The pass is not ended, since the answer is among its temporaries.
        Pass pass;
        Context root = pass_begin(&pass, vm, 0, 0);
        found = follow(&root, &path, transform);
        if (found && has_joint(named, name, NULL)) *transform = follow_joint(&root, transform, poser_in(named), name);
    } else {
        Suggestion suggestion = {.word = name->chars};
        find_named(node, name, &path, &suggestion);
        vm_error_at(vm, vm_argument_span(vm, 1), "nothing in this %s is named \"%s\"", node_kind_name(node),
                    name->chars);
        suggest_hint(&suggestion, vm->host.diags);
        if (!suggestion.best && (node->traits & TRAIT_PER_FRAME))
            diag_hint(vm->host.diags, "`locate` cannot see into `per_frame`: use it inside the function");
    }
    array_free(&path);
    return found;
}

static void place_impact(Graph *graph, const SAffine *formula, Impact *impact) {
    Scalar parts[MAX_WIDTH];
    double numbers[MAX_WIDTH];
    saffine_store(formula, parts);
    for (int i = 0; i < MAX_WIDTH; i++) numbers[i] = scalar_at(graph, parts[i], impact->time);
    Affine transform;
    memcpy(&transform, numbers, sizeof transform);
    impact->point = affine_point(&transform, impact->point);
    impact->normal = affine_normal(&transform, impact->normal);
}

bool query_impacts(Vm *vm, const Node *node, const String *name, double until, Impacts *impacts) {
    Path path = {0};
    array_push(&path, node);
    Pass pass;
    Context root = pass_begin(&pass, vm, 0, 0);
    SAffine transform;
    bool ok = unwrap(&path, KIND_Physics);
    if (!ok) vm_error_at(vm, vm_argument_span(vm, 0), "`impacts` needs a Physics, not this %s", node_kind_name(node));
    ok = ok && follow(&root, &path, &transform) &&
         bodies_impacts(lab_of(vm, array_last(&path)), name, vm_argument_span(vm, 1), until, impacts);
    for (size_t i = 0; ok && i < impacts->count; i++) place_impact(vm->graph, &transform, &impacts->items[i]);
    array_free(&path);
    return pass_end(&pass, node->span) && ok;
}
