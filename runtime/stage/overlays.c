#include "runtime/stage/overlays.h"

#include "runtime/stage/per_frame.h"

#define PLANE_DEPTH 100 // how far in front of its origin an endless plane is still seen

// Refuses what only the world can hold. `parent` is the context above the node.
static void check_shapes_only(const Context *parent, const Node *node) {
    const uint32_t worldly = TRAIT_FIXTURE | TRAIT_VOLUME;
    Context context = *parent;
    if (!(node->traits & worldly) || !context_enter(&context, node)) return;
    if (node->kind->id != KIND_PerFrame && (node->kind->traits & worldly)) {
        pass_error(context.pass, node->span, "an Overlay draws only shapes, so it cannot hold this %s",
                   node->kind->name);
        return;
    }
    Children children = context_children(&context, node);
    for (uint32_t i = 0; i < children.count; i++) check_shapes_only(&context, children.nodes[i]);
}

static void add_overlay(Overlays *overlays, const Context *context, const Node *node, double opacity) {
    for (uint32_t i = 0; i < node->child_count; i++) check_shapes_only(context, node->children[i]);
    size_t first = overlays->arrangement.instances.count;
    arrange_contents(&overlays->arrangement, context, node, (Wardrobe){&overlays->palette, &overlays->looks, NULL});
    Overlay overlay = {.figure_count = overlays->arrangement.instances.count - first, .opacity = (float)opacity};
    if (overlay.figure_count) array_push(&overlays->shown, overlay);
}

static void gather(Overlays *overlays, const Context *parent, const Node *node, double opacity) {
    Context context = *parent;
    if (!(node->traits & TRAIT_OVERLAY) || !context_enter(&context, node)) return;
    if (node->kind->id == KIND_Overlay) {
        opacity *= read_number(&context, node, Overlay_opacity);
        if (opacity > 0) add_overlay(overlays, &context, node, opacity);
    }
    Children children = context_children(&context, node);
    for (uint32_t i = 0; i < children.count; i++) gather(overlays, &context, children.nodes[i], opacity);
}

static void rewind_overlays(Overlays *overlays, Vm *vm) {
    for (size_t i = 0; i < overlays->figures.count; i++) layer_destroy(overlays->figures.items[i].layer);
    arrangement_free(&overlays->arrangement);
    palette_rewind(&overlays->palette, vm, 0);
    overlays->shown.count = overlays->figures.count = overlays->looks.count = 0;
}

void overlays_gather(Overlays *overlays, const Context *context, const Node *scene) {
    rewind_overlays(overlays, context->pass->vm);
    gather(overlays, context, scene, 1);
}

// The instance has one part.
static Bounds bounds_of(const Instance *instance) {
    size_t count;
    const Part *part = prototype_parts(instance->prototype, &count);
    Affine transform = affine_mul(&instance->transform, &part->transform);
    if (part->shape.type != SHAPE_PLANE) return shape_bounds(part->shape, &transform);
    return (Bounds){{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, transform.origin.z + PLANE_DEPTH}};
}

void overlays_show(Overlays *overlays, Pass *pass, Span span, Snapshot *snapshot) {
    for (size_t i = 0; i < overlays->arrangement.instances.count && !pass->failed; i++) {
        const Instance *instance = &overlays->arrangement.instances.items[i];
        OverlayFigure figure = {layer_create(pass->studio->tracer, instance, 1), bounds_of(instance)};
        if (!figure.layer) pass_error(pass, span, "cannot build an Overlay: %s", tracer_error(pass->studio->tracer));
        array_push(&overlays->figures, figure);
    }
    if (pass->failed) return;
    palette_update(&overlays->palette, pass->vm, pass->time);
    for (size_t i = 0, first = 0; i < overlays->shown.count; first += overlays->shown.items[i++].figure_count) {
        Overlay *overlay = &overlays->shown.items[i];
        overlay->figures = overlays->figures.items + first;
        overlay->looks = overlays->looks.items;
        overlay->materials = overlays->palette.materials.items;
    }
    snapshot->overlays = overlays->shown.items;
    snapshot->overlay_count = overlays->shown.count;
}

void overlays_free(Overlays *overlays, Vm *vm) {
    rewind_overlays(overlays, vm);
    palette_free(&overlays->palette, vm);
    array_free(&overlays->looks);
    array_free(&overlays->figures);
    array_free(&overlays->shown);
}
