#include "runtime/stage/volumes.h"

#include "runtime/stage/deformer.h"
#include "runtime/stage/smoke_node.h"
#include "runtime/stage/walk.h"

static const float MOST_PER_METRE = 1e12f; // of density or emission; leaves floats room for a length and a square

static bool is_smoke(const Node *node) { return node->kind->id == KIND_Smoke; }

static Vec3 size_of(const Context *context, const Node *node) {
    if (!is_smoke(node)) return read_vec3(context, node, Volume_size);
    SmokeBox box = smoke_node_box(node);
    return smoke_box_size(&box);
}

// Voxels are as near to cubes as whole numbers of them allow.
static Recipe recipe_of(const Context *context, const Node *node, PropertyId id, float most) {
    Recipe recipe = {node_value(node, id), context->time, size_of(context, node), .most = most};
    if (is_smoke(node)) {
        for (int axis = 0; axis < 3; axis++) recipe.voxels[axis] = smoke_node_box(node).cells[axis] - 1;
        return recipe;
    }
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
        pass_check_limit(context->pass, LIMIT_VOXELS, volumes->voxels,
                         node_span(node, is_smoke(node) ? Smoke_resolution : Volume_resolution));
    }
    return (Grid){0};
}

// From the cube that runs from 0 to 1, to the world.
static Affine box_of(const Context *context, const Node *node) {
    Affine box = affine_scaled(&context->transform, size_of(context, node));
    box.origin = affine_point(&box, (Vec3){-0.5, -0.5, -0.5});
    return box;
}

typedef void VolumeVisit(void *state, const Context *context, const Node *node);

typedef struct {
    VolumeVisit *visit;
    void *state;
    const Node *deformer; // the nearest one above, or NULL
} Seeker;

// Only a volume from `per_frame` gets this far: the others are refused when the deformer is made.
static void refuse_deformer(Pass *pass, const Node *deformer) {
    PropertyId id = node_has_common(deformer, Group_deform) ? Group_deform : Group_displace;
    pass_error(pass, node_span(deformer, id), "`%s` moves surfaces, and a Volume has none", property_specs[id].name);
}

static void seek_volumes(void *state, const Context *parent, const Node *node) {
    Seeker seeker = *(const Seeker *)state;
    Context context = *parent;
    if (!context_enter(&context, node)) return;
    if (node_is_deformer(node)) seeker.deformer = node;
    if (node->kind->id == KIND_Volume || is_smoke(node)) {
        if (seeker.deformer) refuse_deformer(context.pass, seeker.deformer);
        seeker.visit(seeker.state, &context, node);
    }
    visit_children(&context, node, TRAIT_VOLUME, seek_volumes, &seeker);
}

static void visit_volumes(const Context *parent, const Node *node, VolumeVisit *visit, void *state) {
    if (node->traits & TRAIT_VOLUME) seek_volumes(&(Seeker){visit, state, NULL}, parent, node);
}

static void add_smoke(Volumes *volumes, const Context *context, const Node *node) {
    SmokeBox box = smoke_node_box(node);
    volumes->voxels += VOXELS_A_SMOKE_CELL * (double)smoke_box_count(&box);
    if (!pass_check_limit(context->pass, LIMIT_VOXELS, volumes->voxels, node_span(node, Smoke_resolution))) return;
    Grid amount = smoke_node_density(context, node);
    if (amount.values) array_push(&volumes->smokes, ((SmokeGrids){volumes->all.count, .amount = amount}));
}

static void release_smokes(Volumes *volumes) {
    while (volumes->smokes.count) {
        SmokeGrids *smoke = &array_pop(&volumes->smokes);
        grid_free(&smoke->amount);
        grid_free(&smoke->density);
        grid_free(&smoke->emission);
    }
}

static void add_volume(void *state, const Context *context, const Node *node) {
    Volumes *volumes = state;
    Affine box = box_of(context, node);
    if (!(vec3_length(box.origin) + vec3_length(box.x) + vec3_length(box.y) + vec3_length(box.z) <= TRACE_REACH))
        pass_error(context->pass, node->span, "this %s is too large or too far away (the limit is %g metres)",
                   node->kind->name, TRACE_REACH);
    bool smoke = is_smoke(node);
    Volume volume = {.inward = affine_inverse(&box),
                     .anisotropy = (float)read_number(context, node, smoke ? Smoke_anisotropy : Volume_anisotropy)};
    if (isnormal(affine_determinant(&box))) {
        volume.density = read_grid(volumes, context, node, smoke ? Smoke_density : Volume_density, MOST_PER_METRE);
        volume.albedo = read_grid(volumes, context, node, smoke ? Smoke_albedo : Volume_albedo, 1);
        volume.emission = read_grid(volumes, context, node, smoke ? Smoke_emission : Volume_emission, MOST_PER_METRE);
        if (smoke) add_smoke(volumes, context, node);
    }
    array_push(&volumes->all, volume);
    volumes->any_moves |= context->moves;
}

void volumes_gather(Volumes *volumes, const Context *context, const Node *tree) {
    holds_release(&volumes->holds);
    release_smokes(volumes);
    volumes->all.count = volumes->varying.count = 0;
    volumes->voxels = 0;
    volumes->any_moves = false;
    visit_volumes(context, tree, add_volume, volumes);
}

enum { PATH_LENGTH = VOLUME_SEGMENTS + 1 };

// A walk at one time in the shutter. It meets the frame's own volumes, in the same order.
typedef struct {
    Volumes *volumes;
    size_t step, next;
} Follower;

static void follow_volume(void *state, const Context *context, const Node *node) {
    Follower *follower = state;
    Volume *volume = &follower->volumes->all.items[follower->next];
    Affine box = box_of(context, node), *path = &follower->volumes->paths.items[PATH_LENGTH * follower->next++];
    if (pass_recover(context->pass) || !context->moves) return;
    path[follower->step] = affine_inverse(&box);
    volume->path = path;
}

void volumes_follow(Volumes *volumes, const Context *context, const Node *tree, double open) {
    if (!(open > 0) || !volumes->any_moves) return;
    array_reserve(&volumes->paths, PATH_LENGTH * volumes->all.count);
    for (size_t i = 0; i < PATH_LENGTH * volumes->all.count; i++)
        volumes->paths.items[i] = volumes->all.items[i / PATH_LENGTH].inward;
    for (size_t step = 0; step < PATH_LENGTH && !context->pass->failed; step++) {
        Pass pass;
        Context root = pass_begin_sample(&pass, context, ((double)step / VOLUME_SEGMENTS - 0.5) * open);
        visit_volumes(&root, tree, follow_volume, &(Follower){volumes, step, 0});
        pass_recover(&pass);
        if (!pass_end(&pass, tree->span)) context->pass->failed = true;
    }
}

static Grid *grid_of(Volume *volume, PropertyId id) {
    if (id == Volume_density || id == Smoke_density) return &volume->density;
    return id == Volume_albedo || id == Smoke_albedo ? &volume->albedo : &volume->emission;
}

static void finish_smoke(SmokeGrids *smoke, Volume *volume, Pool *pool) {
    if (!smoke->density.values) {
        smoke->density = smoke_grid_times(&smoke->amount, &volume->density, 1, MOST_PER_METRE, pool);
        if (volume_emits(volume))
            smoke->emission = smoke_grid_times(&smoke->amount, &volume->emission, 3, MOST_PER_METRE, pool);
    }
    volume->density = smoke->density;
    volume->emission = smoke->emission;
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
    for (size_t i = 0; i < volumes->smokes.count && !pass->failed; i++) {
        SmokeGrids *smoke = &volumes->smokes.items[i];
        finish_smoke(smoke, &volumes->all.items[smoke->volume], pass->studio->pool);
    }
    return (Medium){volumes->all.items, volumes->all.count};
}

void volumes_free(Volumes *volumes) {
    holds_release(&volumes->holds);
    release_smokes(volumes);
    array_free(&volumes->smokes);
    array_free(&volumes->all);
    array_free(&volumes->varying);
    array_free(&volumes->paths);
}
