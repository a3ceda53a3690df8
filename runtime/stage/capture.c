#include "runtime/stage/capture.h"

#include "lang/base/hash.h"
#include "runtime/geometry/refine.h"
#include "runtime/stage/fineness.h"
#include "runtime/stage/knot_solids.h"
#include "runtime/stage/mesh_node.h"
#include "runtime/stage/shapes.h"

typedef struct {
    Visitor visitor;
    Capture *capture;
    const Node *cage; // a Mesh that has yet to be subdivided, whose shape refining would change; or NULL
    Span span;
} Captor;

static Solid *refined_solid(const Captive *captive, const Gauge *gauge, uint64_t digest) {
    const Context *context = &captive->context;
    const Solid *coarse = captive->placed.solid;
    double most = context->pass->vm->host.limits->most[LIMIT_TRIANGLES];
    double triangles = mesh_refined_triangles(coarse->shape.mesh, gauge, most);
    if (!pass_check_limit(context->pass, LIMIT_TRIANGLES, triangles, captive->placed.node->span)) return NULL;
    Solid *fine = solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh_refine(coarse->shape.mesh, gauge)}, NULL);
    fine->asset.source = value_retain(coarse->asset.source);
    fine->is_tessellated = true;
    return fine;
}

// The longest edge, or 0 to leave the mesh alone. Outlines are built with the fewest triangles, so they choose one.
static double detail_of(const Captive *captive, const Affine *m) {
    const Placed *placed = &captive->placed;
    bool is_outline = placed->node->kind->id == KIND_Extrude || placed->node->kind->id == KIND_Text;
    if (captive->context.detail > 0 || !is_outline || !solid_triangles(placed->solid)) return captive->context.detail;
    Vec3 size = vec3_sub(placed->solid->bounds.max, placed->solid->bounds.min);
    double longest = fmax(size.x * vec3_length(m->x), fmax(size.y * vec3_length(m->y), size.z * vec3_length(m->z)));
    return sqrt(2) * longest / SOLID_CELLS;
}

// Segments are long and straight, so curves that will be bent choose a detail if there is none.
static Solid *captive_tubes(const Captive *captive) {
    const Context *context = &captive->context;
    const Placed *placed = &captive->placed;
    Affine steady = context_steadied(context, &placed->transform);
    double stretch = affine_stretch(&steady),
           size = vec3_length(vec3_sub(placed->solid->bounds.max, placed->solid->bounds.min));
    if (context->detail > 0 && stretch > 0) return tubes_solid(context, placed, (float)(context->detail / stretch));
    // A power of two, which holds through a shutter while the curves grow.
    return tubes_solid(context, placed,
                       context->is_pliant && isnormal(size) ? exp2(ceil(log2(size))) / SOLID_CELLS : 0);
}

bool captive_refine(Captive *captive) {
    Solid *solid = captive->placed.solid;
    if (solid->shape.type == SHAPE_CURVES) return (captive->placed.solid = captive_tubes(captive)) != NULL;
    if (!solid->shape.mesh || solid->is_tessellated) return true;
    Affine steady = context_steadied(&captive->context, &captive->placed.transform);
    double detail = detail_of(captive, &steady);
    if (!(detail > 0)) return true;
    Gauge gauge = gauge_of(&steady, detail);
    uint64_t digest = hash_bytes(hash_mix(solid->digest, Group_detail), &gauge, sizeof gauge);
    solid = solid_find(&captive->context, digest);
    captive->placed.solid = solid ? solid : refined_solid(captive, &gauge, digest);
    return captive->placed.solid != NULL;
}

static void capture_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    Captor *captor = (Captor *)visitor;
    Capture *capture = captor->capture;
    Captive captive = {*placed, *context};
    captive.context.paint = *placed->paint;
    captive.placed.paint = NULL;
    if (placed->node != captor->cage && !captive_refine(&captive)) return;
    holds_add(&capture->holds, &captive.placed.solid->asset);
    capture->triangles += (double)solid_triangles(captive.placed.solid);
    if (pass_check_limit(context->pass, LIMIT_TRIANGLES, capture->triangles, captor->span))
        array_push(&capture->shapes, captive);
}

static Context pliant_root(const Context *context) {
    Context root = context_own_space(context);
    root.is_pliant = true;
    return root;
}

void capture_node(Capture *capture, const Context *parent, const Node *node, WalkFilter filter) {
    Captor captor = {{.filter = filter, .shape = capture_shape}, capture, NULL, node->span};
    Context root = pliant_root(parent);
    walk_node(&root, node, &captor.visitor);
}

static void capture_uncut_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    if (placed->node->kind->id != KIND_Sphere || placed->solid->shape.mesh) {
        capture_shape(visitor, context, placed);
        return;
    }
    Context pliant = *context;
    pliant.is_pliant = true;
    lower_shape(&pliant, placed->node, visitor);
}

void capture_uncut(Capture *capture, const Context *parent, const Node *node) {
    Captor captor = {{.filter = WALK_ALL, .shape = capture_uncut_shape}, capture, NULL, node->span};
    Context root = pliant_root(parent);
    root.is_pliant = false;
    root.detail = 0;
    walk_node(&root, node, &captor.visitor);
}

void capture_contents(Capture *capture, const Context *context, const Node *node, WalkFilter filter) {
    const Node *cage = mesh_node_defers_subdivision(node) ? node : NULL;
    Captor captor = {{.filter = filter, .shape = capture_shape}, capture, cage, node->span};
    Context root = pliant_root(context);
    walk_undeformed(&root, node, &captor.visitor);
}

void captive_visit(const Captive *captive, const Context *context, Visitor *visitor) {
    Context own = captive->context;
    own.transform = affine_mul(&context->transform, &own.transform);
    own.is_pliant = context->is_pliant;
    own.has_drifted = context->has_drifted;
    own.steadying = context->steadying;
    own.detail = context_detail_from(context, own.detail);
    Placed placed = captive->placed;
    placed.transform = affine_mul(&context->transform, &placed.transform);
    placed.paint = &own.paint;
    visitor->shape(visitor, &own, &placed);
}

void capture_free(Capture *capture) {
    array_free(&capture->shapes);
    holds_release(&capture->holds);
    capture->triangles = 0;
}
