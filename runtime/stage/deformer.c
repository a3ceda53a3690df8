#include "runtime/stage/deformer.h"

#include "lang/base/hash.h"
#include "runtime/geometry/deformation.h"
#include "runtime/geometry/field.h"
#include "runtime/stage/capture.h"
#include "runtime/stage/knot_solids.h"
#include "runtime/stage/mesh_node.h"
#include "runtime/stage/timed_shader.h"

// One of a node's two formulas, at one time. It is compiled only if something has to be built.
typedef struct {
    const Pass *pass;
    PropertyId id;
    Value value; // nil if the node does not set it
    int width;
    double time;
    uint64_t digest;
    TimedShader timed;
} Step;

typedef struct {
    const Context *context;
    const Node *node;
    Step displace, deform;
} Deformer;

static Step step_of(const Context *context, const Node *node, PropertyId id, int width) {
    Step step = {context->pass, id, node_value(node, id), width, context->time, .digest = id};
    if (!node_has_common(node, id)) return step;
    Scalar parts[3];
    value_spread(context->pass->vm, step.value, width, parts);
    step.digest = hash_bytes(id, parts, (size_t)width * sizeof *parts);
    if (value_inputs(step.value) & READS(TIME)) step.digest = hash_mix(step.digest, scalar(step.time).bits);
    return step;
}

// NULL for no step, and for one that is not set.
static const Shader *step_shader(Step *step) {
    if (!step || step->value.type == TYPE_NIL) return NULL;
    if (!step->timed.shader.tape) step->timed = timed_shader_create(step->pass, step->value, step->width, step->time);
    return &step->timed.shader;
}

static void step_free(Step *step) {
    if (step->timed.shader.tape) timed_shader_destroy(step->pass, &step->timed);
}

static bool report_fault(const Deformer *deformer, PropertyId id, Float3 where) {
    return pass_error(deformer->context->pass, node_span(deformer->node, id),
                      "`%s` is NaN or infinite where @pos is (%g, %g, %g),", property_specs[id].name, where.x + 0.0,
                      where.y + 0.0, where.z + 0.0);
}

static Solid *deformed_solid(const Deformer *deformer, const Placed *placed, Step *displace, Step *deform) {
    const Context *context = deformer->context;
    uint64_t digest = hash_bytes(placed->solid->digest, &placed->transform, sizeof placed->transform);
    digest = hash_mix(hash_mix(digest, displace ? displace->digest : 0), deform ? deform->digest : 0);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;

    Pool *pool = context->pass->studio->pool;
    Deformation deformation = {placed->transform, step_shader(displace), step_shader(deform)};
    Deformed result = mesh_deform(pool, placed->solid->shape.mesh, solid_seams(placed->solid, pool), &deformation);
    if (!result.mesh) {
        report_fault(deformer, result.culprit == deformation.deform ? Group_deform : Group_displace, result.where);
        return NULL;
    }
    solid = solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = result.mesh}, deformer->node);
    solid_borrow(solid, placed->solid);
    solid->is_tessellated = true;
    return solid;
}

// Either step may be NULL.
static bool apply_steps(const Deformer *deformer, Placed *placed, Step *displace, Step *deform) {
    placed->solid = deformed_solid(deformer, placed, displace, deform);
    placed->transform = AFFINE_IDENTITY;
    return placed->solid != NULL;
}

// `deform` poses the cage, and `displace` puts relief on the smooth surface.
static bool deform_cage(Deformer *deformer, Captive *cage) {
    Placed *placed = &cage->placed;
    if (!apply_steps(deformer, placed, NULL, &deformer->deform)) return false;
    placed->solid = mesh_node_subdivide(deformer->context, deformer->node, placed->solid);
    if (!placed->solid || !node_has_common(deformer->node, Group_displace)) return placed->solid != NULL;
    return captive_refine(cage) && apply_steps(deformer, placed, &deformer->displace, NULL);
}

// Runs a step at the centres of balls. One that is not set leaves `results` alone.
static bool run_at_centres(const Deformer *deformer, Step *step, const FieldPoints *centres, float *results) {
    const Shader *shader = step_shader(step);
    if (!shader) return true;
    size_t fault = field_run(step->pass->studio->pool, *shader, centres, step->width, results);
    return fault == centres->count || report_fault(deformer, step->id, centres->positions[fault]);
}

// The balls stay round: `deform` moves their centres, and `displace` adds to their radii. NULL on an error.
static Curves *moved_cloud(Deformer *deformer, const Placed *placed, const Affine *space) {
    const Curves *cloud = placed->solid->shape.curves;
    size_t count = cloud->knot_count;
    Float3 *centres = mem_alloc(count, sizeof *centres);
    for (size_t i = 0; i < count; i++)
        centres[i] = to_float3(affine_point(&placed->transform, knot_centre(cloud->knots[i])));
    Float3 *moved = mem_copy(centres, count, sizeof *moved);
    float *swellings = mem_zeroed(count, sizeof *swellings);
    FieldPoints inputs = {count, .positions = centres};
    bool ok = run_at_centres(deformer, &deformer->displace, &inputs, swellings) &&
              run_at_centres(deformer, &deformer->deform, &inputs, (float *)moved);
    Curves *result = ok ? cloud_like(cloud) : NULL;
    Affine back = affine_inverse(space);
    double stretch = affine_stretch(&placed->transform), per_stretch = 1 / affine_stretch(space);
    for (size_t i = 0; ok && i < count; i++) {
        double radius = cloud->knots[i].radius * stretch;
        result->knots[i] = knot_at(affine_point(&back, to_vec3(moved[i])),
                                   radius > 0 ? fmax(radius + swellings[i], 0) * per_stretch : 0);
    }
    free(swellings);
    free(moved);
    free(centres);
    return result;
}

static bool deform_cloud(Deformer *deformer, Placed *placed) {
    if (!placed->solid->shape.curves->knot_count) return true;
    uint64_t digest = hash_bytes(placed->solid->digest, &placed->transform, sizeof placed->transform);
    digest = hash_mix(hash_mix(digest, deformer->displace.digest), deformer->deform.digest);
    Affine space = cloud_space(&placed->transform);
    Solid *solid = solid_find(deformer->context, digest);
    if (!solid) {
        Curves *cloud = moved_cloud(deformer, placed, &space);
        if (!cloud) return false;
        solid = solid_add(deformer->context, digest, (Shape){SHAPE_CLOUD, .curves = cloud}, deformer->node);
        solid_borrow(solid, placed->solid);
    }
    placed->solid = solid;
    placed->transform = space;
    return true;
}

static bool deform_shape(Deformer *deformer, Captive *captive) {
    Placed *placed = &captive->placed;
    if (placed->solid->shape.type == SHAPE_CLOUD) return deform_cloud(deformer, placed);
    if (placed->solid->shape.type == SHAPE_PLANE)
        return pass_error(deformer->context->pass, placed->node->span,
                          "an endless Plane cannot be deformed or displaced: use a Rect");
    if (placed->node == deformer->node && mesh_node_defers_subdivision(placed->node))
        return deform_cage(deformer, captive);
    return apply_steps(deformer, placed, &deformer->displace, &deformer->deform);
}

static void capture_deformed(Capture *capture, const Context *context, const Node *node, WalkFilter filter) {
    capture_contents(capture, context, node, filter);
    Deformer deformer = {context, node, step_of(context, node, Group_displace, 1),
                         step_of(context, node, Group_deform, 3)};
    bool ok = !context->pass->failed;
    for (size_t i = 0; ok && i < capture->shapes.count; i++) ok = deform_shape(&deformer, &capture->shapes.items[i]);
    step_free(&deformer.displace);
    step_free(&deformer.deform);
}

void walk_deformed(const Context *context, const Node *node, Visitor *visitor) {
    Capture capture = {0};
    capture_deformed(&capture, context, node, visitor->filter);
    if (pass_recover(context->pass)) {
        Context frame = context_of_frame(context);
        capture_free(&capture);
        capture_deformed(&capture, &frame, node, visitor->filter);
    }
    for (size_t i = 0; i < capture.shapes.count && !context->pass->failed; i++)
        captive_visit(&capture.shapes.items[i], context, visitor);
    capture_free(&capture);
}
