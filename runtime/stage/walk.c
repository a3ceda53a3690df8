#include "runtime/stage/walk.h"
#include "runtime/stage/deformer.h"

#include "runtime/stage/cloth_node.h"
#include "runtime/stage/impostor_node.h"
#include "runtime/stage/instances_node.h"
#include "runtime/stage/lod_node.h"
#include "runtime/stage/model_pose.h"
#include "runtime/stage/morph_node.h"
#include "runtime/stage/particles_node.h"
#include "runtime/stage/per_frame.h"
#include "runtime/stage/shapes.h"
#include "runtime/stage/skinned.h"

static bool is_wanted(const Context *context, const Node *node, WalkFilter filter) {
    if (!(node->traits & TRAIT_GEOMETRY)) return false;
    if (filter == WALK_STILL) return !context_node_moves(context, node);
    return filter == WALK_ALL || context->moves || ((node->traits & TRAIT_MOTION) && !scalar_is_plain(context->clock));
}

void walk_node(const Context *context, const Node *node, Visitor *visitor) {
    if (!is_wanted(context, node, visitor->filter)) return;
    Context inner = *context;
    if (!context_enter(&inner, node)) return;
    // Under a `detail`, what a group holds may depend on where it is used.
    bool is_rigid_group = node_is_compound(node) && !(node->traits & (TRAIT_MOTION | TRAIT_LOD)) && inner.detail == 0;
    if (is_rigid_group && visitor->group && visitor->group(visitor, &inner, node)) return;
    walk_contents(&inner, node, visitor);
}

static void walk_shape(const Context *context, const Node *node, Visitor *visitor) {
    lower_shape(context, node, visitor);
    if (!pass_recover(context->pass)) return;
    Context frame = context_of_frame(context);
    lower_shape(&frame, node, visitor);
}

void walk_contents(const Context *context, const Node *node, Visitor *visitor) {
    if (node->kind->id == KIND_Cloth)
        walk_cloth(context, node, visitor);
    else if (node_is_deformer(node))
        walk_deformed(context, node, visitor);
    else
        walk_undeformed(context, node, visitor);
}

void walk_undeformed(const Context *context, const Node *node, Visitor *visitor) {
    if (node->kind->id == KIND_Impostor) {
        walk_impostor(context, node, visitor);
        return;
    }
    if (node->kind->id == KIND_Lod) {
        walk_lod(context, node, visitor);
        return;
    }
    if (node->kind->id == KIND_Rig) {
        walk_rig(context, node, visitor);
        return;
    }
    if (node->kind->id == KIND_PosedModel) {
        walk_posed_model(context, node, visitor);
        return;
    }
    if (node->kind->id == KIND_Morph) {
        walk_morph(context, node, visitor);
        return;
    }
    if (visitor->filter != WALK_MOVING || context->moves) walk_shape(context, node, visitor);
    if (node->kind->id == KIND_Instances || node->kind->id == KIND_Particles) return;
    Children children = context_children(context, node);
    for (uint32_t i = 0; i < children.count && !context->pass->failed; i++)
        walk_node(context, children.nodes[i], visitor);
}

void visit_children(const Context *context, const Node *node, uint32_t traits, NodeVisit *visit, void *state) {
    if (node->kind->id == KIND_Instances) {
        instances_visit(context, node, traits, visit, state);
        return;
    }
    if (node->kind->id == KIND_Particles) {
        particles_visit(context, node, traits, visit, state);
        return;
    }
    Children children = context_children(context, node);
    for (uint32_t i = 0; i < children.count; i++)
        if (children.nodes[i]->traits & traits) visit(state, context, children.nodes[i]);
}

void walk_solid(const Context *context, const Node *node, Solid *solid, Vec3 size, Visitor *visitor) {
    if (!solid || context->pass->failed) return;
    Placed placed = {solid, affine_scaled(&context->transform, size), size, &context->paint, node, 0};
    visitor->shape(visitor, context, &placed);
}
