#include "runtime/stage/morph_node.h"

#include "lang/base/hash.h"
#include "runtime/geometry/blend.h"
#include "runtime/stage/capture.h"
#include "runtime/stage/knot_solids.h"
#include "runtime/stage/rigging.h"
#include "runtime/vm/collections.h"

// One child of the Morph.
typedef struct {
    Capture capture;
    double weight;
} Target;

typedef struct {
    const Context *context;
    const Node *node;
    Target *targets; // by child; the first is the base, and ends up holding the blend
} Morph;

static const Placed *placed_at(const Morph *morph, size_t child, size_t shape) {
    return &morph->targets[child].capture.shapes.items[shape].placed;
}

static size_t shape_count(const Morph *morph, size_t child) { return morph->targets[child].capture.shapes.count; }

static void read_weights(const Morph *morph) {
    Value weights = node_value(morph->node, Morph_weights);
    morph->targets[0].weight = 1;
    for (size_t i = 1; weights.type != TYPE_NIL && i < morph->node->child_count; i++) {
        Scalar weight;
        Value item = weights.type == TYPE_LIST ? list_get(weights.list, i - 1) : weights;
        read_value(morph->context, morph->node, Morph_weights, item, 1, &weight);
        morph->targets[i].weight = weight.number;
        morph->targets[0].weight -= weight.number;
    }
}

static void release_children(const Morph *morph) {
    for (size_t i = 0; i < morph->node->child_count; i++) capture_free(&morph->targets[i].capture);
}

// Says what is wrong if `is_final`.
static bool shapes_match(const Morph *morph, size_t child, size_t shape, bool is_final) {
    const Placed *base = placed_at(morph, 0, shape), *own = placed_at(morph, child, shape);
    const Mesh *a = base->solid->shape.mesh, *b = own->solid->shape.mesh;
    if (a && b ? mesh_can_blend(a, b) : base->solid == own->solid) return true;
    const Curves *base_cloud = base->solid->shape.curves, *cloud = own->solid->shape.curves;
    if (base_cloud && cloud && curves_same_topology(base_cloud, cloud)) return true;
    if (!is_final) return false;
    Text why = {0};
    const char *kind = node_kind_name(own->node), *base_kind = node_kind_name(base->node);
    if (base_cloud && cloud)
        text_format(&why, "its %s has %zu points, and the base's %s has %zu", kind, cloud->knot_count, base_kind,
                    base_cloud->knot_count);
    else if (!a || !b)
        text_format(&why, "its %s cannot be blended with the base's %s", kind, base_kind);
    else if (a->point_count != b->point_count)
        text_format(&why, "its %s has %zu points, and the base's %s has %zu", kind, b->point_count, base_kind,
                    a->point_count);
    else
        text_format(&why, "its %s has as many points as the base's %s, but other faces", kind, base_kind);
    pass_error(morph->context->pass, morph->node->children[child]->span,
               "child %zu of this Morph differs in topology: %s", child + 1, why.chars);
    text_free(&why);
    return false;
}

static bool child_matches(const Morph *morph, size_t child, bool is_final) {
    size_t count = shape_count(morph, child), wanted = shape_count(morph, 0);
    if (count != wanted)
        return is_final && pass_error(morph->context->pass, morph->node->children[child]->span,
                                      "child %zu of this Morph differs in topology: it has %zu visible shape%s, and "
                                      "the base has %zu",
                                      child + 1, count, count == 1 ? "" : "s", wanted);
    for (size_t shape = 0; shape < count; shape++)
        if (!shapes_match(morph, child, shape, is_final)) return false;
    return true;
}

// Captures the children, cut up for bending or as they are. True if they then have one topology.
static bool try_capture(const Morph *morph, bool is_cut, bool is_final) {
    release_children(morph);
    for (size_t i = 0; i < morph->node->child_count; i++) {
        Capture *capture = &morph->targets[i].capture;
        if (is_cut)
            capture_node(capture, morph->context, morph->node->children[i], WALK_ALL);
        else
            capture_uncut(capture, morph->context, morph->node->children[i]);
        if (morph->context->pass->failed || (i && !child_matches(morph, i, is_final))) return false;
    }
    return true;
}

static bool is_one_solid(const Morph *morph, size_t shape) {
    for (size_t i = 1; i < morph->node->child_count; i++)
        if (placed_at(morph, i, shape)->solid != placed_at(morph, 0, shape)->solid) return false;
    return true;
}

// Where the children only place one solid differently, they can all be cut up as the base is.
static void share_base_cuts(const Morph *morph) {
    Capture cut = {0};
    capture_node(&cut, morph->context, morph->node->children[0], WALK_ALL);
    for (size_t shape = 0; cut.shapes.count == shape_count(morph, 0) && shape < cut.shapes.count; shape++) {
        const Placed *fine = &cut.shapes.items[shape].placed;
        bool is_placed_alike =
            affine_gap(&fine->transform, &placed_at(morph, 0, shape)->transform, &fine->solid->bounds) == 0;
        if (!is_placed_alike || !is_one_solid(morph, shape)) continue;
        holds_add(&morph->targets[0].capture.holds, &fine->solid->asset);
        for (size_t i = 0; i < morph->node->child_count; i++)
            morph->targets[i].capture.shapes.items[shape].placed.solid = fine->solid;
    }
    capture_free(&cut);
}

// A plain shape matches a deformed copy of itself only when it is cut up too, but shapes of different proportions
// match only when they are not. So the way that suits the context comes first, and the other second.
static bool capture_children(const Morph *morph) {
    const Pass *pass = morph->context->pass;
    bool wants_cuts = morph->context->is_pliant || morph->context->detail > 0;
    if (try_capture(morph, wants_cuts, false)) return true;
    if (pass->failed) return false;
    if (!try_capture(morph, !wants_cuts, false)) return !pass->failed && try_capture(morph, false, true);
    if (morph->context->is_pliant) share_base_cuts(morph);
    return !pass->failed;
}

static Affine blended_transform(const Morph *morph, size_t shape) {
    Affine sum = {0};
    for (size_t i = 0; i < morph->node->child_count; i++) {
        const Affine *own = &placed_at(morph, i, shape)->transform;
        double weight = morph->targets[i].weight;
        sum = (Affine){vec3_step(sum.x, own->x, weight), vec3_step(sum.y, own->y, weight),
                       vec3_step(sum.z, own->z, weight), vec3_step(sum.origin, own->origin, weight)};
    }
    return sum;
}

static uint64_t digest_of(const Morph *morph, size_t shape) {
    uint64_t digest = KIND_Morph;
    for (size_t i = 0; i < morph->node->child_count; i++) {
        const Placed *placed = placed_at(morph, i, shape);
        digest = hash_mix(hash_mix(digest, placed->solid->digest), scalar(morph->targets[i].weight).bits);
        digest = hash_bytes(digest, &placed->transform, sizeof placed->transform);
    }
    // The node does not keep what `per_frame` gave alive, so addresses in those digests may recur in a later frame.
    return morph->node->traits & TRAIT_PER_FRAME ? hash_mix(digest, scalar(morph->context->frame_time).bits) : digest;
}

// `space` takes the Morph's space to that of the new solid.
static Solid *blended_solid(const Morph *morph, size_t shape, const Affine *space) {
    uint64_t digest = digest_of(morph, shape);
    Solid *solid = solid_find(morph->context, digest);
    if (solid) return solid;
    Pool *pool = morph->context->pass->studio->pool;
    size_t count = morph->node->child_count;
    BlendShape *shapes = mem_alloc(count, sizeof *shapes);
    for (size_t i = 0; i < count; i++) {
        const Placed *placed = placed_at(morph, i, shape);
        const Mesh *mesh = placed->solid->shape.mesh;
        shapes[i] = (BlendShape){mesh, mesh->normals ? solid_seams(placed->solid, pool) : NULL,
                                 affine_mul(space, &placed->transform), morph->targets[i].weight};
    }
    solid =
        solid_add(morph->context, digest, (Shape){SHAPE_MESH, .mesh = mesh_blend(pool, shapes, count)}, morph->node);
    solid->is_tessellated = placed_at(morph, 0, shape)->solid->is_tessellated;
    free(shapes);
    return solid;
}

// `space` takes the new solid's space to the Morph's.
static Solid *blended_cloud(const Morph *morph, size_t shape, const Affine *space) {
    uint64_t digest = digest_of(morph, shape);
    Solid *solid = solid_find(morph->context, digest);
    if (solid) return solid;
    Curves *cloud = cloud_like(placed_at(morph, 0, shape)->solid->shape.curves);
    Affine back = affine_inverse(space);
    for (size_t i = 0; i < morph->node->child_count; i++) {
        const Placed *placed = placed_at(morph, i, shape);
        Affine m = affine_mul(&back, &placed->transform);
        double weight = morph->targets[i].weight, growth = affine_stretch(&placed->transform) / affine_stretch(space);
        for (size_t j = 0; j < cloud->knot_count; j++) {
            Knot sum = cloud->knots[j], own = placed->solid->shape.curves->knots[j];
            cloud->knots[j] = knot_at(vec3_step(knot_centre(sum), affine_point(&m, knot_centre(own)), weight),
                                      sum.radius + weight * growth * own.radius);
        }
    }
    for (size_t j = 0; j < cloud->knot_count; j++) cloud->knots[j].radius = fabsf(cloud->knots[j].radius);
    return solid_add(morph->context, digest, (Shape){SHAPE_CLOUD, .curves = cloud}, morph->node);
}

static void blend_shape(const Morph *morph, size_t shape) {
    Capture *base = &morph->targets[0].capture;
    Placed *placed = &base->shapes.items[shape].placed;
    if (is_one_solid(morph, shape)) {
        placed->transform = blended_transform(morph, shape);
        return;
    }
    Affine space = AFFINE_IDENTITY;
    if (placed->solid->shape.type == SHAPE_CLOUD) {
        Affine blend = blended_transform(morph, shape);
        space = cloud_space(&blend);
        placed->solid = blended_cloud(morph, shape, &space);
    } else {
        // A mirrored base is blended in a mirrored space, where its triangles keep their outside.
        if (affine_determinant(&placed->transform) < 0) space.x.x = -1;
        placed->solid = blended_solid(morph, shape, &space);
    }
    placed->transform = space;
    holds_add(&base->holds, &placed->solid->asset);
}

static void blend_children(const Morph *morph) {
    read_weights(morph);
    if (morph->context->pass->failed || !capture_children(morph)) return;
    for (size_t shape = 0; shape < shape_count(morph, 0); shape++) blend_shape(morph, shape);
}

void walk_morph(const Context *context, const Node *node, Visitor *visitor) {
    if (visitor->filter == WALK_MOVING && !context->moves) return;
    Target *targets = mem_zeroed(node->child_count, sizeof *targets);
    Morph morph = {context, node, targets};
    blend_children(&morph);
    if (pass_recover(context->pass)) {
        Context frame = context_of_frame(context);
        blend_children(&(Morph){&frame, node, targets});
    }
    for (size_t i = 0; i < shape_count(&morph, 0) && !context->pass->failed; i++)
        captive_visit(&targets->capture.shapes.items[i], context, visitor);
    release_children(&morph);
    free(targets);
}

static void visit_blend(const Morph *morph, size_t shape, RiggedVisit *visit, void *state) {
    size_t count = morph->node->child_count - 1;
    MorphTarget *targets = mem_alloc(count, sizeof *targets);
    for (size_t i = 0; i < count; i++) {
        const Node *child = morph->node->children[i + 1];
        const char *name = node_has_common(child, Group_name) ? node_value(child, Group_name).string->chars : NULL;
        targets[i] = (MorphTarget){*placed_at(morph, i + 1, shape), morph->targets[i + 1].weight, name};
    }
    const Captive *base = &morph->targets[0].capture.shapes.items[shape];
    Rigged rigged = {base->placed, NO_JOINT, .targets = targets, .target_count = count};
    rigged.base.paint = &base->context.paint;
    visit(state, &base->context, &rigged);
    free(targets);
}

bool morph_visit_shapes(const Context *context, const Node *node, RiggedVisit *visit, void *state) {
    Morph morph = {context, node, mem_zeroed(node->child_count, sizeof(Target))};
    read_weights(&morph);
    bool ok = !context->pass->failed && capture_children(&morph);
    for (size_t i = 0; ok && i < shape_count(&morph, 0); i++) ok = placed_at(&morph, 0, i)->solid->shape.mesh != NULL;
    for (size_t i = 0; ok && i < shape_count(&morph, 0); i++) visit_blend(&morph, i, visit, state);
    release_children(&morph);
    free(morph.targets);
    return ok;
}
