#include "runtime/stage/volumes.h"

static const float MOST_PER_METRE = 1e12f; // of density or emission; leaves floats room for a length and a square

// Voxels are as near to cubes as whole numbers of them allow.
static Recipe recipe_of(const Context *context, const Node *node, PropertyId id, float most) {
    Recipe recipe = {node_value(node, id), context->time, read_vec3(context, node, Volume_size), .most = most};
    const double sides[3] = {recipe.size.x, recipe.size.y, recipe.size.z};
    double longest = fmax(sides[0], fmax(sides[1], sides[2])),
           resolution = read_number(context, node, Volume_resolution);
    // A thin layer, such as a mist, still has room for a profile.
    double fewest = fmin(resolution, BLOCK_SIDE);
    for (int axis = 0; axis < 3; axis++)
        recipe.voxels[axis] = (int)fmax(round(resolution * sides[axis] / longest), fewest);
    return recipe;
}

// One that varies is left empty, and noted for volumes_finish.
static Grid read_grid(Volumes *volumes, const Context *context, const Node *node, PropertyId id, float most) {
    if (!(value_inputs(node_value(node, id)) & READS(POS))) {
        Vec3 value = read_vec3(context, node, id);
        return (Grid){.constant = to_float3(vec3_min(vec3_max(value, (Vec3){0, 0, 0}), (Vec3){most, most, most}))};
    }
    Baking *baking = baking_of(context->pass->studio, recipe_of(context, node, id, most));
    array_push(&volumes->varying, ((VaryingGrid){volumes->all.count, node, id, baking}));
    if (holds_add(&volumes->holds, &baking->asset)) {
        const int *voxels = baking->recipe.voxels;
        volumes->voxels += (double)voxels[0] * voxels[1] * voxels[2];
        pass_check_limit(context->pass, LIMIT_VOXELS, volumes->voxels, node_span(node, Volume_resolution));
    }
    return (Grid){0};
}

static void add_volume(Volumes *volumes, const Context *context, const Node *node) {
    Affine box = affine_scaled(&context->transform, read_vec3(context, node, Volume_size));
    if (!(vec3_length(box.origin) + vec3_length(box.x) + vec3_length(box.y) + vec3_length(box.z) <= TRACE_REACH)) {
        pass_error(context->pass, node->span, "this Volume is too large or too far away (the limit is %g metres)",
                   TRACE_REACH);
        return;
    }
    if (!isnormal(affine_determinant(&box))) return;
    box.origin = affine_point(&box, (Vec3){-0.5, -0.5, -0.5});
    Volume volume = {.inward = affine_inverse(&box),
                     .anisotropy = (float)read_number(context, node, Volume_anisotropy)};
    volume.density = read_grid(volumes, context, node, Volume_density, MOST_PER_METRE);
    volume.albedo = read_grid(volumes, context, node, Volume_albedo, 1);
    volume.emission = read_grid(volumes, context, node, Volume_emission, MOST_PER_METRE);
    array_push(&volumes->all, volume);
}

static void gather(Volumes *volumes, const Context *parent, const Node *node) {
    if (!(node->traits & TRAIT_VOLUME)) return;
    Context context = *parent;
    if (!context_enter(&context, node)) return;
    if (node->kind->id == KIND_Volume) add_volume(volumes, &context, node);
    for (uint32_t i = 0; i < node->child_count; i++) gather(volumes, &context, node->children[i]);
}

void volumes_gather(Volumes *volumes, const Context *context, const Node *tree) {
    holds_release(&volumes->holds);
    volumes->all.count = volumes->varying.count = 0;
    volumes->voxels = 0;
    gather(volumes, context, tree);
}

static Grid *grid_of(Volume *volume, PropertyId id) {
    return id == Volume_density ? &volume->density : id == Volume_albedo ? &volume->albedo : &volume->emission;
}

Medium volumes_finish(Volumes *volumes, const Pass *pass) {
    for (size_t i = 0; i < volumes->varying.count && !pass->failed; i++) {
        const VaryingGrid *varying = &volumes->varying.items[i];
        baking_finish(varying->baking, pass);
        *grid_of(&volumes->all.items[varying->volume], varying->property) = varying->baking->grid;
        if (!varying->baking->saw_nan || volumes->has_warned) continue;
        diag_warning(pass->vm->host.diags, node_span(varying->node, varying->property),
                     "`%s` gives NaN or infinity, which is drawn as 0", property_specs[varying->property].name);
        volumes->has_warned = true;
    }
    return (Medium){volumes->all.items, volumes->all.count};
}

void volumes_free(Volumes *volumes) {
    holds_release(&volumes->holds);
    array_free(&volumes->all);
    array_free(&volumes->varying);
}
