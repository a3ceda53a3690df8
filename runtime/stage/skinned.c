#include "runtime/stage/skinned.h"

#include "lang/base/hash.h"
#include "runtime/stage/capture.h"
#include "runtime/stage/poser.h"
#include "runtime/stage/rigging.h"
#include "runtime/stage/timed_shader.h"
#include "runtime/vm/collections.h"

#include <float.h>

enum { BYTES_PER_WEIGHTED_POINT = 36 }; // a rough figure, which only decides when the studio is tidied

typedef struct {
    Asset asset;
    uint64_t digest;
    Weights *weights;
} KeptWeights;

// One mesh of a Rig's skin.
typedef struct {
    const Context *context;
    const Node *rig;
    const Skeleton *skeleton;
    const Placed *placed;
    size_t first; // its first vertex among those of the whole skin
} Patch;

Solid *skinned_solid(const Context *context, Solid *rest, const Binding *binding, const Node *source) {
    uint64_t digest = hash_mix(hash_mix(rest->digest, binding->weights_digest), binding->skinning);
    digest = hash_bytes(digest, &binding->to_rig, sizeof binding->to_rig);
    digest = hash_bytes(digest, binding->carries, binding->joint_count * sizeof *binding->carries);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;
    Mesh *mesh = skin_mesh(rest->shape.mesh, &binding->to_rig, binding->weights, binding->carries, binding->joint_count,
                           binding->skinning, context->pass->studio->pool);
    solid = solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh}, source);
    solid_borrow(solid, rest);
    solid->is_tessellated = true;
    return solid;
}

// One joint's weight at each point. False on an error.
static bool read_column(const Patch *patch, const char *joint, Value weight, const FieldPoints *points, float *column) {
    Pass *pass = patch->context->pass;
    if (weight.type != TYPE_SIGNAL) {
        for (size_t i = 0; i < points->count; i++)
            column[i] = (float)fmin(
                (weight.type == TYPE_LIST ? list_get(weight.list, patch->first + i) : weight).number, FLT_MAX);
        return true;
    }
    TimedShader timed = timed_shader_create(pass, weight, 1, 0);
    size_t fault = field_run(pass->studio->pool, timed.shader, points, 1, column);
    timed_shader_destroy(pass, &timed);
    if (fault == points->count) return true;
    Float3 where = points->positions[fault];
    return pass_error(pass, node_span(patch->rig, Rig_weights),
                      "the weight of \"%s\" is NaN or infinite where @pos is (%g, %g, %g)", joint, where.x + 0.0,
                      where.y + 0.0, where.z + 0.0);
}

// NULL on an error.
static Weights *given_weights(const Patch *patch, const Record *given) {
    const Mesh *mesh = patch->placed->solid->shape.mesh;
    size_t count = mesh->point_count, width = record_count(given);
    Float3 *positions = mem_alloc(count, sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[i] = to_float3(affine_point(&patch->placed->transform, to_vec3(mesh->points[i])));
    float *column = mem_alloc(count, sizeof *column);
    Influence *influences = mem_alloc(count * width, sizeof *influences);
    bool ok = true;
    for (size_t j = 0; ok && j < width; j++) {
        const char *name = record_name(given, j)->chars;
        uint32_t joint = (uint32_t)skeleton_find(patch->skeleton, name);
        ok = read_column(patch, name, record_value(given, j), &(FieldPoints){count, .positions = positions}, column);
        for (size_t i = 0; ok && i < count; i++) influences[i * width + j] = (Influence){joint, fmaxf(column[i], 0)};
    }
    Weights *weights = ok ? weights_create(influences, count, width) : NULL;
    free(influences);
    free(column);
    free(positions);
    return weights;
}

// Equal formulas have equal bits, so figures that are written alike share their weights.
static uint64_t weights_digest(const Patch *patch, Value given) {
    const Placed *placed = patch->placed;
    uint64_t digest = hash_mix(hash_mix(placed->solid->digest, Rig_weights), skeleton_digest(patch->skeleton));
    digest = hash_mix(hash_bytes(digest, &placed->transform, sizeof placed->transform), given.type);
    for (size_t i = 0; given.type == TYPE_RECORD && i < record_count(given.record); i++) {
        const String *name = record_name(given.record, i);
        Value weight = record_value(given.record, i);
        Scalar formula;
        digest = hash_bytes(digest, name->chars, name->length);
        if (value_scalars(patch->context->pass->vm, weight, &formula))
            digest = hash_mix(digest, formula.bits);
        else
            digest = hash_mix(hash_pointer(digest, weight.object), patch->first);
    }
    return digest;
}

static void kept_destroy(Vm *vm, Asset *asset) {
    (void)vm;
    weights_destroy(((KeptWeights *)asset)->weights);
}

// NULL on an error.
static const KeptWeights *weights_of(const Patch *patch) {
    Studio *studio = patch->context->pass->studio;
    Value given = node_value(patch->rig, Rig_weights);
    uint64_t digest = weights_digest(patch, given);
    KeptWeights *kept = assets_find(&studio->assets, digest);
    if (kept) return kept;
    const Mesh *mesh = patch->placed->solid->shape.mesh;
    Weights *weights = given.type == TYPE_RECORD
                           ? given_weights(patch, given.record)
                           : weights_automatic(mesh, &patch->placed->transform, patch->skeleton, studio->pool);
    if (!weights) return NULL;
    kept = mem_alloc(1, sizeof *kept);
    Asset asset = {kept_destroy, value_of((Object *)&patch->rig->object),
                   .bytes = mesh->point_count * BYTES_PER_WEIGHTED_POINT};
    *kept = (KeptWeights){asset, digest, weights};
    assets_add(&studio->assets, digest, &kept->asset);
    return kept;
}

static bool check_skin(const Capture *skin, const Context *context, const Node *rig) {
    size_t points = 0;
    for (size_t i = 0; i < skin->shapes.count; i++) {
        const Placed *placed = &skin->shapes.items[i].placed;
        if (!placed->solid->shape.mesh)
            return pass_error(context->pass, placed->node->span,
                              "this %s has no mesh to skin: put it on a Joint, or outside the Rig",
                              placed->node->kind->name);
        points += placed->solid->shape.mesh->point_count;
    }
    Value given = node_value(rig, Rig_weights);
    for (size_t i = 0; points && given.type == TYPE_RECORD && i < record_count(given.record); i++) {
        Value weight = record_value(given.record, i);
        if (weight.type == TYPE_LIST && list_count(weight.list) != points)
            return pass_error(context->pass, node_span(rig, Rig_weights),
                              "\"%s\" has %zu weights, but the skin has %zu vertices",
                              record_name(given.record, i)->chars, list_count(weight.list), points);
    }
    return true;
}

// For free(): from the rig's space to each joint's, at rest.
static Affine *inverse_binds(const Skeleton *skeleton) {
    Trs *rest = skeleton_rest_pose(skeleton);
    Affine *binds = mem_alloc(skeleton->joints.count, sizeof *binds);
    skeleton_place(skeleton, rest, binds);
    for (size_t i = 0; i < skeleton->joints.count; i++)
        binds[i] = isnormal(affine_determinant(&binds[i])) ? affine_inverse(&binds[i]) : AFFINE_IDENTITY;
    free(rest);
    return binds;
}

// For free(): what takes each joint's surroundings from rest to their place.
static Affine *carries_of(const Skeleton *skeleton, const Affine *places) {
    Affine *carries = inverse_binds(skeleton);
    for (size_t i = 0; i < skeleton->joints.count; i++) carries[i] = affine_mul(&places[i], &carries[i]);
    return carries;
}

static Poser *rig_poser(const Node *rig) { return poser_of(node_value(rig->children[0], Posed_poser)); }

// False if there is none, or on an error.
static bool capture_at_rest(Capture *skin, const Context *context, const Node *rig, WalkFilter filter) {
    for (uint32_t i = 1; i < rig->child_count && !context->pass->failed; i++)
        capture_node(skin, context, rig->children[i], filter);
    return !context->pass->failed && skin->shapes.count && check_skin(skin, context, rig);
}

static void capture_skin(Capture *skin, const Context *context, const Node *rig, WalkFilter filter) {
    if (!capture_at_rest(skin, context, rig, filter)) return;
    Patch patch = {.context = context, .rig = rig, .skeleton = poser_skeleton(rig_poser(rig))};
    Affine *carries = carries_of(patch.skeleton, poser_places(rig_poser(rig), context));
    for (size_t i = 0; i < skin->shapes.count && !context->pass->failed; i++) {
        Placed *placed = &skin->shapes.items[i].placed;
        patch.placed = placed;
        const KeptWeights *kept = weights_of(&patch);
        if (!kept) break;
        Binding binding = {kept->weights,
                           kept->digest,
                           placed->transform,
                           carries,
                           patch.skeleton->joints.count,
                           (Skinning)node_choice(rig, Rig_skinning)};
        patch.first += placed->solid->shape.mesh->point_count;
        placed->solid = skinned_solid(context, placed->solid, &binding, rig);
        placed->transform = AFFINE_IDENTITY;
    }
    free(carries);
}

void walk_rig(const Context *context, const Node *node, Visitor *visitor) {
    // A pose that is not finite gets its own error here, rather than one about a rider's transform.
    if (!context->pass->is_sample) poser_places(rig_poser(node), context);
    if (!context->pass->failed) walk_node(context, node->children[0], visitor);
    Capture skin = {0};
    capture_skin(&skin, context, node, visitor->filter);
    if (pass_recover(context->pass)) {
        Context frame = context_of_frame(context);
        capture_free(&skin);
        capture_skin(&skin, &frame, node, visitor->filter);
    }
    for (size_t i = 0; i < skin.shapes.count && !context->pass->failed; i++)
        captive_visit(&skin.shapes.items[i], context, visitor);
    capture_free(&skin);
}

void rig_visit_skin(const Context *context, const Node *rig, RiggedVisit *visit, void *state) {
    Capture skin = {0};
    Patch patch = {.context = context, .rig = rig, .skeleton = poser_skeleton(rig_poser(rig))};
    size_t count = patch.skeleton->joints.count;
    Affine *binds = inverse_binds(patch.skeleton);
    ModelBone *bones = mem_alloc(count, sizeof *bones);
    for (size_t i = 0; i < count; i++) bones[i] = (ModelBone){(int)i, binds[i]};
    bool ok = capture_at_rest(&skin, context, rig, WALK_ALL);
    for (size_t i = 0; ok && i < skin.shapes.count && !context->pass->failed; i++) {
        const Captive *captive = &skin.shapes.items[i];
        patch.placed = &captive->placed;
        const KeptWeights *kept = weights_of(&patch);
        if (!kept) break;
        patch.first += captive->placed.solid->shape.mesh->point_count;
        Rigged rigged = {captive->placed,          NO_JOINT,
                         .weights = kept->weights, .bones = bones,
                         .bone_count = count,      .skinning = (Skinning)node_choice(rig, Rig_skinning)};
        rigged.base.paint = &captive->context.paint;
        visit(state, &captive->context, &rigged);
    }
    free(bones);
    free(binds);
    capture_free(&skin);
}
