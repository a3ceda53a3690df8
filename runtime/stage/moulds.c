#include "runtime/stage/moulds.h"

#include "lang/base/hash.h"
#include "runtime/stage/knot_solids.h"

// Several solids as one prototype. It is kept under a digest of them and their places, so poses that look alike share.
typedef struct {
    Asset asset;
    Prototype *prototype;
    Holds solids;
    Bounds bounds;
    double triangles;
} Merger;

// Gives each shape of a pose a mould of its own.
typedef struct {
    Visitor visitor;
    Visitor *witness;
    Moulds *moulds;
    uint32_t shapes;
} Moulder;

static void mould_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    Moulder *moulder = (Moulder *)visitor;
    Solid *solid = traced_solid(context, placed);
    array_push(&moulder->moulds->all, (Mould){&solid->asset, solid, solid_prototype(solid), placed->transform,
                                              &solid->bounds, (double)solid_triangles(solid), moulder->shapes++});
    if (moulder->witness) moulder->witness->shape(moulder->witness, context, placed);
}

static bool should_merge(const Mould *moulds, size_t count, double uses) {
    Map seen = {0};
    double all = 0, distinct = 0;
    bool has_plane = false;
    for (size_t i = 0; i < count; i++) {
        Shape shape = moulds[i].solid->shape;
        double size = moulds[i].triangles + (double)(shape.curves ? shape.curves->knot_count : 0);
        all += size;
        if (!map_insert(&seen, (uintptr_t)moulds[i].solid)->number++) distinct += size;
        has_plane |= shape.type == SHAPE_PLANE;
    }
    map_free(&seen);
    return !has_plane && merging_pays((double)count, uses, all, distinct);
}

static void merger_destroy(Vm *vm, Asset *asset) {
    (void)vm;
    prototype_destroy(((Merger *)asset)->prototype);
    holds_release(&((Merger *)asset)->solids);
}

static Merger *merger_of(Assets *assets, const Mould *moulds, size_t count) {
    uint64_t digest = hash_mix(KIND_Instances, count);
    for (size_t i = 0; i < count; i++)
        digest = hash_bytes(hash_pointer(digest, moulds[i].solid), &moulds[i].transform, sizeof(Affine));
    Merger *merger = assets_find(assets, digest);
    if (merger) return merger;
    merger = mem_alloc(1, sizeof *merger);
    *merger = (Merger){.asset = {.destroy = merger_destroy, .bytes = count * sizeof(Part)}, .bounds = BOUNDS_EMPTY};
    Part *parts = mem_alloc(count, sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        parts[i] = (Part){moulds[i].solid->shape, moulds[i].transform};
        holds_add(&merger->solids, moulds[i].asset);
        solid_extend(moulds[i].solid, &moulds[i].transform, &merger->bounds);
        merger->triangles += moulds[i].triangles;
    }
    merger->prototype = prototype_create(parts, count);
    free(parts);
    assets_add(assets, digest, &merger->asset);
    return merger;
}

// The parts of a prototype cannot move apart within a shutter, so they stay apart for as long as that is affordable.
static bool must_stay_apart(const Context *context, const Crowd *crowd, const Pose *pose) {
    return (pose->node->traits & TRAIT_MOTION) && !scalar_is_plain(context->clock) && crowd->shapes <= MANY_SHAPES;
}

bool moulds_make(Moulds *moulds, const Context *context, const Crowd *crowd, Visitor *witness, size_t placed) {
    *moulds = (Moulds){.starts = mem_zeroed(crowd->poses.count + 1, sizeof(size_t))};
    array_reserve(&moulds->all, 1);
    Moulder moulder = {{.shape = mould_shape}, witness, moulds, 0};
    double instances = (double)placed;
    for (size_t i = 0; i < crowd->poses.count && !context->pass->failed; i++) {
        const Pose *pose = &crowd->poses.items[i];
        walk_pose(context, crowd, pose, &moulder.visitor);
        Mould *first = moulds->all.items + moulds->starts[i];
        size_t count = moulds->all.count - moulds->starts[i];
        if (!must_stay_apart(context, crowd, pose) && should_merge(first, count, pose->uses)) {
            Merger *merger = merger_of(&context->pass->studio->assets, first, count);
            *first =
                (Mould){&merger->asset,    NULL, merger->prototype, AFFINE_IDENTITY, &merger->bounds, merger->triangles,
                        first->first_shape};
            count = 1;
        }
        moulds->all.count = moulds->starts[i + 1] = moulds->starts[i] + count;
        instances += pose->uses * (double)count;
    }
    return pass_check_limit(context->pass, LIMIT_INSTANCES, instances, crowd->copies->owner->span);
}

void moulds_free(Moulds *moulds) {
    array_free(&moulds->all);
    free(moulds->starts);
}
