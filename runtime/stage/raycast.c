// Casts a script's rays at a node.
#include "runtime/stage/queries.h"

#include "lang/base/hash.h"
#include "runtime/stage/arrangement.h"
#include "runtime/stage/moulds.h"
#include "runtime/trace/rays.h"

// Rough figures, which only decide when the studio is tidied.
enum { BYTES_PER_LAYER = 1 << 16, BYTES_PER_INSTANCE = 400 };

// A node, arranged for rays.
typedef struct {
    Asset asset;
    Arrangement arrangement;
    ARRAY(Value) names; // by look; retained
} Target;

typedef struct {
    Visitor visitor;
    Target *target;
} Aimer;

static void name_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    (void)placed;
    Value name = context->name ? value_retain(value_of(&context->name->object)) : value_nil();
    array_push(&((Aimer *)visitor)->target->names, name);
}

static void aim_at(Target *target, Instance instance, const Bounds *bounds) {
    if (is_within_reach(&instance.transform, bounds)) array_push(&target->arrangement.instances, instance);
}

static void aim_at_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    Target *target = ((Aimer *)visitor)->target;
    Instance instance = {solid_prototype(placed->solid), placed->transform, (uint32_t)target->names.count, NULL};
    holds_add(&target->arrangement.holds, &placed->solid->asset);
    aim_at(target, instance, &placed->solid->bounds);
    name_shape(visitor, context, placed);
}

static bool aim_at_crowd(Visitor *visitor, const Context *context, const Crowd *crowd) {
    if (crowd->is_nested) return false;
    Target *target = ((Aimer *)visitor)->target;
    uint32_t first_name = (uint32_t)target->names.count;
    Aimer namer = {{.shape = name_shape}, target};
    Moulds moulds;
    moulds_make(&moulds, context, crowd, &namer.visitor, target->arrangement.instances.count);
    for (size_t i = 0; i < moulds.all.count; i++)
        arrangement_hold(&target->arrangement, context, crowd->copies->owner, moulds.all.items[i].asset,
                         moulds.all.items[i].triangles);
    for (size_t i = 0; i < crowd->copies->count && !context->pass->failed; i++) {
        Affine transform = crowd_transform(context, crowd, i);
        for (const Mould *end, *mould = moulds_of(&moulds, crowd, i, &end); mould < end; mould++) {
            Affine placed = affine_mul(&transform, &mould->transform);
            aim_at(target, (Instance){mould->prototype, placed, first_name + mould->first_shape, NULL}, mould->bounds);
        }
    }
    moulds_free(&moulds);
    return true;
}

static void target_destroy(Vm *vm, Asset *asset) {
    Target *target = (Target *)asset;
    arrangement_free(&target->arrangement);
    for (size_t i = 0; i < target->names.count; i++) value_release(vm, target->names.items[i]);
    array_free(&target->names);
}

static bool target_build(Vm *vm, const Node *node, Target *target) {
    if (!walk_query(vm, node, &(Aimer){{.shape = aim_at_shape, .crowd = aim_at_crowd}, target}.visitor)) return false;
    Pass pass;
    pass_begin(&pass, vm, 0, 0);
    arrangement_build(&target->arrangement, NULL, &pass, node->span);
    return pass_end(&pass, node->span);
}

static const Target *target_of(Vm *vm, const Node *node) {
    Assets *assets = &vm->host.studio->assets;
    uint64_t digest = hash_pointer(hash_bytes(0, "target", 6), node);
    Target *target = assets_find(assets, digest);
    if (target) return target;
    target = mem_zeroed(1, sizeof *target);
    if (!target_build(vm, node, target)) {
        target_destroy(vm, &target->asset);
        free(target);
        return NULL;
    }
    target->asset = (Asset){.destroy = target_destroy,
                            .source = value_of((Object *)&node->object),
                            .bytes = BYTES_PER_LAYER + BYTES_PER_INSTANCE * target->arrangement.instances.count};
    assets_add(assets, digest, &target->asset);
    return target;
}

#define COMPONENTS(v)                                                                                                  \
    { &(v).x, &(v).y, &(v).z }

bool query_raycast(Vm *vm, const Node *node, Vec3 origin, Vec3 direction, Strike *strike) {
    const Target *target = target_of(vm, node);
    *strike = (Strike){0};
    if (!target || !target->arrangement.layer) return target != NULL;

    World world = {{target->arrangement.layer}, 1};
    Float3 from = to_float3(origin), along = to_float3(direction), point, facet, normal;
    Rays rays = {.origin = COMPONENTS(from), .direction = COMPONENTS(along)};
    Hit hit;
    world_intersect(&world, &rays, 1, false, &hit);
    if (hit.look == NO_HIT) return true;

    float clearance;
    Surfaces surface = {COMPONENTS(point), COMPONENTS(facet), COMPONENTS(normal), &clearance,
                        .uv = {&strike->uv.x, &strike->uv.y}};
    world_surfaces(&world, &rays, &hit, (const uint32_t[]){0}, 1, READS(UV), &surface);
    Value name = target->names.items[hit.look];
    strike->is_hit = true;
    strike->distance = hit.distance;
    strike->point = vec3_step(origin, direction, hit.distance);
    strike->normal = to_vec3(normal);
    strike->name = name.type == TYPE_STRING ? name.string : NULL;
    return true;
}
