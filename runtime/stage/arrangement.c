#include "runtime/stage/arrangement.h"

#include "lang/base/hash.h"
#include "lang/base/pages.h"
#include "runtime/stage/knot_solids.h"
#include "runtime/stage/moulds.h"

// A rigid group as one prototype, or the finding that its shapes are better placed one by one.
typedef struct {
    Asset asset;
    Prototype *prototype; // or NULL
    Holds solids;
    Bounds bounds;
    double triangles;
} Assembly;

typedef struct {
    Visitor visitor;
    Arrangement *arrangement;
    Wardrobe wardrobe;
    Map first_looks; // by assembly, paint and clock
} Arranger;

void count_uses(const Node *node, Map *uses) {
    if (!node_is_compound(node) || !(node->traits & TRAIT_GEOMETRY)) return;
    if (node->object.references > 1 && map_insert(uses, (uintptr_t)node)->number++) return;
    for (uint32_t i = 0; i < node->child_count; i++) count_uses(node->children[i], uses);
}

static double extent(Vec3 v) { return vec3_sum(vec3_abs(v)); }

bool is_within_reach(const Affine *transform, const Bounds *bounds) {
    double radius = bounds_is_empty(bounds) ? 1 : fmax(extent(bounds->min), extent(bounds->max));
    double stretch = extent(transform->x) + extent(transform->y) + extent(transform->z);
    return extent(transform->origin) + radius * stretch <= TRACE_REACH;
}

static void place(Arranger *arranger, const Context *context, const Node *node, const Instance *instance,
                  const Bounds *bounds) {
    array_expect_more(&arranger->arrangement->instances);
    if (is_within_reach(&instance->transform, bounds))
        array_push(&arranger->arrangement->instances, *instance);
    else
        pass_error(context->pass, node->span, "this %s is too large or too far away (the limit is %g metres)",
                   node_kind_name(node), TRACE_REACH);
}

void arrangement_hold(Arrangement *arrangement, const Context *context, const Node *node, Asset *asset,
                      double triangles) {
    if (!holds_add(&arrangement->holds, asset)) return;
    arrangement->triangles += triangles;
    pass_check_limit(context->pass, LIMIT_TRIANGLES, arrangement->triangles, node->span);
}

static void add_look(Arranger *arranger, const Context *context, const Placed *placed) {
    Wardrobe wardrobe = arranger->wardrobe;
    const Stamp *stamp = &placed->paint->stamp;
    Look look = {palette_add(wardrobe.palette, context, placed->paint), to_float3(placed->size), NULL};
    if (stamp->has_badge || stamp->tinting || stamp->badge.life > 0)
        look.stamp = arena_copy(&arranger->arrangement->badges, stamp, 1, sizeof *stamp);
    array_expect_more(wardrobe.looks);
    array_push(wardrobe.looks, look);
}

static void arrange_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    Arranger *arranger = (Arranger *)visitor;
    Solid *solid = traced_solid(context, placed);
    Instance instance = {.prototype = solid_prototype(solid),
                         .transform = placed->transform,
                         .first_look = (uint32_t)arranger->wardrobe.looks->count};
    Arrangement *arrangement = arranger->arrangement;
    if (!arrangement->solids.count || array_last(&arrangement->solids) != solid)
        arrangement_hold(arrangement, context, placed->node, &solid->asset, (double)solid_triangles(solid));
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
    if (solid == placed->solid) array_push(&arrangement->solids, solid);
    add_look(arranger, context, placed);
    place(arranger, context, placed->node, &instance, &solid->bounds);
}

typedef struct {
    Visitor visitor;
    Assembly *assembly;
    ARRAY(Part) parts;
    double distinct_triangles;
    bool has_plane, has_crowd;
} Assembler;

static void assemble_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    Assembler *assembler = (Assembler *)visitor;
    Solid *solid = traced_solid(context, placed);
    double triangles = (double)solid_triangles(solid);
    array_push(&assembler->parts, (Part){solid->shape, placed->transform});
    if (holds_add(&assembler->assembly->solids, &solid->asset)) assembler->distinct_triangles += triangles;
    assembler->assembly->triangles += triangles;
    assembler->has_plane |= solid->shape.type == SHAPE_PLANE;
    solid_extend(solid, &placed->transform, &assembler->assembly->bounds);
}

static bool assemble_crowd(Visitor *visitor, const Context *context, const Crowd *crowd) {
    (void)context;
    return ((Assembler *)visitor)->has_crowd |= crowd->shapes > MANY_SHAPES;
}

static void assembly_destroy(Vm *vm, Asset *asset) {
    (void)vm;
    prototype_destroy(((Assembly *)asset)->prototype);
    holds_release(&((Assembly *)asset)->solids);
}

static bool is_worth_merging(const Assembler *assembler, size_t uses) {
    return !assembler->has_plane && !assembler->has_crowd &&
           merging_pays((double)assembler->parts.count, (double)uses, assembler->assembly->triangles,
                        assembler->distinct_triangles);
}

static Assembly *assembly_of(const Context *context, const Node *node, size_t uses) {
    Assets *assets = &context->pass->studio->assets;
    uint64_t digest = hash_mix(hash_mix(hash_pointer(KIND_Group, node), uses), paint_glows(&context->paint));
    Assembly *assembly = assets_find(assets, digest);
    if (assembly) return assembly;
    assembly = mem_alloc(1, sizeof *assembly);
    *assembly = (Assembly){.asset = {.destroy = assembly_destroy, .source = value_of((Object *)&node->object)},
                           .bounds = BOUNDS_EMPTY};
    Assembler assembler = {.visitor = {.shape = assemble_shape, .crowd = assemble_crowd}, .assembly = assembly};
    Context own_space = *context;
    own_space.transform = AFFINE_IDENTITY;
    walk_contents(&own_space, node, &assembler.visitor);
    if (context->pass->failed) {
        assembly_destroy(context->pass->vm, &assembly->asset);
        free(assembly);
        assembly = NULL;
    } else {
        if (is_worth_merging(&assembler, uses))
            assembly->prototype = prototype_create(assembler.parts.items, assembler.parts.count);
        assets_add(assets, digest, &assembly->asset);
    }
    array_free(&assembler.parts);
    return assembly;
}

static Assembly *merged_assembly(const Context *context, const Node *node, const Map *all_uses) {
    const MapEntry *uses = node->object.references > 1 ? map_find(all_uses, (uintptr_t)node) : NULL;
    Assembly *assembly = uses && uses->number > 1 ? assembly_of(context, node, uses->number) : NULL;
    return assembly && assembly->prototype ? assembly : NULL;
}

const Bounds *merged_group_bounds(const Context *context, const Node *node, const Map *uses) {
    const Assembly *assembly = merged_assembly(context, node, uses);
    return assembly ? &assembly->bounds : NULL;
}

typedef struct {
    Visitor visitor;
    Arranger *arranger;
} Dresser;

static void dress_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    add_look(((Dresser *)visitor)->arranger, context, placed);
}

// Instances of an assembly that inherit the same paint share their looks.
static uint32_t first_look(Arranger *arranger, const Context *context, const Node *node) {
    uint64_t digest = hash_mix(hash_pointer(paint_digest(&context->paint), node), context->clock.bits);
    const Stamp *stamp = &context->paint.stamp;
    digest = hash_bytes(hash_mix(hash_mix(digest, stamp->has_badge), stamp->tinting), &stamp->badge, sizeof(Badge));
    MapEntry *entry = map_insert(&arranger->first_looks, digest);
    if (!entry->number) {
        entry->number = arranger->wardrobe.looks->count + 1;
        walk_contents(context, node, &(Dresser){{.shape = dress_shape}, arranger}.visitor);
    }
    return (uint32_t)entry->number - 1;
}

static bool arrange_group(Visitor *visitor, const Context *context, const Node *node) {
    Arranger *arranger = (Arranger *)visitor;
    Assembly *assembly = merged_assembly(context, node, arranger->wardrobe.uses);
    if (!assembly) return false;
    arrangement_hold(arranger->arrangement, context, node, &assembly->asset, assembly->triangles);
    Instance instance = {.prototype = assembly->prototype,
                         .transform = context->transform,
                         .first_look = first_look(arranger, context, node)};
    place(arranger, context, node, &instance, &assembly->bounds);
    return true;
}

static void place_copies(Arranger *arranger, const Context *context, const Crowd *crowd, const Moulds *moulds,
                         uint32_t first_look) {
    const Copies *copies = crowd->copies;
    for (const Mould *mould = moulds->all.items; mould < moulds->all.items + moulds->all.count; mould++)
        arrangement_hold(arranger->arrangement, context, copies->owner, mould->asset, mould->triangles);
    Badge *badges = arena_alloc(&arranger->arrangement->badges, copies->count, sizeof *badges);
    for (size_t i = 0; i < copies->count && !context->pass->failed; i++) {
        badges[i] = copies_badge(copies, i);
        Affine transform = crowd_transform(context, crowd, i);
        for (const Mould *end, *mould = moulds_of(moulds, crowd, i, &end); mould < end; mould++) {
            Instance instance = {mould->prototype, affine_mul(&transform, &mould->transform),
                                 first_look + mould->first_shape, &badges[i]};
            place(arranger, context, copies->owner, &instance, mould->bounds);
        }
    }
}

static bool arrange_crowd(Visitor *visitor, const Context *context, const Crowd *crowd) {
    Arranger *arranger = (Arranger *)visitor;
    if (crowd->is_nested) return false;
    uint32_t first_look = (uint32_t)arranger->wardrobe.looks->count;
    Dresser dresser = {{.shape = dress_shape}, arranger};
    Moulds moulds;
    if (moulds_make(&moulds, context, crowd, &dresser.visitor, arranger->arrangement->instances.count))
        place_copies(arranger, context, crowd, &moulds, first_look);
    moulds_free(&moulds);
    return true;
}

void arrange(Arrangement *arrangement, const Context *context, const Node *scene, WalkFilter filter,
             Wardrobe wardrobe) {
    Arranger arranger = {{.filter = filter, .shape = arrange_shape, .group = arrange_group, .crowd = arrange_crowd},
                         arrangement,
                         wardrobe,
                         {0}};
    walk_node(context, scene, &arranger.visitor);
    map_free(&arranger.first_looks);
}

void arrange_contents(Arrangement *arrangement, const Context *context, const Node *node, Wardrobe wardrobe) {
    Arranger arranger = {.visitor.shape = arrange_shape, .arrangement = arrangement, .wardrobe = wardrobe};
    walk_contents(context, node, &arranger.visitor);
}

void arrangement_build(Arrangement *arrangement, const Motion *motions, Pass *pass, Span span) {
    if (arrangement->layer || !arrangement->instances.count || pass->failed) return;
    arrangement->layer =
        layer_create_moving(pass->studio->tracer, arrangement->instances.items, motions, arrangement->instances.count);
    if (!arrangement->layer) pass_error(pass, span, "cannot build the scene: %s", tracer_error(pass->studio->tracer));
}

void arrangement_free(Arrangement *arrangement) {
    layer_destroy(arrangement->layer);
    array_free(&arrangement->instances);
    array_free(&arrangement->solids);
    holds_release(&arrangement->holds);
    arena_release(&arrangement->badges);
    *arrangement = (Arrangement){0};
}
