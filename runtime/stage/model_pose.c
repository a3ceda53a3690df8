#include "runtime/stage/model_pose.h"

#include "lang/base/hash.h"
#include "runtime/scene/draft.h"
#include "runtime/stage/model_node.h"
#include "runtime/stage/poser.h"
#include "runtime/stage/rigging.h"
#include "runtime/stage/skinned.h"
#include "runtime/vm/collections.h"

#include <string.h>

// A clip, with another movement in charge of the joints that it names.
typedef struct {
    Movement movement;
    Movement *under, *over;
} Overruled;

static void overruled_pose(const Movement *movement, const Skeleton *skeleton, double time, Trs *pose) {
    const Overruled *self = (const Overruled *)movement;
    self->under->class->pose(self->under, skeleton, time, pose);
    Trs *over = mem_alloc(skeleton->joints.count, sizeof *over);
    movement_pose(self->over, skeleton, time, over);
    for (size_t i = 0; i < self->over->names.count; i++) {
        int joint = skeleton_find(skeleton, self->over->names.items[i]);
        if (joint != NO_JOINT) pose[joint] = over[joint];
    }
    free(over);
}

static void overruled_destroy(Movement *movement) {
    movement_release(((Overruled *)movement)->under);
    movement_release(((Overruled *)movement)->over);
}

static const MovementClass overruled_class = {.pose = overruled_pose, .destroy = overruled_destroy};

// Takes both references. Either may be NULL.
static Movement *overrule(Movement *under, Movement *over) {
    if (!under || !over) return under ? under : over;
    Overruled *self = movement_create(&overruled_class, sizeof *self, under->skeleton);
    self->under = under;
    self->over = over;
    self->movement.digest = hash_mix(under->digest, over->digest);
    self->movement.duration = fmax(under->duration, over->duration);
    for (size_t i = 0; i < under->names.count; i++) movement_add_name(&self->movement, under->names.items[i]);
    for (size_t i = 0; i < over->names.count; i++) movement_add_name(&self->movement, over->names.items[i]);
    return &self->movement;
}

bool model_is_posed(const Node *model) {
    const PropertyId ids[] = {Model_clip, Model_motion, Model_reach};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (node_value(model, ids[i]).type != TYPE_NIL) return true;
    return node_property(model, Model_morphs);
}

static bool make_poser(Vm *vm, ModelRig *rig, const Node *model, int clip, Value *poser) {
    Value motion = node_value(model, Model_motion);
    Movement *movement = NULL;
    if (motion.type != TYPE_NIL) {
        movement = movement_for_skeleton(vm, motion, rig->nodes, node_span(model, Model_motion));
        if (!movement) return false;
    }
    bool varies = clip != MODEL_NONE || (movement && motion_value_varies(motion));
    movement = overrule(clip == MODEL_NONE ? NULL : movement_retain(model_rig_clip(rig, clip)), movement);
    bool ok = poser_create(vm, rig->nodes, movement, varies, node_value(model, Model_reach), poser);
    movement_release(movement);
    return ok;
}

static bool has_animated_field(Value record) {
    for (size_t i = 0; record.type == TYPE_RECORD && i < record_count(record.record); i++)
        if (value_is_animated(record_value(record.record, i))) return true;
    return false;
}

bool posed_model_make(Vm *vm, ModelRig *rig, const Node *model, Node *subtree, Value *out) {
    Value named = node_value(model, Model_clip), morphs = node_value(model, Model_morphs), poser, posed;
    int clip = named.type == TYPE_NIL ? MODEL_NONE : model_rig_find_clip(vm, rig, named, node_span(model, Model_clip));
    if (named.type != TYPE_NIL && clip == MODEL_NONE) return false;
    if (!model_rig_check_morphs(vm, rig, morphs, node_span(model, Model_morphs)) ||
        !make_poser(vm, rig, model, clip, &poser))
        return false;
    bool varies = poser_varies(poser_of(poser)) || has_animated_field(morphs);
    Draft joints = {.kind = KIND_Posed, .span = model->span};
    draft_set(&joints, Posed_poser, poser);
    array_push(&joints.children, subtree);
    if (!draft_finish(vm, &joints, &posed)) return false;
    Draft draft = {.kind = KIND_PosedModel, .span = model->span};
    draft_set(&draft, PosedModel_rig, value_retain(value_of(&rig->opaque.object)));
    draft_set(&draft, PosedModel_clip, value_number(clip));
    draft_set(&draft, PosedModel_is_dual, value_bool(node_choice(model, Model_skinning) == SKINNING_DUAL));
    if (morphs.type == TYPE_RECORD) draft_set(&draft, PosedModel_morphs, value_retain(morphs));
    array_push(&draft.children, posed.node);
    bool ok = draft_finish(vm, &draft, out);
    value_release(vm, posed);
    if (ok && varies && (out->node->traits & TRAIT_GEOMETRY))
        out->node->traits |= TRAIT_OWN_MOTION | TRAIT_OWN_RESHAPING | TRAIT_MOTION;
    return ok;
}

// A model at one moment.
typedef struct {
    const Node *node;
    const ModelRig *rig;
    Affine *places;  // by node
    Affine *carries; // by bone
    double *weights; // by morph
    // If it is set, parts go here at rest, and not to a visitor.
    RiggedVisit *visit;
    void *state;
} Moment;

static double *morph_weights(const Context *context, const Node *node, const Model *model) {
    double *weights = mem_alloc(model->morphs.count, sizeof *weights);
    for (size_t i = 0; i < model->morphs.count; i++) weights[i] = model->morphs.items[i].weight;
    int clip = (int)node_value(node, PosedModel_clip).number;
    for (size_t i = 0; clip != MODEL_NONE && i < model->clips.items[clip].channels.count; i++) {
        const ModelChannel *channel = &model->clips.items[clip].channels.items[i];
        if (channel->is_weights)
            track_sample(&channel->track, context->time, false,
                         weights + model->nodes.items[channel->node].first_morph);
    }
    Value morphs = node_value(node, PosedModel_morphs);
    for (size_t i = 0; morphs.type == TYPE_RECORD && i < record_count(morphs.record); i++) {
        Scalar weight;
        read_value(context, node, PosedModel_morphs, record_value(morphs.record, i), 1, &weight);
        for (size_t j = 0; j < model->morphs.count; j++)
            if (!strcmp(model->morphs.items[j].name, record_name(morphs.record, i)->chars)) weights[j] = weight.number;
    }
    return weights;
}

static Mesh *morph_mesh(const Mesh *rest, const ModelPart *part, const double *weights, size_t count) {
    Mesh *mesh = mem_copy(rest, 1, sizeof *rest);
    mesh->lender = rest;
    mesh->rest = rest->points;
    mesh->points = mem_copy(rest->points, rest->point_count + 1, sizeof(Float3));
    if (rest->normals) mesh->normals = mem_copy(rest->normals, rest->point_count, sizeof(Float3));
    for (size_t i = 0; i < part->shift_count; i++) {
        const ModelShift *shift = &part->shifts[i];
        double weight = shift->morph < count ? weights[shift->morph] : 0;
        if (weight == 0) continue;
        Float3 *point = &mesh->points[shift->point], *normal = mesh->normals ? &mesh->normals[shift->point] : NULL;
        *point = to_float3(vec3_step(to_vec3(*point), to_vec3(shift->offset), weight));
        if (normal) *normal = to_float3(vec3_step(to_vec3(*normal), to_vec3(shift->normal_offset), weight));
    }
    for (size_t i = 0; mesh->normals && i < mesh->point_count; i++)
        mesh->normals[i] = float3_normalize(mesh->normals[i]);
    return mesh;
}

static Solid *morphed_solid(const Context *context, Solid *rest, const ModelPart *part, const double *weights,
                            size_t count) {
    uint64_t digest = hash_bytes(hash_mix(KIND_PosedModel, rest->digest), weights, count * sizeof *weights);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;
    solid = solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = morph_mesh(rest->shape.mesh, part, weights, count)},
                      NULL);
    solid_borrow(solid, rest);
    return solid;
}

// `context` is the model's, and `shape` the ModelPart of the part `index`, as the node `owner` shows it.
static void walk_part(const Context *context, const Moment *moment, size_t owner, size_t index, const Node *shape,
                      Visitor *visitor) {
    const Model *model = &moment->rig->model;
    const ModelNode *node = &model->nodes.items[owner];
    const ModelPart *part = &model->parts.items[index];
    const Weights *weights = moment->rig->weights[index];
    Context inner = *context;
    if (!weights) inner.transform = affine_mul(&context->transform, &moment->places[owner]);
    if (!context_enter(&inner, shape)) return;
    Solid *solid = model_part_solid(&inner, shape);
    if (part->shift_count)
        solid = morphed_solid(&inner, solid, part, moment->weights + node->first_morph, node->morph_count);
    if (weights) {
        Skinning skinning = node_value(moment->node, PosedModel_is_dual).boolean ? SKINNING_DUAL : SKINNING_LINEAR;
        Binding binding = {
            weights, hash_mix(moment->rig->digest, index), AFFINE_IDENTITY, moment->carries, model->bones.count,
            skinning};
        solid = skinned_solid(&inner, solid, &binding, shape);
    }
    walk_solid(&inner, shape, solid, (Vec3){1, 1, 1}, visitor);
}

// With the arguments of walk_part.
static void visit_part(const Context *context, const Moment *moment, size_t owner, size_t index, const Node *shape) {
    const Model *model = &moment->rig->model;
    const ModelNode *node = &model->nodes.items[owner];
    const ModelPart *part = &model->parts.items[index];
    Context inner = *context;
    if (!context_enter(&inner, shape)) return;
    Placed base = {model_part_solid(&inner, shape), AFFINE_IDENTITY, {1, 1, 1}, &inner.paint, shape, 0};
    size_t count = part->shift_count ? node->morph_count : 0;
    MorphTarget *targets = mem_alloc(count, sizeof *targets);
    double *alone = mem_zeroed(count, sizeof *alone);
    for (size_t i = 0; i < count; i++) {
        size_t morph = node->first_morph + i;
        targets[i] = (MorphTarget){base, moment->weights[morph], model->morphs.items[morph].name};
        alone[i] = 1;
        targets[i].placed.solid = morphed_solid(&inner, base.solid, part, alone, count);
        alone[i] = 0;
    }
    const Weights *weights = moment->rig->weights[index];
    Skinning skinning = node_value(moment->node, PosedModel_is_dual).boolean ? SKINNING_DUAL : SKINNING_LINEAR;
    moment->visit(moment->state, &inner,
                  &(Rigged){base, weights ? NO_JOINT : (int)owner, targets, count, weights, model->bones.items,
                            model->bones.count, skinning});
    free(alone);
    free(targets);
}

// The subtree has a Group for each node with a name or parts, in order.
static void walk_parts(const Context *context, const Moment *moment, const Node *subtree, Visitor *visitor) {
    const Model *model = &moment->rig->model;
    for (size_t i = 0, next = 0; i < model->nodes.count && !context->pass->failed; i++) {
        const ModelNode *node = &model->nodes.items[i];
        if (!node->name && !node->part_count) continue;
        const Node *group = subtree->children[next++];
        Context named = *context;
        if (node->name) named.name = node_value(group, Group_name).string;
        for (size_t j = 0; j < node->part_count; j++) {
            const Node *contents = group->children[0];
            const Node *shape = node->part_count == 1 ? contents : contents->children[j];
            if (moment->visit)
                visit_part(&named, moment, i, node->first_part + j, shape);
            else
                walk_part(&named, moment, i, node->first_part + j, shape, visitor);
        }
    }
}

static void walk_moment(const Context *context, Moment moment, Visitor *visitor) {
    const Node *node = moment.node;
    const Node *posed = node->children[0];
    moment.rig = (ModelRig *)node_value(node, PosedModel_rig).opaque;
    const Model *model = &moment.rig->model;
    const Affine *places = poser_places(poser_of(node_value(posed, Posed_poser)), context);
    if (context->pass->failed) return;
    moment.places = mem_copy(places, model->nodes.count, sizeof *places);
    moment.weights = morph_weights(context, node, model);
    moment.carries = mem_alloc(model->bones.count, sizeof *moment.carries);
    for (size_t i = 0; i < model->bones.count; i++)
        moment.carries[i] = affine_mul(&places[model->bones.items[i].node], &model->bones.items[i].inverse_bind);
    walk_parts(context, &moment, posed->children[0], visitor);
    free(moment.places);
    free(moment.weights);
    free(moment.carries);
}

void walk_posed_model(const Context *context, const Node *node, Visitor *visitor) {
    if (visitor->filter != WALK_MOVING || context->moves) walk_moment(context, (Moment){.node = node}, visitor);
}

void posed_model_visit_parts(const Context *context, const Node *node, RiggedVisit *visit, void *state) {
    walk_moment(context, (Moment){.node = node, .visit = visit, .state = state}, NULL);
}
